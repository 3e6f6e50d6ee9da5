//! The dense factors, against nalgebra's.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_sparse::FactorError;
use signorini_sparse::envelope::Envelope;
use signorini_sparse::product::{SPARE, Square, Wide};

/// `I + Σ AᵀKA`, in which each term joins a node of 1 to 9 rows to one of the few before it.
fn system(seed: u64, sign: f64) -> (Envelope, DMatrix<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut starts = vec![0];
    (0..random.random_range(1..14))
        .for_each(|at| starts.push(starts[at] + random.random_range(1..10)));
    let (count, size) = (starts.len() - 1, starts[starts.len() - 1]);
    let own = |node: usize| starts[node]..starts[node + 1];
    let earlier =
        Vec::from_iter((0..count).map(|node| node.saturating_sub(random.random_range(1..4))));
    let mut envelope =
        Envelope::new(size, (0..count).rev().map(|at| (own(at), starts[earlier[at]])));
    let mut dense = DMatrix::identity(size, size);
    envelope.reset();
    for (node, &other) in earlier.iter().enumerate() {
        let rows = random.random_range(1..=6);
        let root = DMatrix::from_fn(rows, rows, |_, _| random.random_range(-1.0..1.0));
        let weight: DMatrix<f64> = sign * &root * root.transpose();
        let nodes = if other == node { vec![node] } else { vec![other, node] };
        let is_moved = |row: usize| nodes.iter().any(|&it| own(it).contains(&row));
        let transposed =
            DMatrix::from_fn(size, rows, |i, _| f64::from(is_moved(i)) * random.random::<f64>());
        dense += &transposed * &weight * transposed.transpose();
        let part = |node: usize| {
            let entries = transposed.rows_range(own(node)).iter().copied().collect::<Vec<_>>();
            [entries, vec![f64::NAN; SPARE]].concat()
        };
        for (&a, &b) in
            nodes.iter().flat_map(|a| nodes.iter().map(move |b| (a, b))).filter(|it| it.1 <= it.0)
        {
            let (left, right) = (part(a), part(b));
            let wide = |entries, node: usize| Wide { entries, columns: own(node).len() };
            let middle = Square { entries: weight.as_slice(), rows, strides: [1, rows] };
            envelope.add_product(starts[a], starts[b], (wide(&left, a), middle, wide(&right, b)));
        }
    }
    (envelope, dense)
}

#[test]
fn it_solves_what_dense_cholesky_factors_solve() {
    for seed in 0..200 {
        let (mut envelope, dense) = system(seed, 1.0);
        let side = DVector::from_fn(dense.nrows(), |row, _| (row as f64).cos());
        let mut found = [side.as_slice(), &[0.0; SPARE]].concat();
        envelope.factor(&|| false).unwrap();
        envelope.solve(&mut found);
        let wanted = dense.cholesky().unwrap().solve(&side);
        assert!(wanted.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-11), "{seed}");
    }
}

#[test]
fn it_refuses_exactly_the_matrices_that_are_not_positive_definite() {
    let outcomes = Vec::from_iter((0..200).map(|seed| {
        let (mut envelope, dense) = system(seed, -0.05);
        let wanted = dense.cholesky().map(drop).ok_or(FactorError::Singular);
        assert_eq!(envelope.factor(&|| false), wanted, "{seed}");
        wanted.is_ok()
    }));
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
