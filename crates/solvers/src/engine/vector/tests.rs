//! The vector engine against the scalar one.

use nalgebra::{Matrix3, Vector3};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{CONTACT_ROWS, Cone, FIXED, Form, Judge, Rigid, RigidBody, RigidContact};

use super::*;
use crate::engine::Aim;
use crate::engine::scalar::{ScalarJacobi, ScalarSweep};
use crate::operator::{Islands, Operator, Purpose, System, for_each_span};

const RULE: StepRule = StepRule { lambda: 0.8, ..StepRule::new(0.9, true) };
const ALART_CURNIER: StepRule = StepRule { alart_curnier: true, ..RULE };
const RELAXATION: Relaxation = Relaxation { factor: 0.7, lambda: RULE.lambda };

impl Lanes<'_> {
    /// The first row of each block, in the order in which a sweep updates them.
    fn order(&self) -> Vec<usize> {
        let parts = (0..2).flat_map(|phase| self.layout.parts.iter().skip(phase).step_by(2));
        let groups = parts.flat_map(|part| &part.groups).chain([&self.layout.outside]);
        let blocks = groups.flat_map(|group| group.blocks()).filter(|block| block.rows() > 0);
        blocks.map(|block| block.start()).collect()
    }
}

fn impulses(engine: &dyn Engine, state: &State, problem: &Problem) -> Vec<f64> {
    let mut out = vec![0.0; problem.rows()];
    engine.impulses(state, &mut out);
    out
}

fn guess(problem: &Problem) -> Vec<f64> {
    (0..problem.rows()).map(|row| (row as f64).sin()).collect()
}

fn warm_start(engine: &mut dyn Engine, problem: &Problem) -> State {
    engine.start(problem.free_velocity(), &guess(problem))
}

fn swept(lanes: &mut Lanes<'_>, problem: &Problem) -> Vec<f64> {
    let mut state = warm_start(lanes, problem);
    (0..3).for_each(|_| lanes.sweep(&mut state, RELAXATION));
    impulses(lanes, &state, problem)
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let (size, error) =
        (expected.iter().map(|x| x * x).sum::<f64>(), distance_squared(found, expected));
    assert!(error <= 1e-22 * size, "off by {:e} of their size", (error / size).sqrt());
}

fn assert_sweeps_agree(problem: &Problem, rule: StepRule) {
    let mut lanes = Lanes::new(problem, problem.law(), rule).expect("rigid bodies");
    let mut scalar = ScalarSweep::<CONTACT_ROWS>::of(problem, rule);
    let nodes =
        System::<CONTACT_ROWS>::whole(problem, problem.law(), Purpose::Sweeps).unwrap().nodes;
    let node = |start| nodes.binary_search_by_key(&start, |node| node.start).unwrap();
    let order: Vec<usize> = lanes.order().into_iter().map(node).collect();
    assert_eq!(order.len(), nodes.len());
    let mut state = warm_start(&mut scalar, problem);
    (0..3).for_each(|_| scalar.sweep_in_order(&mut state, RELAXATION, order.iter().copied()));
    assert_close(&swept(&mut lanes, problem), &impulses(&scalar, &state, problem));
}

fn as_factors(problem: &Problem) -> Problem {
    let factors = problem.as_factored().unwrap().into_owned();
    let compliance = problem.compliance().map_or(vec![0.0; problem.rows()], <[f64]>::to_vec);
    let same = Problem::factored(problem.cones().to_vec(), factors).unwrap();
    same.with_compliance(compliance).unwrap().with_law(problem.law())
}

/// Rigid bodies with any cones and under any law, given as such or as M and D.
fn problems() -> impl Strategy<Value = Problem> {
    let some = |most: usize| prop_oneof![Just(0), 0..most];
    let counts = (1..60usize, some(60), some(30), some(30));
    (any::<u64>(), any::<[bool; 5]>(), 0..4, counts).prop_map(|(seed, flags, facets, counts)| {
        let [coulomb, spheres, factored, compliant, redundant] = flags;
        let (contacts, rolling, rows, others) = counts;
        let law = if coulomb { Law::COULOMB } else { Law::CONVEX };
        let law = law.with_facets((facets == 0).then_some(5)).unwrap();
        let recipe = Recipe::new(seed).law(law).storage(Storage::Rigid).spheres(spheres);
        let recipe = recipe.contacts(contacts).rolling(rolling).redundant(redundant);
        let recipe = recipe.joints(rows / 2).stops(rows).boxes(rows).compliance(compliant);
        match factored {
            true => as_factors(&recipe.planar(others).elliptic(others).plant().problem),
            false => recipe.plant().problem,
        }
    })
}

/// Unit spheres that touch along the axes: for each contact, its axis and bodies.
fn spheres(count: u32, cone: Cone, touches: impl Iterator<Item = (usize, [u32; 2])>) -> Problem {
    let bodies = vec![RigidBody { mass: 2.0, inertia: Matrix3::identity() * 0.8 }; count as usize];
    let contact = |(axis, bodies)| {
        let (normal, tangent) = (Vector3::ith(axis, 1.0), Vector3::ith((axis + 1) % 3, 1.0));
        RigidContact { bodies, normal, tangent, arms: [normal, -normal] }
    };
    let contacts: Vec<_> = touches.map(contact).collect();
    let free = (0..cone.rows() * contacts.len()).map(|row| (0.7 * row as f64).cos()).collect();
    let (cones, rigid) = (vec![cone; contacts.len()], Rigid::new(bodies, contacts, Vec::new()));
    Problem::rigid(cones, rigid.unwrap(), free).unwrap()
}

const FRICTION: Cone = Cone::Friction { mu: 0.4 };
const SLAB: u32 = 12_000;

/// A slab of spheres on a `floor`, long enough for several parts. A body's number is its place
/// times `shuffle`.
fn slab(cone: Cone, floor: u32, shuffle: u32) -> Problem {
    let number = |place: u32| place * shuffle % SLAB;
    let below = |place: u32, stride| place.checked_sub(stride).map_or(floor, number);
    let touch = |place, (axis, stride)| (axis, [below(place, stride), number(place)]);
    let of_body = |place| [1, 7, 300].into_iter().enumerate().map(move |it| touch(place, it));
    spheres(SLAB + 1, cone, (0..SLAB).flat_map(of_body))
}

fn layout(problem: &Problem) -> String {
    Lanes::new(problem, Law::CONVEX, RULE).unwrap().layout()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(256)
    })]

    #[test]
    fn a_vector_sweep_is_the_scalar_sweep_in_the_same_order(problem in problems()) {
        assert_sweeps_agree(&problem, RULE);
        assert_sweeps_agree(&problem, ALART_CURNIER);
        // So long a step that the safeguard halves it in some blocks.
        assert_sweeps_agree(&problem, StepRule { omega: 1.7, ..RULE });
    }

    #[test]
    fn both_engines_measure_what_the_judge_does(problem in problems()) {
        let (law, judge) = (problem.law(), Judge::new(&problem, problem.law()));
        let engines: [&mut dyn GaussSeidel; 2] = [
            &mut Lanes::new(&problem, law, ALART_CURNIER).unwrap(),
            &mut ScalarSweep::<CONTACT_ROWS>::of(&problem, RULE),
        ];
        let (expected, mut speeds) = (judge.measures(&guess(&problem)), Vec::new());
        for engine in engines {
            let mut state = warm_start(engine, &problem);
            let [load, found] = [At::Zero, At::State].map(|at| engine.measure(&mut state, at));
            let aim = Aim::new(1.0, load.norms());
            prop_assume!(aim.error > 0.0);
            assert_close(&[aim.error], &[judge.scale()]);
            assert_close(&[found.error(aim) / aim.error], &[expected.residual]);
            assert_close(&[found.objective], &[expected.objective]);
            speeds.push([found.speed, found.size]);
        }
        assert_close(&speeds[0], &speeds[1]);
    }

    #[test]
    fn a_sweep_ahead_is_a_leap_and_then_a_sweep(problem in problems()) {
        let engines: [&mut dyn GaussSeidel; 2] = [
            &mut Lanes::new(&problem, problem.law(), ALART_CURNIER).unwrap(),
            &mut ScalarSweep::<CONTACT_ROWS>::of(&problem, ALART_CURNIER),
        ];
        for engine in engines {
            let mut before = warm_start(engine, &problem);
            let (mut now, mut ahead) = (before.clone(), before.clone());
            engine.sweep(&mut now, RELAXATION);
            ahead.leap_over(&now, 0.6);
            let mut expected = ahead.clone();
            engine.sweep(&mut expected, RELAXATION);
            let headway = engine.sweep_ahead(&now, &mut before, 0.6, RELAXATION);
            assert_close(&before.impulses, &expected.impulses);
            assert_close(&before.response, &expected.response);
            assert_close(&[headway], &[engine.weights().angle(&expected, &ahead, &now)]);
        }
    }

    #[test]
    fn a_vector_jacobi_step_is_the_scalar_one(problem in problems()) {
        let step = |engine: &mut dyn Jacobi| {
            let from = warm_start(engine, &problem);
            let mut to = from.clone();
            engine.step(&from, &mut to, RELAXATION);
            let length = engine.weights().distance_squared(&from, &to);
            (impulses(engine, &to, &problem), [engine.curvature(&from, &to), length])
        };
        let vector = step(&mut Lanes::new(&problem, problem.law(), RULE).unwrap());
        let scalar = step(&mut ScalarJacobi::<CONTACT_ROWS>::new(&problem, problem.law(), RULE).unwrap());
        assert_close(&vector.0, &scalar.0);
        assert_close(&vector.1, &scalar.1);
    }

    #[test]
    fn an_island_is_swept_as_scalar_code_sweeps_it(problem in problems()) {
        let islands = Islands::new(Operator::new(&problem, problem.law(), Purpose::Factors).unwrap());
        let mut scalar = ScalarSweep::<CONTACT_ROWS>::of(&problem, RULE);
        let mut starts = Vec::new();
        for_each_span(&problem, |span| starts.push(span.start as usize));
        for members in (0..islands.count()).map(|index| islands.members(index)) {
            let Some(mut lanes) = Lanes::of_island(members, RULE) else { continue };
            let (mut state, mut wanted) = (warm_start(&mut lanes, &problem), warm_start(&mut scalar, &problem));
            lanes.sweep(&mut state, RELAXATION);
            let order = lanes.order().into_iter().map(|start| starts.binary_search(&start).unwrap());
            scalar.sweep_in_order(&mut wanted, RELAXATION, order);
            let mut found = guess(&problem);
            lanes.impulses(&state, &mut found);
            assert_close(&found, &impulses(&scalar, &wanted, &problem));
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits(problem in problems()) {
        for rule in [RULE, ALART_CURNIER] {
            let mut lanes = Lanes::new(&problem, problem.law(), rule).unwrap();
            let best = swept(&mut lanes, &problem);
            lanes.level = Level::baseline();
            prop_assert_eq!(swept(&mut lanes, &problem), best);
        }
    }
}

#[test]
fn the_random_problems_reach_every_kernel() {
    let (mut runner, mut counts) = (TestRunner::deterministic(), [0; Kind::ALL.len()]);
    for _ in 0..64 {
        let problem = problems().new_tree(&mut runner).unwrap().current();
        let Layout { parts, scalar, .. } =
            Lanes::new(&problem, problem.law(), RULE).unwrap().layout;
        for kind in Kind::ALL {
            let groups = parts[0].groups.iter().rev().skip(usize::from(scalar > 0));
            counts[kind as usize] += groups.filter(|group| group.blocks()[0].is(kind)).count();
        }
        counts[Kind::Scalar as usize] += usize::from(scalar > 0);
    }
    assert!(counts.iter().all(|&count| count >= 3), "{counts:?}");
}

#[test]
fn one_step_of_alart_and_curnier_solves_a_contact_between_spheres() {
    let problem = spheres(64, FRICTION, (0..32).map(|k| (k as usize % 3, [k, k + 32])));
    let rule = StepRule { alart_curnier: true, ..StepRule::new(1.0, true) };
    let mut lanes = Lanes::new(&problem, Law::COULOMB, rule).unwrap();
    let mut state = warm_start(&mut lanes, &problem);
    lanes.sweep(&mut state, rule.relaxation());
    assert!(
        Judge::new(&problem, Law::COULOMB).residual(&impulses(&lanes, &state, &problem)) < 1e-14
    );
}

/// The same bodies and contacts, with an inertia and arms that no sphere has.
fn lopsided(problem: &Problem) -> Problem {
    let Form::Rigid(rigid) = problem.form() else { panic!("not rigid") };
    let inertia = Matrix3::new(0.8, 0.1, 0.0, 0.1, 0.5, -0.2, 0.0, -0.2, 1.1);
    let bodies = rigid.bodies().iter().map(|&body| RigidBody { inertia, ..body }).collect();
    let contacts = rigid.contacts().iter().enumerate().map(|(index, contact)| {
        let aside = Vector3::from_fn(|k, _| ((3 * index + k) as f64).sin());
        RigidContact { arms: contact.arms.map(|arm| arm + aside), ..contact }
    });
    let rigid = Rigid::new(bodies, contacts.collect(), Vec::new()).unwrap();
    Problem::rigid(problem.cones().to_vec(), rigid, problem.free_velocity().to_vec()).unwrap()
}

#[test]
fn patches_of_many_points_fill_their_lanes() {
    let touches = (0..100 * 24).map(|k| (k as usize % 3, [k / 24, k / 24 + 1 + k % 24 / 8]));
    let problem = lopsided(&spheres(103, FRICTION, touches));
    for law in [Law::CONVEX, Law::COULOMB] {
        assert_sweeps_agree(&problem.clone().with_law(law), RULE);
        assert_sweeps_agree(&problem.clone().with_law(law), ALART_CURNIER);
    }
    let lanes = Lanes::new(&problem, Law::CONVEX, RULE).unwrap();
    assert!(lanes.layout.scalar < 240, "{}", lanes.layout());
}

#[test]
fn batches_that_stay_open_are_stepped_as_scalar_code_steps_them() {
    let chain =
        spheres(2000, FRICTION, (0..2000u32).map(|k| (k as usize % 3, [k.wrapping_sub(1), k])));
    // A few contacts close, a few open more slowly than they slide, and the rest open.
    let of_contact = |k: usize| match k % 100 {
        0 => [-9.0, 1.0, 0.0],
        50 => [0.39, 0.6, 0.8],
        _ => [0.41, 0.6, 0.8],
    };
    let (free, zero) = (Vec::from_iter((0..2000).flat_map(of_contact)), vec![0.0; 6000]);
    for problem in [lopsided(&chain), chain] {
        for (law, rule) in [(Law::CONVEX, RULE), (Law::COULOMB, RULE), (Law::CONVEX, ALART_CURNIER)]
        {
            let steps = |engine: &mut dyn Jacobi| {
                let mut to = warm_start(engine, &problem);
                let mut from = engine.start(&free, &zero);
                for _ in 0..3 {
                    engine.step(&from, &mut to, RELAXATION);
                    std::mem::swap(&mut from, &mut to);
                }
                impulses(engine, &from, &problem)
            };
            let (problem, mut lanes) =
                (problem.clone().with_law(law), Lanes::new(&problem, law, rule).unwrap());
            if !rule.alart_curnier {
                let scalar =
                    steps(&mut ScalarJacobi::<CONTACT_ROWS>::new(&problem, law, rule).unwrap());
                assert_close(&steps(&mut lanes), &scalar);
            }
            let mut scalar = ScalarSweep::<CONTACT_ROWS>::of(&problem, rule);
            let (mut found, mut wanted) = (lanes.start(&free, &zero), scalar.start(&free, &zero));
            for _ in 0..3 {
                lanes.sweep(&mut found, RELAXATION);
                scalar.sweep_in_order(
                    &mut wanted,
                    RELAXATION,
                    lanes.order().iter().map(|row| row / 3),
                );
            }
            assert_close(
                &impulses(&lanes, &found, &problem),
                &impulses(&scalar, &wanted, &problem),
            );
        }
    }
}

/// A chain in which one contact in four closes, and the others open ever faster. The impulses reach some
/// of those that count as distant, and the fastest are out of all reach.
fn chain_with_gaps() -> Problem {
    let touches = (0..4000u32).map(|k| (0, [k.wrapping_sub(1), k]));
    let chain = spheres(4000, FRICTION, touches);
    let of_contact = |k: u32| match k % 500 {
        100 => [-100.0, 1.0, 0.0],
        101 => [21.0, 0.0, 1.0],
        _ if k.is_multiple_of(4) => [-1.0, 0.5, 0.0],
        _ => [1.002_f64.powi((k * 7919 % 4000) as i32), 0.6, 0.8],
    };
    let Form::Rigid(rigid) = chain.form() else { unreachable!() };
    let free = (0..4000).flat_map(of_contact).collect();
    Problem::rigid(chain.cones().to_vec(), rigid.clone(), free).unwrap()
}

#[test]
fn distant_contacts_are_stepped_as_scalar_code_steps_them() {
    for problem in [lopsided(&chain_with_gaps()), chain_with_gaps()] {
        let (free, rows) = (problem.free_velocity(), problem.rows());
        // The layout goes by the problem's own d, and must serve any other.
        let reversed = Vec::from_iter(free.chunks(3).rev().flatten().copied());
        let lone = Vec::from_iter((0..rows).map(|row| f64::from(row % 999 == 0)));
        let starts = [(free, &vec![0.0; rows]), (free, &lone), (&reversed, &vec![0.0; rows])];
        for (law, rule) in [(Law::CONVEX, RULE), (Law::COULOMB, ALART_CURNIER)] {
            let problem = problem.clone().with_law(law);
            let mut lanes = Lanes::new(&problem, law, rule).unwrap();
            assert!(lanes.layout.parts.iter().any(|part| part.groups.len() >= 2));
            let mut scalar = ScalarSweep::<CONTACT_ROWS>::of(&problem, rule);
            let order = Vec::from_iter(lanes.order().iter().map(|row| row / 3));
            for (free, guess) in starts {
                let (mut found, mut wanted) = (lanes.start(free, guess), scalar.start(free, guess));
                // With momentum, each sweep starts from both of the last two iterates.
                let (mut found_before, mut wanted_before) = (found.clone(), wanted.clone());
                for share in [0.0, 0.0, 0.9, 0.9, 0.9, 0.9, 0.9] {
                    lanes.sweep_ahead(&found, &mut found_before, share, RELAXATION);
                    wanted_before.leap_over(&wanted, share);
                    scalar.sweep_in_order(&mut wanted_before, RELAXATION, order.iter().copied());
                    std::mem::swap(&mut found, &mut found_before);
                    std::mem::swap(&mut wanted, &mut wanted_before);
                }
                lanes.sweep(&mut found, RELAXATION);
                scalar.sweep_in_order(&mut wanted, RELAXATION, order.iter().copied());
                let wanted = impulses(&scalar, &wanted, &problem);
                assert_close(&impulses(&lanes, &found, &problem), &wanted);
                let is_reached = |k: usize| free[3 * k] > 20.0 && wanted[3 * k] > 0.0;
                assert!((0..rows / 3).any(is_reached), "no distant contact has closed");
            }
        }
    }
}

#[test]
fn spheres_get_their_layout_from_sparse_factors_too() {
    let rolling = |mu_spinning| Cone::Rolling { mu: 0.4, mu_rolling: 0.1, mu_spinning };
    for cone in [FRICTION, rolling(None), rolling(Some(0.05))] {
        let rigid =
            spheres(100, cone, (0..100u32).map(|k| (k as usize % 3, [k.wrapping_sub(1), k])));
        for problem in [&rigid, &as_factors(&rigid)] {
            assert_eq!(layout(problem), "vector, 100 of 100 blocks between spheres");
        }
    }
}

#[test]
fn only_the_contacts_of_a_hub_leave_the_lanes() {
    let problem = slab(FRICTION, SLAB, 1);
    assert_eq!(layout(&problem), "vector, 35692 of 36000 blocks between spheres, 308 scalar");
}

#[test]
fn bodies_with_many_contacts_still_fill_their_lanes() {
    let touches = (0..200 * 100).map(|k| (k as usize % 3, [k / 100, k / 100 + 1 + k % 2]));
    let problem = spheres(202, FRICTION, touches);
    assert_sweeps_agree(&problem, RULE);
    let lanes = Lanes::new(&problem, Law::CONVEX, RULE).unwrap();
    let all: usize = lanes.layout.groups().map(|(group, _)| group.blocks().len()).sum();
    assert!(all < 30_000 && lanes.layout.scalar < 2_000, "{}", lanes.layout());
}

#[test]
fn several_parts_sweep_as_one_sequence_on_any_number_of_threads() {
    let rolling = Cone::Rolling { mu: 0.4, mu_rolling: 0.1, mu_spinning: Some(0.05) };
    // Numbered in order; on a hub; and so that only a search finds the neighbours.
    for problem in [slab(FRICTION, FIXED, 1), slab(rolling, SLAB, 1), slab(FRICTION, FIXED, 7919)] {
        assert_sweeps_agree(&problem, RULE);
        let on_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                let mut lanes = Lanes::new(&problem, Law::COULOMB, ALART_CURNIER).unwrap();
                assert!(lanes.layout.parts.len() >= 5);
                swept(&mut lanes, &problem)
            })
        };
        let alone = on_threads(1);
        assert!(alone == on_threads(2) && alone == on_threads(5));
    }
}
