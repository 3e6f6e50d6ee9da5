//! Builds and steps scenes, and draws random shapes.

use nalgebra::Matrix3;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use signorini_multibody::{
    Body, BodyState, GRAVITY, Scene, Scheme, Shape, Simulation, Solving, StepReport, Vector,
    catalogue,
};
use signorini_problem::{Form, Law, Options};

pub const SCHEMES: [Scheme; 2] = [Scheme::AnitescuTasora, Scheme::MoreauJean];

pub fn built(name: &str, keys: &str) -> Scene {
    catalogue::load(name, Options::parse(keys.split_whitespace()).unwrap()).unwrap()
}

/// An empty scene whose steps are solved almost exactly, under Coulomb's law.
pub fn exact(step: f64) -> Scene {
    let mut scene = Scene::new("test");
    scene.stepping.step = step;
    scene.solving = Solving::new(Law::COULOMB, 5000, 1e-11);
    scene
}

/// Takes `steps` steps with the scene's own solver, and calls `watch` after each.
pub fn watch(
    simulation: &mut Simulation,
    steps: u64,
    mut watch: impl FnMut(&Simulation, &StepReport),
) {
    let solving = simulation.scene().solving.clone();
    let solver = signorini_solvers::registry().build(&solving.solver).unwrap();
    for _ in 0..steps {
        let report = simulation.step(solver.as_ref(), solving.law().unwrap(), solving.settings());
        watch(simulation, &report.unwrap());
    }
}

pub fn run_watching(
    scene: Scene,
    steps: u64,
    each: impl FnMut(&Simulation, &StepReport),
) -> Simulation {
    let mut simulation = Simulation::new(scene).unwrap();
    watch(&mut simulation, steps, each);
    simulation
}

pub fn run(scene: Scene, steps: u64) -> Simulation {
    run_watching(scene, steps, |_, _| {})
}

/// The course of a run's energy, in joules, against that after its first step.
#[derive(Debug, Default)]
pub struct Energies {
    pub gained: f64,
    pub lost: f64,
    pub most_kinetic: f64,
    pub last_kinetic: f64,
}

impl Energies {
    pub fn of(scene: Scene, steps: u64) -> Self {
        let (mut course, mut first) = (Self::default(), None);
        run_watching(scene, steps, |_, report| {
            let total = report.kinetic_energy + report.potential_energy;
            let change = total - *first.get_or_insert(total);
            (course.gained, course.lost) = (course.gained.max(change), course.lost.max(-change));
            course.most_kinetic = course.most_kinetic.max(report.kinetic_energy);
            course.last_kinetic = report.kinetic_energy;
        });
        course
    }
}

/// The worst miss of `m·Δv/h = m·g + the recorded forces` in the last step, as a share of the weight.
pub fn imbalance(before: &[BodyState], simulation: &Simulation) -> f64 {
    let (scene, mut forces) = (simulation.scene(), vec![Vector::zeros(); before.len()]);
    for contact in simulation.contact_forces() {
        forces[contact.bodies[0] as usize] -= contact.force;
        forces[contact.bodies[1] as usize] += contact.force;
    }
    for (joint, state) in scene.joints.iter().zip(simulation.joints()) {
        for (name, sign) in joint.bodies.iter().zip([-1.0, 1.0]) {
            scene.find(name).inspect(|&body| forces[body] += state.force * sign);
        }
    }
    let miss = |(index, now): (usize, &BodyState)| {
        let acceleration = (now.velocity - before[index].velocity) / scene.stepping.step;
        (acceleration - scene.gravity - forces[index] / simulation.mass(index)).norm() / GRAVITY
    };
    simulation.movable_bodies().filter(|it| before[it.0].present).map(miss).fold(0.0, f64::max)
}

/// The linear momentum, and the angular momentum about the origin.
pub fn momenta(simulation: &Simulation) -> [Vector; 2] {
    let posed = simulation.problem().unwrap();
    let Form::Rigid(rigid) = posed.problem.form() else { panic!("not rigid") };
    posed.bodies.iter().zip(rigid.bodies()).fold([Vector::zeros(); 2], |sum, (&index, body)| {
        let state = simulation.bodies()[index as usize];
        let linear = state.velocity * body.mass;
        [
            sum[0] + linear,
            sum[1] + state.position.cross(&linear) + body.inertia * state.angular_velocity,
        ]
    })
}

/// The state of the scene's last movable body.
pub fn last(simulation: &Simulation) -> BodyState {
    *simulation.movable_bodies().last().unwrap().1
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

pub fn vector(size: f64) -> impl Strategy<Value = Vector> + Clone {
    prop::array::uniform3(-size..size).prop_map(Vector::from)
}

/// Any convex shape, of a size near 1.
pub fn solid() -> impl Strategy<Value = Shape> {
    let size = || 0.4..1.0;
    let tetrahedron = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    prop_oneof![
        size().prop_map(Shape::sphere),
        prop::array::uniform3(0.6..1.6).prop_map(Shape::cuboid),
        (size(), size()).prop_map(|(radius, length)| Shape::Capsule { radius, length }),
        (size(), size()).prop_map(|(radius, length)| Shape::Cylinder { radius, length }),
        prop::collection::vec(vector(0.7), 0..12).prop_map(move |mut points| {
            points.extend(tetrahedron.map(|corner| Vector::from(corner) * 0.4));
            Shape::Hull { points }
        }),
    ]
}

/// The square `[-half, half]²` at z = 0, in `cells²` pairs of triangles.
pub fn flat_mesh(half: f64, cells: u32) -> Shape {
    let (side, at) =
        (cells + 1, |index: u32| half * (2.0 * f64::from(index) / f64::from(cells) - 1.0));
    let vertices = (0..side * side).map(|k| Vector::new(at(k % side), at(k / side), 0.0)).collect();
    let corners = (0..cells * cells).map(|cell| cell / cells * side + cell % cells);
    let triangles = corners.flat_map(|k| [[k, k + 1, k + side + 1], [k, k + side + 1, k + side]]);
    Shape::mesh(vertices, triangles.collect())
}

/// The closed surface of a cuboid around the origin.
pub fn box_mesh(size: Vector) -> Shape {
    let corner =
        |bits: u32| Vector::from_fn(|axis, _| (f64::from(bits >> axis & 1) - 0.5) * size[axis]);
    let faces =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Shape::mesh((0..8).map(corner).collect(), triangles)
}

/// The mass and the inertia that a step's problem gives to a shape of density 1.
pub fn mass_and_inertia(shape: Shape) -> (f64, Matrix3<f64>) {
    let mut scene = exact(0.01);
    scene.material.density = 1.0;
    scene.add(Body::new(shape));
    let posed = run(scene, 0).problem().unwrap();
    let Form::Rigid(rigid) = posed.problem.form() else { panic!("a step's problem is rigid") };
    (rigid.bodies()[0].mass, rigid.bodies()[0].inertia)
}
