//! Tests of the problem crate, a module for each feature.

mod driver;
mod forms;
mod geometry;
mod judge;
mod options;
mod planted;
mod projection;
mod threads;
mod validation;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use signorini_problem::nalgebra::DMatrix;
use signorini_problem::nalgebra_sparse::CsrMatrix;
use signorini_problem::planted::Recipe;
use signorini_problem::{Cone, Law, Problem};

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2010);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn laws() -> impl Strategy<Value = Law> {
    let facets = proptest::option::of(3..17u32);
    (prop_oneof![Just(Law::CONVEX), Just(Law::COULOMB)], facets)
        .prop_map(|(law, facets)| law.with_facets(facets).unwrap())
}

/// Every kind of cone, body and law.
fn recipes() -> impl Strategy<Value = Recipe> {
    let counts = (1..9usize, 0..2usize, 0..3usize, 0..3usize);
    let extensions = prop_oneof![Just([0; 4]), proptest::array::uniform4(0..3usize)];
    (any::<u64>(), laws(), counts, extensions, any::<[bool; 2]>()).prop_map(
        |(seed, law, (contacts, planar, stops, joints), extensions, [spheres, redundant])| {
            let [rolling, elliptic, boxes, compliance] = extensions;
            let recipe = Recipe::new(seed).law(law).spheres(spheres).redundant(redundant);
            let recipe = recipe.contacts(contacts).planar(planar).stops(stops).joints(joints);
            recipe.rolling(rolling).elliptic(elliptic).boxes(boxes).compliance(compliance > 0)
        },
    )
}

/// A square matrix from its rows, one after another.
fn square(entries: &[f64]) -> CsrMatrix<f64> {
    let size = entries.len().isqrt();
    CsrMatrix::from(&DMatrix::from_row_slice(size, size, entries))
}

/// One contact with μ = 0.5 and N a multiple of the identity.
fn one_contact(stiffness: f64, free: [f64; 3]) -> Problem {
    let matrix = CsrMatrix::<f64>::identity(3) * stiffness;
    Problem::assembled(vec![Cone::Friction { mu: 0.5 }], matrix, free.to_vec()).unwrap()
}

fn distance(first: &[f64], second: &[f64]) -> f64 {
    assert_eq!(first.len(), second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}
