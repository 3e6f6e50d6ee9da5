//! The solvers that factor, where full factors would cost more than conjugate gradients.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini::nalgebra_sparse::{CooMatrix, CscMatrix};
use signorini::{Cone, Factored, Problem, Solution};

use crate::{gap, note, solved};

const BODIES: usize = 300;
const FRICTION: f64 = 0.5;

/// Contacts between random pairs of bodies, so that full factors fill in. In turn they stick, slide and
/// are open, at about this `speed`. Returns the velocities of the solution too.
fn tangle(contacts: usize, speed: f64, mass: impl Fn(usize) -> f64) -> (Problem, Vec<f64>) {
    let (mut random, size, rows) = (ChaCha8Rng::seed_from_u64(7), 6 * BODIES, 3 * contacts);
    let (mut jacobian, mut masses) = (CooMatrix::new(size, rows), CooMatrix::new(size, size));
    (0..size).for_each(|freedom| masses.push(freedom, freedom, mass(freedom / 6)));
    for contact in 0..contacts {
        for body in [contact % BODIES, random.random_range(0..BODIES)] {
            for at in 0..18 {
                jacobian.push(
                    6 * body + at % 6,
                    3 * contact + at / 6,
                    random.random_range(-1.0..1.0),
                );
            }
        }
    }
    let states = [
        [[1.0, 0.1, -0.2], [0.0; 3]],
        [[1.0, FRICTION, 0.0], [FRICTION * speed, -speed, 0.0]],
        [[0.0; 3], [speed, 0.3 * speed, 0.0]],
    ];
    let [impulses, velocities] = [0, 1]
        .map(|side| Vec::from_iter((0..contacts).flat_map(|contact| states[contact % 3][side])));
    let problem = |free: Vec<f64>| {
        let (mass, jacobian) = (CscMatrix::from(&masses), CscMatrix::from(&jacobian));
        let factored = Factored::new(mass, jacobian, vec![0.0; size], free).unwrap();
        Problem::factored(vec![Cone::Friction { mu: FRICTION }; contacts], factored).unwrap()
    };
    let mut caused = vec![0.0; rows];
    problem(vec![0.0; rows]).multiply(&impulses, &mut caused);
    (problem(velocities.iter().zip(caused).map(|(u, caused)| u - caused).collect()), velocities)
}

fn assert_iterative(solution: &Solution, velocities: &[f64], error: f64) {
    assert_eq!(note(solution, "islands by conjugate gradients"), "1");
    assert!(gap(&solution.velocities, velocities) < error);
}

#[test]
fn each_method_finds_the_planted_velocities() {
    let (problem, velocities) = tangle(900, 1.0, |_| 1.0);
    for spec in ["interior", "primal-newton", "prox-newton", "admm"] {
        assert_iterative(&solved(spec, &problem), &velocities, 1e-5);
    }
}

/// Graded masses and contacts that barely move make the sweeps slow.
#[test]
fn auto_follows_the_path_from_the_sweeps_point() {
    let (problem, velocities) = tangle(1150, 1e-5, |body| 10f64.powi(body as i32 % 8));
    let solution = solved("auto", &problem);
    assert_iterative(&solution, &velocities, 5e-6);
    assert!(note(&solution, "interior-point steps").parse::<u32>().unwrap() > 0);
}
