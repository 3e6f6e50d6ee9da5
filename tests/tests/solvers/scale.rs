//! Multiplying d by a factor multiplies every solution by it, however small or large the factor.

use signorini::planted::{Recipe, Storage};
use signorini::{Cone, Factored, Form, Judge, Law, Problem, Projector};

use crate::{attempt, dense, faceted, gap, solved, specs};

const CONTACT: Cone = Cone::Friction { mu: 0.5 };

fn times(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

/// With N = n·I the convex answer is the projection of −d/n.
#[test]
fn one_sliding_contact_at_any_scale() {
    for (n, load) in [(1.0, 1e-200), (1.0, 1e300), (1e-200, 1.0), (1e200, 1.0), (1e-300, 1e-300)] {
        let matrix = times(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], n);
        let problem = dense(&[CONTACT], &matrix, &times(&[-1.0, 4.0, 3.0], load));
        for (law, answer) in [(Law::CONVEX, [2.8, -1.12, -0.84]), (Law::COULOMB, [1.0, -0.4, -0.3])]
        {
            let problem = problem.clone().with_law(law);
            for spec in specs().iter().filter(|spec| attempt(spec, &problem).is_ok()) {
                let impulses = times(&solved(spec, &problem).impulses, n / load);
                assert!(gap(&impulses, &answer) < 1e-6, "{spec}, {law}, {n:e}, {load:e}");
            }
            let (judge, outside) = (Judge::new(&problem, law), times(&[1.0, -4.0, -3.0], load / n));
            assert!(judge.residual(&times(&answer, load / n)) < 1e-15);
            assert!((0.5..10.0).contains(&judge.residual(&outside)));
        }
    }
}

#[test]
fn the_projection_and_the_shift_at_any_scale() {
    for cone in [CONTACT, Cone::elliptic(&[0.5, 0.5]).unwrap()] {
        for size in [1e-300, 1e300] {
            let (projector, mut point) =
                (Projector::new(Law::COULOMB), times(&[1.0, -4.0, -3.0], size));
            assert!((projector.shift(cone, &point) / size - 2.5).abs() < 1e-14);
            projector.project(cone, &mut point);
            assert!(gap(&times(&point, 1.0 / size), &[2.8, -1.12, -0.84]) < 1e-14);
        }
    }
}

fn loaded(problem: &Problem, factor: f64) -> Problem {
    let scale = |&cone: &Cone| match cone {
        Cone::Box { lower, upper } => Cone::Box { lower: lower * factor, upper: upper * factor },
        cone => cone,
    };
    let cones = problem.cones().iter().map(scale).collect();
    let free = times(problem.free_velocity(), factor);
    let scaled = match problem.form() {
        Form::Rigid(rigid) => Problem::rigid(cones, rigid.clone(), free),
        Form::Factored(it) => {
            let (momentum, offset) = (times(it.momentum(), factor), times(it.offset(), factor));
            let it = Factored::new(it.mass().clone(), it.jacobian().clone(), momentum, offset);
            Problem::factored(cones, it.unwrap())
        }
        _ => Problem::assembled(cones, problem.assemble().into_owned(), free),
    };
    scaled.unwrap().with_law(problem.law())
}

#[test]
fn mechanisms_of_every_form_at_any_scale() {
    for (seed, storage) in (0..).zip(Storage::ALL) {
        let recipe = Recipe::new(seed).storage(storage).contacts(3).joints(1).stops(1);
        for recipe in [recipe.rolling(1).boxes(2), recipe.law(faceted(Law::COULOMB, 4))] {
            let planted = recipe.plant();
            let applies = |spec: &&String| attempt(spec, &planted.problem).is_ok();
            for spec in specs().iter().filter(applies) {
                for factor in [1e-250, 1e250] {
                    let found = solved(spec, &loaded(&planted.problem, factor)).impulses;
                    let judge = Judge::new(&planted.problem, planted.problem.law());
                    let residual = judge.residual(&times(&found, 1.0 / factor));
                    assert!(residual < 1.1e-8, "{spec} at {factor:e}: {residual:e}");
                }
            }
        }
    }
}
