//! The cost of each kernel, per contact, on dense packings.
//!
//! Run with `cargo bench -p signorini-experiments --features bench --bench kernels`.
//! `RAYON_NUM_THREADS` sets the threads.
#![allow(missing_docs, reason = "criterion generates public functions")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use signorini::multibody::{Simulation, catalogue};
use signorini::{Budget, Judge, Law, Options, Settings, solvers};

/// What a sweep reads for a contact between spheres.
const SWEEP_BYTES: usize = 96;

fn packing(criterion: &mut Criterion, name: &str, keys: &[&str]) {
    let scene = catalogue::build("packing", Options::parse(keys).unwrap()).unwrap();
    let (registry, settings) = (solvers::registry(), Settings::fixed_iterations(40));
    let colored = registry.build("pgs:order=colored").unwrap();
    let mut simulation = Simulation::new(scene).unwrap();
    simulation.step(&*colored, Law::CONVEX, settings).unwrap();
    let posed = simulation.problem().unwrap();
    let (problem, guess) = (&posed.problem, &posed.warm_start);
    let contacts = problem.cones().len();

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(contacts as u64));
    for spec in ["pgs", "pgs:order=colored", "pgs:order=colored,momentum=true", "pgj", "apgd"] {
        let solver = registry.build(spec).unwrap();
        let mut iteration = solver.prepare(problem, Law::CONVEX).unwrap();
        iteration.start(problem.free_velocity(), guess);
        group.bench_function(spec, |bench| bench.iter(|| iteration.advance(Budget::new(1))));
    }
    // The floor under a sweep's time: merely reading as many bytes.
    let stream = vec![1u64; contacts * SWEEP_BYTES / size_of::<u64>()];
    group.bench_function("read", |bench| {
        bench.iter(|| black_box(&stream).iter().fold(0, |all, word| all ^ word));
    });
    group.bench_function("set-up", |bench| {
        bench.iter(|| {
            colored.prepare(problem, Law::CONVEX).unwrap().start(problem.free_velocity(), guess);
        });
    });
    group.bench_function("product", |bench| bench.iter(|| problem.velocities(guess)));
    group.bench_function("judge", |bench| {
        bench.iter(|| Judge::new(problem, Law::CONVEX).residual(guess));
    });
    group.bench_function("step", |bench| {
        bench.iter(|| simulation.step(&*colored, Law::CONVEX, settings).unwrap());
    });
}

fn kernels(criterion: &mut Criterion) {
    packing(criterion, "10000 spheres", &["spheres=10000"]);
    packing(criterion, "100000 spheres", &["spheres=100000"]);
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = kernels
}
criterion_main!(benches);
