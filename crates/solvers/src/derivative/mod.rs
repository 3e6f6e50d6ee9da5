//! Derivatives of a solution with respect to d, the friction coefficients and N.
//!
//! In scaled variables a solution obeys `γ = P(γ − u)`, where `P` is the projection under a convex law and
//! Alart and Curnier's map under Coulomb's. With `S = ∂P` on each cone, its change obeys
//!
//! ```text
//! (I − S + S·N)·Δγ = ∂P/∂μ·Δμ − S·(Δd + ΔN·γ)
//! ```
//!
//! That is one solve with Newton's matrix, or in reverse with its transpose. [`pieces`] finds S and `∂P/∂μ`,
//! and [`newton`] solves, also where the matrix is singular.

mod newton;
mod pieces;

use nalgebra_sparse::CsrMatrix;
use signorini_problem::{CONTACT_ROWS, Judge, Law, Problem, Projector, Unsupported};

use self::newton::Newton;
use self::pieces::{Lever, Pieces};
use crate::arithmetic::{dot, plus};
use crate::operator::{Purpose, System, width};

/// A number for each friction coefficient of a cone, in the order that it states them: `mu`, `mu_rolling` and
/// `mu_spinning`, or an elliptic cone's list.
type PerCoefficient = [f64; CONTACT_ROWS - 1];

/// A change of a problem. What is left out does not change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Change<'a> {
    /// Δd.
    pub free_velocity: Option<&'a [f64]>,
    /// For each cone, the change of its [`mu`](signorini_problem::Cone::mu), if it has one.
    pub mu: Option<&'a [f64]>,
    /// For each cone, the changes of all its coefficients in the order that it states them. They add to `mu`.
    pub coefficients: Option<&'a [PerCoefficient]>,
    /// ΔN, whatever the problem's form.
    pub matrix: Option<&'a CsrMatrix<f64>>,
}

/// The gradient of `weights·γ`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// With respect to d.
    pub free_velocity: Vec<f64>,
    /// With respect to each cone's coefficients in the order that it states them, and zero beyond those.
    pub coefficients: Vec<PerCoefficient>,
    impulses: Vec<f64>,
}

impl Gradient {
    /// With respect to each cone's [`mu`](signorini_problem::Cone::mu); zero if it has none.
    pub fn mu(&self) -> Vec<f64> {
        self.coefficients.iter().map(|all| all[0]).collect()
    }

    /// With respect to one entry of N. All of them make the outer product of d's gradient and γ.
    pub fn matrix(&self, row: usize, column: usize) -> f64 {
        self.free_velocity[row] * self.impulses[column]
    }
}

/// The derivative of the impulses at a solution. Making it takes one factorisation, and each use a few solves.
///
/// With [redundant](Self::is_redundant) contacts, or [borderline](Self::borderline) ones, the impulses have no
/// derivative in the strict sense. Those methods say what stands in for it.
pub struct Derivative<'p> {
    problem: &'p Problem,
    impulses: Vec<f64>,
    borderline: Vec<usize>,
    is_redundant: bool,
    inner: Box<dyn Linear + 'p>,
}

impl<'p> Derivative<'p> {
    /// The residual up to which impulses count as a solution, unless another is given.
    pub const TOLERANCE: f64 = 1e-4;

    /// Fails unless `impulses` solve the problem under its own law, to [`TOLERANCE`](Self::TOLERANCE).
    pub fn new(problem: &'p Problem, impulses: &[f64]) -> Result<Self, Unsupported> {
        Self::under(problem, problem.law(), impulses, Self::TOLERANCE)
    }

    /// The same under another law, or with another tolerance.
    pub fn under(
        problem: &'p Problem,
        law: Law,
        impulses: &[f64],
        tolerance: f64,
    ) -> Result<Self, Unsupported> {
        require_sound("impulses", impulses, problem.rows(), "rows")?;
        let judge = Judge::new(problem, law);
        match judge.residual(impulses) {
            residual if residual <= tolerance && residual.is_finite() => {}
            residual => {
                return Err(Unsupported::new(format!(
                    "a derivative is taken at a solution, but under the law {law} these impulses \
                     have the residual {residual:.1e}, over the tolerance of {tolerance:e}"
                )));
            }
        }
        match width(problem, &Projector::new(law)) {
            ..=3 => Self::padded::<3>(problem, law, impulses, judge.scale()),
            _ => Self::padded::<CONTACT_ROWS>(problem, law, impulses, judge.scale()),
        }
    }

    fn padded<const B: usize>(
        problem: &'p Problem,
        law: Law,
        impulses: &[f64],
        unit: f64,
    ) -> Result<Self, Unsupported> {
        // An unsymmetric M has no transposed solve, so N is assembled.
        let purpose =
            if problem.form().is_symmetric() { Purpose::Products } else { Purpose::Entries };
        let mut system = System::<B>::whole(problem, law, purpose)?;
        let Pieces { slopes, levers, borderline } =
            Pieces::new(problem, &mut system, impulses, unit);
        let newton = Newton::new(system, slopes, impulses)?;
        let (impulses, is_redundant) = (impulses.to_vec(), newton.is_singular);
        Ok(Self {
            problem,
            impulses,
            borderline,
            is_redundant,
            inner: Box::new(Padded { newton, levers }),
        })
    }

    /// Whether the impulses could change while the problem does not, as under a table's four legs.
    ///
    /// The derivative is then the limit under a vanishing compliance, in proportion to the judge's G. Under a
    /// convex law that is the one of least `‖√G·Δγ‖`, and it gives the velocities' true derivative. Any part
    /// of a change that would make the impulses jump, such as shortening one leg, is left out.
    pub fn is_redundant(&self) -> bool {
        self.is_redundant
    }

    /// The cones that are about to change their state, as far as the solution's error lets one tell.
    ///
    /// Each is taken to hold: as closed and not open, as sticking and not slipping, as within its box and
    /// not at the bound. So the derivative is one-sided, and true for the changes that keep them so.
    pub fn borderline(&self) -> &[usize] {
        &self.borderline
    }

    /// Forward: the change of the impulses. That of the velocities is `N·Δγ + Δd + ΔN·γ`.
    pub fn jvp(&mut self, change: Change<'_>) -> Result<Vec<f64>, Unsupported> {
        let (rows, cones) = (self.problem.rows(), self.problem.cones().len());
        let mut free = change.free_velocity.map_or_else(|| vec![0.0; rows], <[_]>::to_vec);
        require_sound("the change of d", &free, rows, "rows")?;
        if let Some(matrix) = change.matrix {
            let is_finite = matrix.values().iter().all(|entry| entry.is_finite());
            if [matrix.nrows(), matrix.ncols()] != [rows; 2] || !is_finite {
                let wanted = format!("the change of N must be {rows} by {rows}, and finite");
                return Err(Unsupported::new(wanted));
            }
            matrix.triplet_iter().for_each(|(i, j, entry)| free[i] += entry * self.impulses[j]);
        }
        let none = || vec![PerCoefficient::default(); cones];
        let mut coefficients = change.coefficients.map_or_else(none, <[_]>::to_vec);
        let count = (CONTACT_ROWS - 1) * cones;
        require_sound(
            "the change of the coefficients",
            coefficients.as_flattened(),
            count,
            "places for them",
        )?;
        if let Some(mu) = change.mu {
            require_sound("the change of mu", mu, cones, "cones")?;
            coefficients.iter_mut().zip(mu).for_each(|(all, mu)| all[0] += mu);
        }
        Ok(self.inner.forward(&free, &coefficients))
    }

    /// In reverse: the gradient of `weights·γ`. It is the exact transpose of [`jvp`](Self::jvp).
    pub fn vjp(&mut self, weights: &[f64]) -> Result<Gradient, Unsupported> {
        require_sound("weights", weights, self.problem.rows(), "rows")?;
        let mut coefficients = vec![PerCoefficient::default(); self.problem.cones().len()];
        let free_velocity = self.inner.reverse(weights, &mut coefficients);
        Ok(Gradient { free_velocity, coefficients, impulses: self.impulses.clone() })
    }
}

/// Fails unless `values` has a finite entry for each of the problem's `count` rows or cones.
fn require_sound(name: &str, values: &[f64], count: usize, of: &str) -> Result<(), Unsupported> {
    let cause = match values.len() {
        found if found != count => format!("has {found} entries, but the problem has {count} {of}"),
        _ if values.iter().all(|value| value.is_finite()) => return Ok(()),
        _ => "must be finite".into(),
    };
    Err(Unsupported::new(format!("{name} {cause}")))
}

/// The linear map in the problem's own variables, for any width of node.
trait Linear: Send {
    fn forward(&mut self, free: &[f64], coefficients: &[PerCoefficient]) -> Vec<f64>;
    /// Returns the gradient for d, and writes that for the coefficients.
    fn reverse(&mut self, weights: &[f64], coefficients: &mut [PerCoefficient]) -> Vec<f64>;
}

struct Padded<'p, const B: usize> {
    newton: Newton<'p, B>,
    levers: Vec<Lever<B>>,
}

impl<const B: usize> Padded<'_, B> {
    /// A vector of the problem, divided by `√G`. That scales velocities, and weights of impulses.
    fn take(&self, all: &[f64]) -> Vec<[f64; B]> {
        self.newton.system.nodes.iter().map(|node| node.take(all, |x, root| x / root)).collect()
    }

    /// The transpose of that, which takes impulses back.
    fn give(&self, scaled: &[[f64; B]], rows: usize) -> Vec<f64> {
        let mut all = vec![0.0; rows];
        self.newton.system.write(scaled, &mut all);
        all
    }
}

impl<const B: usize> Linear for Padded<'_, B> {
    fn forward(&mut self, free: &[f64], coefficients: &[PerCoefficient]) -> Vec<f64> {
        let mut side = self.take(free);
        self.newton.multiply_slopes(&mut side, -1.0, false);
        for Lever { node, cone, coefficient, effect } in &self.levers {
            side[*node] = plus(&side[*node], coefficients[*cone][*coefficient], effect);
        }
        let change = self.newton.solve(side, false);
        self.give(&change, free.len())
    }

    fn reverse(&mut self, weights: &[f64], coefficients: &mut [PerCoefficient]) -> Vec<f64> {
        let mut adjoint = self.newton.solve(self.take(weights), true);
        for Lever { node, cone, coefficient, effect } in &self.levers {
            coefficients[*cone][*coefficient] = dot(&adjoint[*node], effect);
        }
        self.newton.multiply_slopes(&mut adjoint, -1.0, true);
        self.give(&adjoint, weights.len())
    }
}
