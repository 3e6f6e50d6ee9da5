use signorini_problem::{
    Iteration, Law, OptionError, Options, Problem, Registry, Solver, Unsupported,
};

use crate::one_contact;

/// Declines every problem with the values it was given.
struct Echo(String);

impl Solver for Echo {
    fn prepare<'p>(&self, _: &'p Problem, _: Law) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        Err(Unsupported::new(&self.0))
    }
}

fn echo(options: &mut Options) -> Result<Echo, OptionError> {
    let omega = options.number("omega", 1.0, 0.0..2.0, "a step")?;
    let sweeps = options.count("sweeps", 3, 1.., "a count")?;
    let safe = options.flag("safe", true, "a switch")?;
    let order = options.choice("order", &[("natural", 'n'), ("colored", 'c')], "an order")?;
    Ok(Echo(format!("{omega} {sweeps} {safe} {order}")))
}

/// The values that the specification gives, or why it is refused.
fn read(spec: &str) -> String {
    match Registry::default().with("echo", "", echo).build(spec) {
        Ok(solver) => {
            solver.prepare(&one_contact(1.0, [0.0; 3]), Law::CONVEX).err().unwrap().to_string()
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn values_replace_defaults() {
    assert_eq!(read("echo"), "1 3 true n");
    assert_eq!(read("echo:order=colored, omega = 0.5,safe=false,sweeps=1e2"), "0.5 100 false c");
}

#[test]
fn a_refusal_names_the_fault_and_the_remedy() {
    let refusals = [
        ("ecko", "did you mean echo?"),
        ("simplex", "choose from echo"),
        ("echo:omgea=1", "did you mean omega?"),
        ("echo:omega", "key=value"),
        ("echo:omega=1,omega=1", "omega is given twice"),
        ("echo:omega=2", "≥ 0 and < 2"),
        ("echo:omega=NaN", "must be a number"),
        ("echo:sweeps=1.5", "a whole number ≥ 1"),
        ("echo:safe=maybe", "true, false"),
        ("echo:order=random", "natural, colored"),
    ];
    for (spec, expected) in refusals {
        assert!(read(spec).contains(expected), "{spec} gave {}", read(spec));
    }
}

#[test]
fn a_listing_has_what_the_solver_reads() {
    let parameters = Registry::default().with("echo", "", echo).entries()[0].parameters();
    let listed: Vec<_> =
        parameters.iter().map(|p| format!("{}={}", p.key, p.default.as_ref().unwrap())).collect();
    assert_eq!(listed, ["omega=1", "sweeps=3", "safe=true", "order=natural"]);
}

#[test]
fn a_later_solver_replaces_one_of_the_same_name() {
    let registry = Registry::default().with("echo", "old", echo).with("echo", "new", echo);
    let summaries: Vec<_> = registry.entries().iter().map(|entry| entry.summary()).collect();
    assert_eq!(summaries, ["new"]);
}
