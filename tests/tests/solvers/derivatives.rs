//! Derivatives of a solution, against finite differences of solves and against each other.

use proptest::prelude::*;
use signorini::nalgebra::{DMatrix, DVector};
use signorini::nalgebra_sparse::{CscMatrix, CsrMatrix};
use signorini::planted::{Planted, Recipe, Storage};
use signorini::{Change, Cone, Derivative, Factored, Law, Problem, Projector, Run};

use crate::{dense, faceted, gap, lcp, recipes, round_laws, seeded, settings, solver};

const STEP: f64 = 1e-5;

/// Numbers between −1 and 1 with no pattern that matters.
fn noise(count: usize, phase: f64) -> Vec<f64> {
    (1..=count).map(|at| (phase * (at * at) as f64).sin()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn largest(values: &[f64]) -> f64 {
    gap(values, &vec![0.0; values.len()])
}

/// A change of every part of a problem. No coefficient falls, since it may be zero.
#[derive(Clone)]
struct Direction {
    free: Vec<f64>,
    coefficients: Vec<[f64; 5]>,
    matrix: CsrMatrix<f64>,
}

impl Direction {
    /// Of d, the coefficients and N, in these shares.
    fn new(problem: &Problem, shares: [f64; 3]) -> Self {
        let (rows, cones) = (problem.rows(), problem.cones().len());
        let rises = Vec::from_iter(noise(5 * cones, 2.0).iter().map(|it| shares[1] * it.abs()));
        Self {
            free: noise(rows, 1.0).iter().map(|it| shares[0] * it).collect(),
            coefficients: rises.as_chunks().0.to_vec(),
            matrix: (&(DMatrix::from_vec(rows, rows, noise(rows * rows, 3.0)) * shares[2])).into(),
        }
    }

    /// Where there is neither friction nor slip, the response to more friction is not linear.
    fn off_kinks(mut self, problem: &Problem, impulses: &[f64]) -> Self {
        let (velocities, projector) = (problem.velocities(impulses), Projector::new(problem.law()));
        for ((cone, rows), rises) in problem.blocks().zip(&mut self.coefficients) {
            let groups = projector.shape(cone).rounded().into_iter().flat_map(|it| it.groups());
            for ((own, mu), rise) in groups.zip(rises) {
                *rise *= f64::from(mu > 0.0 || largest(&velocities[rows.clone()][own]) > 1e-9);
            }
        }
        self
    }

    fn change(&self) -> Change<'_> {
        let (free_velocity, matrix) = (Some(&self.free[..]), Some(&self.matrix));
        Change { free_velocity, coefficients: Some(&self.coefficients), matrix, mu: None }
    }

    fn moved(&self, problem: &Problem, step: f64) -> Problem {
        let cone = |(&cone, by): (&Cone, &[f64; 5])| {
            let moved = |k: usize, mu: f64| mu + step * by[k];
            match cone {
                Cone::Friction { mu } => Cone::Friction { mu: moved(0, mu) },
                Cone::PlanarFriction { mu } => Cone::PlanarFriction { mu: moved(0, mu) },
                Cone::PlanarRolling { mu, mu_rolling } => {
                    Cone::PlanarRolling { mu: moved(0, mu), mu_rolling: moved(1, mu_rolling) }
                }
                Cone::Rolling { mu, mu_rolling, mu_spinning } => Cone::Rolling {
                    mu: moved(0, mu),
                    mu_rolling: moved(1, mu_rolling),
                    mu_spinning: mu_spinning.map(|mu| moved(2, mu)),
                },
                Cone::Elliptic { mu } => {
                    Cone::elliptic(&Vec::from_iter((0..mu.len()).map(|k| moved(k, mu[k])))).unwrap()
                }
                other => other,
            }
        };
        let cones = problem.cones().iter().zip(&self.coefficients).map(cone).collect();
        let free = problem.free_velocity().iter().zip(&self.free).map(|(d, by)| d + step * by);
        let matrix = problem.assemble().as_ref() + &self.matrix * step;
        Problem::assembled(cones, matrix, free.collect()).unwrap().with_law(problem.law())
    }

    /// The rates of the impulses and of the velocities, by one-sided differences of second order.
    fn differences(&self, problem: &Problem, impulses: &[f64]) -> [Vec<f64>; 2] {
        let [near, far] = [STEP, 2.0 * STEP].map(|step| {
            let moved = self.moved(problem, step);
            let run = Run::new(&moved).settings(settings().with_tolerance(1e-14));
            let solution = run.warm_start(impulses).solve(&*solver("prox-newton")).unwrap();
            assert!(solution.residual < 1e-12, "{solution:?}");
            [solution.impulses, solution.velocities]
        });
        let here = [impulses.to_vec(), problem.velocities(impulses)];
        let rate = |k: usize, row: usize| {
            (2.0 * near[k][row] - 0.5 * far[k][row] - 1.5 * here[k][row]) / STEP
        };
        [0, 1].map(|k| (0..impulses.len()).map(|row| rate(k, row)).collect())
    }
}

#[track_caller]
fn assert_matches_differences(problem: &Problem, impulses: &[f64]) {
    let mut derivative = Derivative::new(problem, impulses).unwrap();
    assert!(!derivative.is_redundant() && derivative.borderline().is_empty());
    for shares in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
        let direction = Direction::new(problem, shares).off_kinks(problem, impulses);
        let [expected, _] = direction.differences(problem, impulses);
        let error = gap(&derivative.jvp(direction.change()).unwrap(), &expected);
        assert!(error <= 1e-5 * (1.0 + largest(&expected)), "{shares:?}: {error:e}");
    }
}

#[track_caller]
fn assert_reverse_is_the_transpose(problem: &Problem, impulses: &[f64]) {
    let mut derivative = Derivative::new(problem, impulses).unwrap();
    let (direction, weights) = (Direction::new(problem, [1.0; 3]), noise(problem.rows(), 4.0));
    let (change, gradient) =
        (derivative.jvp(direction.change()).unwrap(), derivative.vjp(&weights).unwrap());
    let reverse = dot(&gradient.free_velocity, &direction.free)
        + dot(gradient.coefficients.as_flattened(), direction.coefficients.as_flattened())
        + direction.matrix.triplet_iter().map(|(i, j, by)| gradient.matrix(i, j) * by).sum::<f64>();
    let error = (dot(&weights, &change) - reverse).abs();
    assert!(error <= 1e-8 * (1.0 + largest(&change)), "{error:e}");
}

fn mechanisms() -> impl Strategy<Value = Recipe> {
    let laws =
        (round_laws(), 0..6_u32).prop_map(|(law, k)| if k < 4 { law } else { faceted(law, k) });
    (recipes(), laws, 0..3_usize, any::<[bool; 2]>()).prop_map(
        |(recipe, law, more, [elliptic, soft])| {
            recipe
                .law(law)
                .rolling(more)
                .boxes(more)
                .elliptic(more * usize::from(elliptic))
                .compliance(soft)
        },
    )
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn forward_matches_finite_differences(recipe in mechanisms()) {
        let Planted { problem, impulses, .. } = recipe.plant();
        assert_matches_differences(&problem, &impulses);
    }

    #[test]
    fn reverse_is_the_transpose_of_forward(recipe in mechanisms(), redundant: bool) {
        let Planted { problem, impulses, .. } = recipe.redundant(redundant).plant();
        assert_reverse_is_the_transpose(&problem, &impulses);
    }

    /// A push on the bodies changes d within the range of N.
    #[test]
    fn redundant_contacts_give_the_rate_of_the_velocities(seed: u64, form in 0..3_usize) {
        let recipe = Recipe::new(seed).contacts(12).joints(2).redundant(true);
        let Planted { problem, impulses, .. } = recipe.storage(Storage::ALL[form]).plant();
        let mut direction = Direction::new(&problem, [0.0; 3]);
        problem.multiply(&noise(problem.rows(), 5.0), &mut direction.free);
        let change = Derivative::new(&problem, &impulses).unwrap().jvp(direction.change()).unwrap();
        let found = direction.moved(&problem, 1.0).velocities(&change);
        let found = Vec::from_iter(found.iter().zip(problem.free_velocity()).map(|(u, d)| u - d));
        let [_, expected] = direction.differences(&problem, &impulses);
        prop_assert!(gap(&found, &expected) <= 1e-5 * (1.0 + largest(&expected)));
    }

    #[test]
    fn the_unit_of_mass_only_multiplies_it(recipe in mechanisms(), power in -90..90) {
        let [usual, scaled] = [1.0, 10_f64.powi(power)].map(|mass| {
            let Planted { problem, impulses, .. } = recipe.mass(mass).plant();
            let direction = Direction::new(&problem, [1.0, 1.0, 1.0 / mass]);
            let change = Derivative::new(&problem, &impulses).unwrap().jvp(direction.change());
            Vec::from_iter(change.unwrap().iter().map(|it| it / mass))
        });
        prop_assert!(gap(&usual, &scaled) <= 1e-9 * (1.0 + largest(&usual)));
    }
}

/// The rounding of a facet's slope is divided by the small compliance, and then disturbs the null space most.
#[test]
fn reverse_is_the_transpose_of_forward_on_redundant_facets() {
    for seed in 0..600 {
        let recipe = Recipe::new(seed).law(faceted(Law::CONVEX, 4)).storage(Storage::Factored);
        let recipe = recipe.contacts(1).rolling(2).planar(2).elliptic(2).boxes(2).friction(0.6);
        let Planted { problem, impulses, .. } = recipe.stops(0).joints(0).redundant(true).plant();
        assert_reverse_is_the_transpose(&problem, &impulses);
    }
}

/// M is that of a chain of springs, with or without a gyroscopic part.
#[test]
fn a_mass_matrix_without_small_blocks_and_an_unsymmetric_one() {
    for (skew, law) in
        [(0.0, Law::CONVEX), (0.0, Law::COULOMB), (0.3, Law::CONVEX), (0.3, Law::COULOMB)]
    {
        let Planted { problem, impulses, velocities, .. } = Recipe::new(3).law(law).plant();
        let (rows, size) = (problem.rows(), 300);
        let entry = |i: usize, j: usize| match i as i64 - j as i64 {
            0 => 3.0,
            side @ (1 | -1) => skew * side as f64 - 1.0,
            _ => 0.0,
        };
        let mass = DMatrix::from_fn(size, size, entry);
        let jacobian = DMatrix::from_fn(size, rows, |i, j| f64::from(i == 2 * j));
        let caused = jacobian.tr_mul(&mass.clone().lu().solve(&jacobian).unwrap());
        let offset = DVector::from(velocities) - caused * DVector::from(impulses.clone());
        let [mass, jacobian] = [&mass, &jacobian].map(CscMatrix::from);
        let factored = Factored::new(mass, jacobian, vec![0.0; size], offset.data.into()).unwrap();
        let problem = Problem::factored(problem.cones().to_vec(), factored).unwrap().with_law(law);
        assert_matches_differences(&problem, &impulses);
        assert_reverse_is_the_transpose(&problem, &impulses);
    }
}

fn jvp(problem: &Problem, impulses: &[f64], free: &[f64]) -> Vec<f64> {
    let change = Change { free_velocity: Some(free), ..Change::default() };
    Derivative::new(problem, impulses).unwrap().jvp(change).unwrap()
}

/// Two supports in one place, which carry the load unevenly.
#[test]
fn redundant_contacts_share_a_change_evenly_and_leave_a_jump_out() {
    let (problem, impulses) = (lcp(&[1.0; 4], &[-1.0, -1.0]), [0.9, 0.1]);
    assert!(Derivative::new(&problem, &impulses).unwrap().is_redundant());
    assert!(gap(&jvp(&problem, &impulses, &[-1.0, -1.0]), &[0.5, 0.5]) < 1e-9);
    assert!(gap(&jvp(&problem, &impulses, &[1.0, -1.0]), &[0.0, 0.0]) < 1e-9);
}

/// A unit mass on the floor under a heavy one. Lifting the floor lifts both.
#[test]
fn a_large_mass_ratio_is_not_taken_for_redundancy() {
    for heavy in [20, 26, 30, 34].map(|power| f64::powi(2.0, power)) {
        let problem = lcp(&[1.0, -1.0, -1.0, 1.0 + 1.0 / heavy], &[-1.0, 0.0]);
        let impulses = [heavy + 1.0, heavy];
        assert!(!Derivative::new(&problem, &impulses).unwrap().is_redundant());
        assert!(gap(&jvp(&problem, &impulses, &[-1.0, 0.0]), &impulses) < 1e-5 * heavy);
    }
}

/// The same on two supports in one place, which share the change evenly.
#[test]
fn a_large_mass_ratio_counts_beside_redundancy() {
    for heavy in [20, 26, 30].map(|power| f64::powi(2.0, power)) {
        let matrix = [1.0, 1.0, -1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 1.0 + 1.0 / heavy];
        let (free, half) = ([-1.0, -1.0, 0.0], 0.5 * (heavy + 1.0));
        let (problem, impulses) = (lcp(&matrix, &free), [1.5 * half, 0.5 * half, heavy]);
        assert!(Derivative::new(&problem, &impulses).unwrap().is_redundant());
        assert!(gap(&jvp(&problem, &impulses, &free), &[half, half, heavy]) < 1e-3 * heavy);
    }
}

/// With N = I, a contact that holds has Δγ = −Δd. Its impulses are a little off, to either side.
#[test]
fn a_borderline_cone_is_listed_and_taken_to_hold() {
    let cones = [
        Cone::Friction { mu: 0.5 },
        Cone::Unilateral,
        Cone::Box { lower: -1.0, upper: 1.0 },
        Cone::Unilateral,
    ];
    let (free, identity) = ([-2.0, 1.0, 0.0, 0.0, -1.0, -1.0], DMatrix::<f64>::identity(6, 6));
    for (law, error) in [(Law::CONVEX, 0.0), (Law::COULOMB, 1e-9), (Law::COULOMB, -1e-9)] {
        let off = free.map(|d| d + error);
        let problem = dense(&cones, identity.as_slice(), &off).with_law(law);
        let impulses = free.map(|d| -d);
        assert_eq!(Derivative::new(&problem, &impulses).unwrap().borderline(), [0, 1, 2]);
        assert!(gap(&jvp(&problem, &impulses, &[1.0; 6]), &[-1.0; 6]) < 1e-12);
    }
}

#[test]
fn nothing_changes_without_contact() {
    assert!(jvp(&lcp(&[], &[]), &[], &[]).is_empty());
    assert_eq!(jvp(&lcp(&[2.0], &[1.0]), &[0.0], &[1.0]), [0.0]);
}

#[test]
fn bad_input_is_refused() {
    let problem = lcp(&[2.0], &[-1.0]);
    let refusal = |impulses: &[f64]| Derivative::new(&problem, impulses).err().unwrap().to_string();
    assert!(refusal(&[0.0]).contains("the residual 1.0e0, over the tolerance of 1e-4"));
    assert!(refusal(&[]).contains("has 0 entries") && refusal(&[f64::NAN]).contains("finite"));
    let mut derivative = Derivative::new(&problem, &[0.5]).unwrap();
    assert!(derivative.vjp(&[1.0, 1.0]).is_err());
    assert!(derivative.jvp(Change { mu: Some(&[]), ..Change::default() }).is_err());
    let matrix = Some(&CsrMatrix::identity(2));
    assert!(derivative.jvp(Change { matrix, ..Change::default() }).is_err());
}
