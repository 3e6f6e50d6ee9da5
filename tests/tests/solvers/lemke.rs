//! Lemke's method on the whole problem.

use proptest::collection::vec;
use proptest::prelude::*;
use signorini::nalgebra::{DMatrix, DVector};
use signorini::planted::Recipe;
use signorini::{Cone, Law, Solution, Status};

use crate::{assert_declines, attempt, dense, faceted, gap, iterate, lcp, note, seeded, solved};

/// Every solution that lies on a nonsingular complementary basis.
fn enumerate(matrix: &DMatrix<f64>, free: &DVector<f64>) -> Vec<DVector<f64>> {
    let size = free.len();
    let on_basis = |set: usize| {
        let is_basic = |column: usize| set >> column & 1 == 1;
        let entry = |i, j| if is_basic(j) { -matrix[(i, j)] } else { f64::from(u8::from(i == j)) };
        // The entries are whole numbers, and so is the determinant.
        let factors = Some(DMatrix::from_fn(size, size, entry).lu())
            .filter(|lu| lu.determinant().abs() > 0.5)?;
        let values = factors.solve(free).filter(|values| values.min() > -1e-9)?;
        Some(DVector::from_fn(size, |row, _| if is_basic(row) { values[row] } else { 0.0 }))
    };
    (0..1 << size).filter_map(on_basis).collect()
}

/// `AAᵀ + S − Sᵀ` of low rank, with small whole entries and a q full of ties. The flag says that S
/// is zero.
fn degenerate_lcps() -> impl Strategy<Value = (DMatrix<f64>, DVector<f64>, bool)> {
    let whole = |count: usize| vec((-1..=1).prop_map(f64::from), count);
    (2..8usize, 1..5usize, any::<bool>()).prop_flat_map(move |(size, rank, symmetric)| {
        (whole(size * rank), whole(size * size), whole(size)).prop_map(move |(root, skew, free)| {
            let root = DMatrix::from_vec(size, rank, root);
            let skew = DMatrix::from_vec(size, size, skew) * f64::from(u8::from(!symmetric));
            (&root * root.transpose() + &skew - skew.transpose(), DVector::from(free), symmetric)
        })
    })
}

fn ended_on_a_ray(solution: &Solution) -> bool {
    solution.status == Status::Breakdown
        && solution.reason.as_ref().is_some_and(|why| why.contains("ray"))
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// On a semidefinite matrix the method finds a solution exactly when there is one.
    #[test]
    fn it_agrees_with_enumeration((matrix, free, symmetric) in degenerate_lcps()) {
        let solution = attempt("lemke", &lcp(matrix.transpose().as_slice(), free.as_slice())).unwrap();
        let solutions = enumerate(&matrix, &free);
        if solutions.is_empty() {
            prop_assert!(ended_on_a_ray(&solution), "{solution:?}");
        } else {
            prop_assert!(solution.residual < 1e-12, "{solution:?}");
            let velocities = &matrix * &solutions[0] + &free;
            prop_assert!(!symmetric || gap(&solution.velocities, velocities.as_slice()) < 1e-9);
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn it_solves_redundant_convex_problems(seed: u64, facets in 3..9u32) {
        let recipe = Recipe::new(seed).law(faceted(Law::CONVEX, facets)).redundant(true);
        let planted = recipe.contacts(12).stops(2).joints(4).plant();
        // Without a tolerance the path is followed to its end, not to the first passable basis.
        let velocities = planted.problem.velocities(&iterate("lemke", &planted.problem, 10_000));
        prop_assert!(gap(&velocities, &planted.velocities) < 1e-7);
    }
}

/// Every ratio of the first pivot ties, and a rule that takes the first or last row can cycle.
#[test]
fn it_leaves_a_cycle_of_ties() {
    let problem = lcp(&[1.0, 2.0, 0.0, 0.0, 1.0, 2.0, 2.0, 0.0, 1.0], &[-1.0; 3]);
    assert!(gap(&solved("lemke", &problem).impulses, &[1.0 / 3.0; 3]) < 1e-14);
}

#[test]
fn it_takes_a_joint_given_twice() {
    let problem = dense(&[Cone::Bilateral { rows: 2 }], &[2.0; 4], &[3.0, 3.0]);
    assert!((solved("lemke", &problem).impulses.iter().sum::<f64>() + 1.5).abs() < 1e-14);
}

/// A bimatrix game has a solution, which this path does not reach.
#[test]
fn a_ray_is_reported_as_such() {
    assert!(ended_on_a_ray(&attempt("lemke", &lcp(&[0.0, 1.0, 1.0, 0.0], &[-1.0, -1.0])).unwrap()));
}

#[test]
fn it_keeps_to_its_limits_and_says_so() {
    let problem = Recipe::new(0).law(faceted(Law::COULOMB, 8)).contacts(40).plant().problem;
    let cut_short = attempt("lemke:pivots=5", &problem).unwrap();
    assert_eq!((cut_short.status, cut_short.iterations), (Status::Breakdown, 5));
    assert!(cut_short.reason.as_ref().unwrap().contains("limit of 5 pivots"));
    let rubbing = problem.cones().iter().filter(|cone| cone.mu() > Some(0.0)).count();
    assert_eq!(note(&cut_short, "unknowns"), (10 * rubbing + (40 - rubbing)).to_string());
    assert_declines("lemke:memory=0.5", &problem, "over its limit of 0.5 MiB");
}
