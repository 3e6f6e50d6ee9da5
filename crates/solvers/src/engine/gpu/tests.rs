//! The GPU against the scalar code, and what its user cannot see: pieces, traffic and failures.
//! They fail if there is no adapter.

use nalgebra::{Matrix3, Vector3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use signorini_problem::planted::{Recipe, Storage};
use signorini_problem::{Budget, Cone, FIXED, Law, Problem, Rigid, RigidBody, RigidContact};
use wgpu::DeviceType;

use super::context::{Offer, choose};
use super::*;
use crate::engine::cpu::Cpu;
use crate::engine::method::repeat;
use crate::engine::scalar::{ScalarJacobi, ScalarSweep};
use crate::engine::{Engine, StepRule};

const RULE: StepRule = StepRule { lambda: 0.8, ..StepRule::new(0.9, true) };
/// Regions of 32 bodies, and pieces of 32 general contacts.
const TINY: Limits = Limits { binding_bytes: 10 << 10, groups: 1 };
/// Regions of 819 bodies, and pieces of 1344 contacts between spheres.
const SMALL: Limits = Limits { binding_bytes: 256 << 10, groups: 2 };

fn task(problem: &Problem) -> Task<'_> {
    Task { problem, law: problem.law(), rule: RULE, slots: Slot::COUNT }
}

fn on_gpu(problem: &Problem, limits: Option<Limits>, purpose: Purpose) -> Gpu<'_> {
    let context = Context::shared().unwrap();
    Gpu::new(&context, limits.unwrap_or(context.limits), task(problem), purpose).unwrap()
}

fn guess(problem: &Problem) -> Vec<f64> {
    (0..problem.rows()).map(|row| (row as f64).sin()).collect()
}

fn impulses(backend: &dyn Backend, state: &Slot, problem: &Problem) -> Vec<f64> {
    let mut out = vec![f64::NAN; problem.rows()];
    backend.impulses(state, &mut out);
    out
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let size: f64 = expected.iter().map(|x| x * x).sum();
    let error: f64 = found.iter().zip(expected).map(|(a, b)| (a - b) * (a - b)).sum();
    assert!(found.len() == expected.len() && error <= 1e-22 * size, "off by {error:e} of {size:e}");
}

/// Plain sweeps with either step, and what they measure.
fn assert_sweeps_agree(problem: &Problem, limits: Option<Limits>) {
    let (context, slot) = (Context::shared().unwrap(), Slot::new(0));
    for rule in [RULE, StepRule { alart_curnier: true, ..RULE }] {
        let (task, limits) = (Task { rule, ..task(problem) }, limits.unwrap_or(context.limits));
        let mut gpu = Gpu::new(&context, limits, task, Purpose::Sweeps).unwrap();
        let mut scalar = ScalarSweep::<3>::of(problem, rule);
        let mut state = scalar.start(problem.free_velocity(), &guess(problem));
        gpu.start(problem.free_velocity(), &guess(problem));
        for _ in 0..3 {
            gpu.sweep(&slot, &1.0.into());
            scalar.sweep_in_order(&mut state, rule.relaxation(), gpu.layout.order().into_iter());
        }
        let mut expected = vec![0.0; problem.rows()];
        scalar.impulses(&state, &mut expected);
        assert_close(&impulses(&gpu, &slot, problem), &expected);
        for at in [At::State, At::Zero] {
            let sums = |it: Measure| [it.energy, it.speed, it.size, it.objective];
            let found = gpu.measure(&slot, at).value();
            assert_close(&sums(found), &sums(scalar.measure(&mut state, at)));
        }
    }
}

/// The impulses after so many iterations that use every kernel of a Jacobi step, and the sums between
/// the last states. The first few attempts are too long.
fn descend(backend: &mut dyn Stepper, problem: &Problem, iterations: u64) -> [Vec<f64>; 2] {
    let ([mut now, mut next, first], mut factor) = ([0, 1, 2].map(Slot::new), Number::from(9.0));
    backend.start(problem.free_velocity(), &guess(problem));
    [&next, &first].into_iter().for_each(|slot| backend.copy(&now, slot));
    let attempt = |backend: &mut _| {
        Stepper::step(backend, &now, &next, &factor);
        let stands = !Stepper::overshoots(backend, &now, &next, &factor, 1.0);
        factor = stands.pick(&factor, &factor / 3.0);
        Backend::leap_if(backend, &stands, &now, &next, &0.25.into());
        Backend::copy(backend, &now, &next);
        now.swap_if(&mut next, &stands);
        stands
    };
    repeat(backend, Budget::new(iterations), attempt).unwrap();
    backend.refresh(&now);
    backend.step(&now, &next, &factor);
    let sums = [
        backend.curvature(&now, &next),
        backend.distance_squared(&now, &next),
        backend.angle(&next, &now, &first),
        factor,
    ];
    [impulses(backend, &next, problem), sums.iter().map(Number::value).collect()]
}

fn assert_steps_agree(problem: &Problem, limits: Option<Limits>) {
    let scalar = Box::new(ScalarJacobi::<3>::new(problem, problem.law(), RULE).unwrap());
    let expected = descend(&mut Cpu::new(scalar, RULE), problem, 4);
    let found = descend(&mut on_gpu(problem, limits, Purpose::Steps), problem, 4);
    assert_close(&found[0], &expected[0]);
    assert_close(&found[1], &expected[1]);
}

/// Rigid bodies under both round laws, given as such or as M and D.
fn mechanisms() -> impl Strategy<Value = Problem> {
    (any::<u64>(), any::<[bool; 4]>(), 1..150usize, 0..12usize).prop_map(
        |(seed, [coulomb, redundant, spheres, factored], contacts, rows)| {
            let law = if coulomb { Law::COULOMB } else { Law::CONVEX };
            let recipe = Recipe::new(seed).law(law).storage(Storage::Rigid).redundant(redundant);
            let recipe = recipe.spheres(spheres).contacts(contacts).joints(rows).stops(rows / 2);
            let problem = recipe.plant().problem;
            let factors = factored.then(|| problem.as_factored().unwrap().into_owned());
            factors.map_or(problem.clone(), |factors| {
                Problem::factored(problem.cones().to_vec(), factors).unwrap().with_law(law)
            })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2011),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::with_cases(32)
    })]

    #[test]
    fn a_sweep_is_the_scalar_sweep_in_the_same_order(problem in mechanisms(), tiny: bool) {
        assert_sweeps_agree(&problem, tiny.then_some(TINY));
    }

    #[test]
    fn jacobi_steps_and_their_control_are_the_scalar_ones(problem in mechanisms(), tiny: bool) {
        assert_steps_agree(&problem, tiny.then_some(TINY));
    }
}

/// A chain of spheres with links to farther ones, of which so many also touch one heavy body.
fn web(spheres: u32, on_hub: u32) -> Problem {
    let mut bodies =
        vec![RigidBody { mass: 3.0, inertia: Matrix3::identity() * 1.2 }; spheres as usize];
    bodies.push(RigidBody { mass: 500.0, inertia: Matrix3::identity() * 200.0 });
    let contact = |bodies: [u32; 2], axis: usize| {
        let normal = Vector3::ith(axis, 1.0);
        RigidContact { bodies, normal, tangent: normal.zxy(), arms: [normal, -normal] }
    };
    let mut contacts = Vec::new();
    for (axis, reach) in [1, 11, 90].into_iter().enumerate() {
        let behind = |body: u32| body.checked_sub(reach).unwrap_or(FIXED);
        contacts.extend((0..spheres).map(|body| contact([behind(body), body], axis)));
    }
    contacts.extend((0..on_hub).map(|body| contact([spheres, body], body as usize % 3)));
    let free = (0..3 * contacts.len()).map(|row| (1.3 * row as f64).sin()).collect();
    let cones =
        (0..contacts.len()).map(|at| Cone::Friction { mu: 0.2 * (at % 4) as f64 }).collect();
    Problem::rigid(cones, Rigid::new(bodies, contacts, Vec::new()).unwrap(), free).unwrap()
}

#[test]
fn a_problem_beyond_the_limits_comes_in_pieces() {
    let problem = web(4000, 0).with_law(Law::COULOMB);
    let gpu = on_gpu(&problem, Some(SMALL), Purpose::Sweeps);
    let regions: Vec<_> = gpu.layout.pieces.iter().map(|piece| piece.regions).collect();
    assert!(gpu.regions.len() == 5 && regions.iter().any(|[first, second]| first != second));
    assert!(regions.windows(2).any(|pair| pair[0] == pair[1]), "no piece was too long");
    for limits in [Some(SMALL), None] {
        assert_sweeps_agree(&problem, limits);
        assert_steps_agree(&problem, limits);
    }
}

#[test]
fn a_body_may_touch_very_many_others() {
    let problem = web(2000, 700);
    for limits in [Some(SMALL), None] {
        assert_sweeps_agree(&problem, limits);
        assert_steps_agree(&problem, limits);
    }
}

#[test]
fn a_problem_may_have_no_contacts_or_no_bodies() {
    let (normal, arms) = (Vector3::z(), [Vector3::zeros(); 2]);
    let still = RigidContact { bodies: [FIXED; 2], normal, tangent: Vector3::x(), arms };
    for count in 0..2 {
        let rigid = Rigid::new(Vec::new(), vec![still; count], Vec::new()).unwrap();
        let cones = vec![Cone::Friction { mu: 0.5 }; count];
        let problem = Problem::rigid(cones, rigid, [0.1, 0.0, 0.0].repeat(count)).unwrap();
        let [impulses, _] = descend(&mut on_gpu(&problem, None, Purpose::Steps), &problem, 40);
        assert!(impulses.iter().all(|impulse| impulse.abs() < 1e-20), "{impulses:?}");
    }
}

#[test]
fn iterations_share_submissions_and_copy_no_state_back() {
    let problem = web(100, 0);
    let mut gpu = on_gpu(&problem, None, Purpose::Steps);
    let first = descend(&mut gpu, &problem, 300);
    let [submissions, copies] = lock(&gpu.stream).traffic;
    assert!(submissions < 30 && copies < 8, "{submissions} submissions, {copies} copies");
    assert!(first == descend(&mut gpu, &problem, 300));
}

/// Each contact of the hub is a colour, and a dispatch takes at most 256 of those.
#[test]
fn a_sweep_of_very_many_colours_is_submitted_in_parts() {
    let problem = web(70_000, 70_000);
    let mut gpu = on_gpu(&problem, None, Purpose::Sweeps);
    gpu.start(problem.free_velocity(), &guess(&problem));
    let before = lock(&gpu.stream).traffic[0];
    gpu.sweep(&Slot::new(0), &1.0.into());
    assert!(lock(&gpu.stream).traffic[0] > before && gpu.attempts_per_submission == 1);
    gpu.finish().unwrap();
}

/// Between spheres a sweep moves the pair, the normal, μ, the step, d and the impulse in and out,
/// and the twist of each body that moves, in and out.
#[test]
fn the_bytes_of_a_sweep_are_counted() {
    let problem = web(100, 0);
    let mut gpu = on_gpu(&problem, None, Purpose::Sweeps);
    gpu.start(problem.free_velocity(), &guess(&problem));
    gpu.sweep(&Slot::new(0), &1.0.into());
    assert_eq!(gpu.bytes_moved, 300 * (8 + 24 + 8 + 8 + 24 + 48) + (600 - 1 - 11 - 90) * 128);
}

#[test]
fn the_next_solve_reuses_the_buffers_and_nothing_that_they_held() {
    let (context, problems) = (Context::open().unwrap(), [web(400, 0), web(410, 0)]);
    let solve = |context: &Arc<Context>, problem: &Problem| {
        let mut gpu = Gpu::new(context, context.limits, task(problem), Purpose::Steps).unwrap();
        descend(&mut gpu, problem, 3)
    };
    solve(&context, &problems[0]);
    let spare = lock(&context.spare).clone();
    assert!(solve(&context, &problems[1]) == solve(&Context::shared().unwrap(), &problems[1]));
    let after = lock(&context.spare);
    assert!(after.len() == spare.len() && after.iter().all(|buffer| spare.contains(buffer)));
}

#[test]
fn a_lost_device_is_a_breakdown_and_then_a_refusal() {
    let (context, problem) = (Context::open().unwrap(), web(100, 0));
    let prepare = || Gpu::new(&context, context.limits, task(&problem), Purpose::Sweeps);
    let (mut gpu, slot) = (prepare().unwrap(), Slot::new(0));
    gpu.start(problem.free_velocity(), &guess(&problem));
    context.device.destroy();
    let outcome = repeat(&mut gpu, Budget::new(u64::MAX), |gpu| {
        gpu.sweep(&slot, &1.0.into());
        true.into()
    });
    assert!(outcome.unwrap_err().to_string().starts_with("the GPU was lost"));
    assert!(impulses(&gpu, &slot, &problem).iter().all(|impulse| impulse.is_nan()));
    assert!(prepare().err().unwrap().to_string().starts_with("the GPU was lost"));
}

#[test]
fn too_little_memory_is_a_refusal_that_spares_the_device() {
    let context = Context::shared().unwrap();
    let refusal = Memory::new(&context).buffer(1 << 50, STORAGE).err().unwrap().to_string();
    assert!(refusal.contains("too little memory") && context.check().is_ok(), "{refusal}");
}

#[test]
fn the_adapter_is_the_best_gpu_and_software_only_if_there_is_none() {
    let offer =
        |name: &str, kind, has_f64| Offer { name: name.into(), kind, has_f64, bus: String::new() };
    let choose = |offers: &[Offer], wanted| choose(offers, wanted, "");
    let offers = [
        offer("llvmpipe", DeviceType::Cpu, true),
        offer("Apple M2", DeviceType::IntegratedGpu, false),
        offer("Radeon 780M", DeviceType::IntegratedGpu, true),
        offer("RTX 4090", DeviceType::DiscreteGpu, true),
    ];
    assert_eq!([1, 3, 4].map(|count| choose(&offers[..count], "")), [Ok(0), Ok(2), Ok(3)]);
    assert_eq!(choose(&offers, "LLVM"), Ok(0));
    assert!(choose(&offers[..2], "").unwrap_err().contains("64-bit floats, which Apple M2 lacks"));
    assert!(choose(&offers, "tesla").unwrap_err().contains("Radeon 780M; RTX 4090"));
    assert!(choose(&[], "").unwrap_err().contains("needs a Vulkan driver"));
}

#[test]
fn equal_cards_are_numbered_along_the_bus() {
    let kind = DeviceType::DiscreteGpu;
    let card = |bus: &str| Offer { name: "H200".into(), kind, has_f64: true, bus: bus.into() };
    let cards = ["0000:5d:00.0", "0000:1b:00.0", "0000:43:00.0"].map(card);
    let cases = [
        ("", ""),
        ("#1", ""),
        ("h200#2", "0"),
        ("", "2,0"),
        ("h200", "1"),
        ("", "7"),
        ("", "GPU-8f"),
    ];
    let chosen = cases.map(|(wanted, allotted)| choose(&cards, wanted, allotted).unwrap());
    assert_eq!(chosen, [1, 2, 0, 0, 2, 1, 1]);
    assert!(["#3", "#x"].iter().all(|it| choose(&cards, it, "").unwrap_err().contains("0 to 2")));
}
