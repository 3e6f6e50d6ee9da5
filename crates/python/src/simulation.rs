//! A scene in motion.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use signorini::cli::embedded::Overrides;
use signorini::formats::FormatError;
use signorini::formats::io::{Outputs, checksum};
use signorini::multibody::{
    self, BodyState, Concerns, ContactForce, JointState, StepError, StepReport, Vector, catalogue,
};
use signorini::{Law, Options, Settings};

use crate::arrays::{column, rows, words};
use crate::problem::Problem;
use crate::solve::{Chosen, overrides};
use crate::{NotApplicable, dict, refusal, threads};

type Dict<'py> = Bound<'py, PyDict>;

/// About three contacts of three rows.
const ROWS_PER_BODY: usize = 9;

/// The state behind the Python half's `Simulation`.
#[pyclass(subclass, module = "signorini._native")]
pub(crate) struct Simulation {
    inner: multibody::Simulation,
    chosen: Chosen,
    overrides: Overrides,
    law: Law,
    settings: Settings,
    concerns: Concerns,
    /// The files that the scene was built from.
    inputs: Vec<PathBuf>,
    /// The checkpoints that this run has saved or was resumed from: real paths and checksums.
    checkpoints: HashMap<PathBuf, String>,
}

#[pymethods]
impl Simulation {
    /// `keys` are words `key=value`. With None, `scene` is the path of a checkpoint.
    #[new]
    fn new(
        scene: &str,
        keys: Option<Vec<String>>,
        solver: Option<&Bound<'_, PyAny>>,
        flags: &Dict<'_>,
    ) -> PyResult<Self> {
        let (py, overrides) = (flags.py(), overrides(flags)?);
        let chosen = solver.map(|solver| Chosen::new(solver, &overrides)).transpose()?;
        let (mut inputs, mut checkpoints) = (Vec::new(), HashMap::new());
        let start = || -> PyResult<_> {
            let Some(keys) = keys else {
                checkpoints.extend(identify(scene.as_ref()));
                return multibody::Simulation::resume(scene).map_err(refusal);
            };
            let options = || Options::parse(&keys).map_err(refusal);
            inputs = catalogue::inputs(scene, options()?).map_err(refusal)?;
            let mut scene = catalogue::load(scene, options()?).map_err(refusal)?;
            overrides.apply_to(&mut scene.solving).map_err(refusal)?;
            if let Some(chosen) = &chosen {
                scene.solving.solver.clone_from(&chosen.name);
            }
            multibody::Simulation::new(scene).map_err(refusal)
        };
        multibody::interrupt_when(threads::interrupted);
        let inner = threads::run(py, 1, start)??;
        let mut solving = inner.scene().solving.clone();
        let (law, settings) = overrides.apply_to(&mut solving).map_err(refusal)?;
        let chosen = chosen.map_or_else(|| Chosen::built_in(solving.solver), Ok)?;
        let concerns = Concerns::default();
        Ok(Self { inner, chosen, overrides, law, settings, concerns, inputs, checkpoints })
    }

    /// The steps taken so far.
    #[getter]
    fn steps(&self) -> u64 {
        self.inner.steps()
    }

    /// The simulated time, in seconds.
    #[getter]
    fn time(&self) -> f64 {
        self.inner.time()
    }

    /// Takes so many steps, and returns columns of `steps.csv` with a row for each.
    #[pyo3(signature = (count=1))]
    fn step<'py>(&mut self, py: Python<'py>, count: i64) -> PyResult<Dict<'py>> {
        if count < 0 {
            return Err(refusal(format!("count is {count}; it must be 0 or more")));
        }
        let threads =
            self.chosen.threads(&self.overrides, ROWS_PER_BODY * self.inner.bodies().len());
        let reports = threads::run(py, threads, || {
            let steps = (0..count).take_while(|_| !threads::interrupted());
            let step = |_| self.inner.step(self.chosen.solver.as_ref(), self.law, self.settings);
            steps.map(step).collect::<Result<Vec<_>, _>>()
        })?;
        let reports = reports.map_err(|error| self.explain(error))?;
        for warning in reports.iter().flat_map(|report| self.concerns.add(report)) {
            py.import("warnings")?.call_method1("warn", (warning,))?;
        }
        let counts = |of: fn(&StepReport) -> usize| {
            column(py, reports.iter().map(|report| of(report) as i64))
        };
        let reals = |of: fn(&StepReport) -> f64| column(py, reports.iter().map(of));
        Ok(dict!(py, {
            "step": counts(|step| step.step as usize)?,
            "time": reals(|step| step.time)?,
            "bodies": counts(|step| step.bodies)?,
            "contacts": counts(|step| step.contacts)?,
            "active_contacts": counts(|step| step.active_contacts)?,
            "bilateral_rows": counts(|step| step.bilateral_rows)?,
            "converged": counts(|step| usize::from(step.status == signorini::Status::Converged))?,
            "iterations": counts(|step| step.iterations as usize)?,
            "residual": reals(|step| step.residual)?,
            "max_penetration": reals(|step| step.max_penetration)?,
            "correction": reals(|step| step.correction)?,
            "retried": counts(|step| step.retried.into())?,
            "joint_drift": reals(|step| step.joint_drift)?,
            "kinetic_energy": reals(|step| step.kinetic_energy)?,
            "potential_energy": reals(|step| step.potential_energy)?,
            "solve_seconds": reals(|step| step.seconds.solve)?,
            "step_seconds": reals(|step| step.seconds.total())?,
        }))
    }

    /// The problem that the next step will solve.
    fn problem(&self, py: Python<'_>) -> PyResult<Problem> {
        let posed =
            threads::run(py, 1, || self.inner.problem())?.map_err(|error| self.explain(error))?;
        Ok(posed.problem.with_law(self.law).into())
    }

    /// The movable bodies that are present: their `index` in the scene, `position`, `orientation`
    /// (w, x, y, z), `velocity`, `angular_velocity`, `mass` and `radius`.
    fn bodies<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        let bodies = || self.inner.movable_bodies();
        let vectors = |of: fn(&BodyState) -> Vector| {
            rows(py, bodies().map(|body| <[f64; 3]>::from(of(body.1))))
        };
        let turns =
            bodies().map(|body| body.1.orientation).map(|turn| [turn.w, turn.i, turn.j, turn.k]);
        Ok(dict!(py, {
            "index": column(py, bodies().map(|body| body.0 as i64))?,
            "position": vectors(|body| body.position)?,
            "orientation": rows(py, turns)?,
            "velocity": vectors(|body| body.velocity)?,
            "angular_velocity": vectors(|body| body.angular_velocity)?,
            "mass": column(py, bodies().map(|body| self.inner.mass(body.0)))?,
            "radius": column(py, bodies().map(|body| self.inner.radius(body.0)))?,
        }))
    }

    /// The contacts of the last step: their two `bodies`, `point`, `normal`, `gap` and `state`, and
    /// the mean `force` and `moment` on the second body.
    fn contacts<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        let contacts = self.inner.contact_forces();
        let vectors = |of: fn(&ContactForce) -> Vector| {
            rows(py, contacts.iter().map(|contact| <[f64; 3]>::from(of(contact))))
        };
        Ok(dict!(py, {
            "bodies": rows(py, contacts.iter().map(|contact| contact.bodies.map(i64::from)))?,
            "point": vectors(|contact| contact.point)?,
            "normal": vectors(|contact| contact.normal)?,
            "gap": column(py, contacts.iter().map(|contact| contact.gap))?,
            "state": words(py, contacts.iter().map(|contact| contact.state))?,
            "force": vectors(|contact| contact.force)?,
            "moment": vectors(|contact| contact.moment)?,
        }))
    }

    /// The scene's joints: their `name`, `anchor`, `coordinate` and `rate`, and over the last step
    /// the actuator's `effort` and the whole `force` and `torque` on the second body.
    fn joints<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        let joints = self.inner.joints();
        let reals = |of: fn(&JointState) -> f64| column(py, joints.iter().map(of));
        let vectors = |of: fn(&JointState) -> Vector| {
            rows(py, joints.iter().map(|joint| <[f64; 3]>::from(of(joint))))
        };
        Ok(dict!(py, {
            "name": words(py, self.inner.scene().joints.iter().map(|joint| &joint.name))?,
            "anchor": vectors(|joint| joint.anchor)?,
            "coordinate": reals(|joint| joint.coordinate)?,
            "rate": reals(|joint| joint.rate)?,
            "effort": reals(|joint| joint.effort)?,
            "force": vectors(|joint| joint.force)?,
            "torque": vectors(|joint| joint.torque)?,
        }))
    }

    /// From now on the motor or drive of the joint with this name or index aims at `target`.
    fn set_target(&mut self, joint: &Bound<'_, PyAny>, target: f64) -> PyResult<()> {
        self.inner.set_target(self.joint_index(joint)?, target).map_err(refusal)
    }

    /// From now on the joint with this name or index applies this torque or force along its coordinate.
    fn set_effort(&mut self, joint: &Bound<'_, PyAny>, effort: f64) -> PyResult<()> {
        self.inner.set_effort(self.joint_index(joint)?, effort).map_err(refusal)
    }

    /// Writes a checkpoint. Without `force` it replaces only one that this run has saved or was
    /// resumed from, and that has not changed since.
    #[pyo3(signature = (path, *, force=false))]
    fn save(&mut self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        threads::run(py, 1, || self.write_checkpoint(&path, force))?.map_err(refusal)
    }
}

/// The real path and the checksum of a plain file.
fn identify(path: &Path) -> Option<(PathBuf, String)> {
    let real = path.canonicalize().ok().filter(|real| real.is_file())?;
    Some((real, checksum(path).ok()?))
}

impl Simulation {
    fn write_checkpoint(&mut self, path: &Path, force: bool) -> Result<(), FormatError> {
        let is_own = identify(path).is_some_and(|it| self.checkpoints.get(&it.0) == Some(&it.1));
        let outputs = Outputs::new("Simulation.save").with_inputs(&self.inputs);
        let outputs = outputs.with_force(force || is_own);
        // A script that is run again saves the same bytes, and loses nothing.
        let is_same = || {
            let mut bytes = Vec::new();
            let printed = self.inner.print_checkpoint(&mut bytes);
            printed.and_then(|()| std::fs::read(path)).is_ok_and(|old| old == bytes)
        };
        if outputs.check(path)? && !(force || is_own || is_same()) {
            let advice = "resume it, save elsewhere, or replace it with force=True";
            return Err(FormatError::new(path, format!("another run is saved here; {advice}")));
        }
        outputs.write(path, |out| self.inner.print_checkpoint(out))?;
        self.checkpoints.extend(identify(path));
        Ok(())
    }

    fn joint_index(&self, joint: &Bound<'_, PyAny>) -> PyResult<usize> {
        let named = || self.inner.scene().find_joint(&joint.extract::<String>().ok()?);
        let index = joint.extract().ok().or_else(named);
        index.ok_or_else(|| refusal(format!("there is no joint {joint:?} in the scene")))
    }

    fn explain(&self, error: StepError) -> PyErr {
        let StepError::Unsupported(reason) = error else {
            return PyRuntimeError::new_err(error.to_string());
        };
        let (name, step) = (&self.chosen.name, self.inner.steps() + 1);
        NotApplicable::new_err(format!("{name} does not apply at step {step}: {reason}"))
    }
}
