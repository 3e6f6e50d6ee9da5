//! The problem itself.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra_sparse::CsrMatrix;
use signorini_sparse::jacobian::Jacobian;

use crate::error::{InvalidProblem, require, require_finite, require_finite_entries};
use crate::form::{self, Factored, Form, Rigid, Weighted};
use crate::memory::{BYTES_PER_ENTRY, require_room};
use crate::scale::in_unit;
use crate::{Cone, Cones, Extension, Law, parallel};

/// `u = Nγ + d` and a list of cones: immutable, and validated once.
///
/// It keeps no cache, so no solver profits from the work of another.
#[derive(Clone, Debug)]
pub struct Problem {
    name: Option<String>,
    law: Law,
    cones: Cones,
    form: Form,
    /// Of the factored form.
    weighted: Option<Weighted>,
    free_velocity: Vec<f64>,
    compliance: Option<Vec<f64>>,
    guess: Option<Vec<f64>>,
    warnings: Vec<String>,
}

impl Problem {
    /// A problem given by N itself. N is taken as it is, symmetric or not.
    pub fn assembled(
        cones: Vec<Cone>,
        matrix: CsrMatrix<f64>,
        free_velocity: Vec<f64>,
    ) -> Result<Self, InvalidProblem> {
        let (rows, columns) = (matrix.nrows(), matrix.ncols());
        require!(rows == columns, "N is {rows} by {columns}, not square");
        require_finite_entries("N", matrix.triplet_iter())?;
        Self::new(Cones::from_iter(cones), Form::Assembled(matrix), rows, free_velocity)
    }

    /// A problem given by a mass matrix and a Jacobian.
    pub fn factored(cones: Vec<Cone>, factored: Factored) -> Result<Self, InvalidProblem> {
        let free_velocity = factored.free_velocity(factored.momentum(), factored.offset());
        let warning = factored.given_triangle.map(|side| {
            format!("only the {side} triangle of the mass matrix M is given; it has been completed")
        });
        let (cones, rows) = (Cones::from_iter(cones), free_velocity.len());
        let problem = Self::new(cones, Form::Factored(factored), rows, free_velocity);
        Ok(problem?.with_warnings(warning))
    }

    /// A problem of rigid bodies. `cones` has a [`Cone::Friction`] or a [`Cone::Rolling`] for each
    /// contact, followed by unilateral, bilateral and box cones that cover the scalar rows.
    pub fn rigid(
        cones: Vec<Cone>,
        rigid: Rigid,
        free_velocity: Vec<f64>,
    ) -> Result<Self, InvalidProblem> {
        Self::of_rigid(Cones::from_iter(cones), rigid, free_velocity)
    }

    /// [`rigid`](Self::rigid), for cones that are in a table already.
    pub fn of_rigid(
        cones: Cones,
        rigid: Rigid,
        free_velocity: Vec<f64>,
    ) -> Result<Self, InvalidProblem> {
        let contacts = rigid.contacts().len();
        let is_contact = |cone: &Cone| matches!(cone, Cone::Friction { .. } | Cone::Rolling { .. });
        let are_sound = cones.len() == contacts && cones.distinct().iter().all(is_contact);
        parallel::check(if are_sound { 0 } else { cones.len() }, |index| {
            if index < contacts {
                require!(
                    is_contact(&cones[index]),
                    "cone {index} belongs to a contact, so it must be 3-row friction, or rolling \
                     in space"
                );
            } else {
                require!(cones[index].mu().is_none(), "cone {index} has friction but no contact");
            }
            Ok(())
        })?;
        let rigid = rigid.with_cones(&cones);
        let rows = rigid.start_of(contacts) + rigid.rows().len();
        Self::new(cones, Form::Rigid(rigid), rows, free_velocity)
    }

    fn new(cones: Cones, form: Form, rows: usize, d: Vec<f64>) -> Result<Self, InvalidProblem> {
        if cones.distinct().iter().any(|cone| cone.validate(0).is_err()) {
            cones.iter().enumerate().try_for_each(|(index, cone)| cone.validate(index))?;
        }
        let needed: usize = parallel::pieces(cones.len(), |it| cones.rows_in(it)).into_iter().sum();
        require!(d.len() == needed, "d has {} entries but the cones have {needed} rows", d.len());
        require!(rows == needed, "N has {rows} rows but the cones have {needed}");
        require_finite("d", &d)?;
        let (name, law, compliance, warnings) = (None, Law::CONVEX, None, Vec::new());
        let weighted = match &form {
            Form::Factored(factored) => Some(Weighted::new(factored, &cones)),
            _ => None,
        };
        let (free_velocity, guess) = (d, None);
        Ok(Self { name, law, cones, form, weighted, free_velocity, compliance, guess, warnings })
    }

    /// Adds one number for each row, zero or more, to N's diagonal, in place of any added before.
    /// Zeros alone count as no compliance.
    pub fn with_compliance(self, compliance: Vec<f64>) -> Result<Self, InvalidProblem> {
        let (count, rows) = (compliance.len(), self.rows());
        require!(count == rows, "compliance has {count} entries but the cones have {rows} rows");
        for (row, value) in compliance.iter().enumerate() {
            let sound = value.is_finite() && *value >= 0.0;
            require!(sound, "row {row}: compliance is {value}; it must be finite and ≥ 0");
        }
        let any = compliance.iter().any(|&value| value > 0.0);
        Ok(Self { compliance: any.then_some(compliance), ..self })
    }

    /// Gives it a [`guess`](Self::guess): one impulse for each row.
    pub fn with_guess(self, guess: Vec<f64>) -> Result<Self, InvalidProblem> {
        let (count, rows) = (guess.len(), self.rows());
        require!(count == rows, "guess has {count} entries but the cones have {rows} rows");
        require_finite("guess", &guess)?;
        Ok(Self { guess: Some(guess), ..self })
    }

    /// Takes its [`guess`](Self::guess) away.
    pub fn without_guess(self) -> Self {
        Self { guess: None, ..self }
    }

    /// The warm start that the problem's producer would have used. No solve uses it unless asked.
    pub fn guess(&self) -> Option<&[f64]> {
        self.guess.as_deref()
    }

    /// Names the problem.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the law under which the problem is solved unless another is asked for.
    pub fn with_law(self, law: Law) -> Self {
        Self { law, ..self }
    }

    /// Adds to its [`warnings`](Self::warnings).
    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// What a user should know about how the given data was understood, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The problem's own law; convex unless set.
    pub fn law(&self) -> Law {
        self.law
    }

    /// The cones, in row order.
    pub fn cones(&self) -> &Cones {
        &self.cones
    }

    /// Each cone with its rows.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = (Cone, Range<usize>)> {
        self.blocks_after(0)
    }

    /// How many of the first cones are known to be [`Cone::Friction`] without a look at each.
    #[inline]
    pub(crate) fn plain_contacts(&self) -> usize {
        let Form::Rigid(rigid) = &self.form else {
            let is_plain = |cone: &Cone| matches!(cone, Cone::Friction { .. });
            return if self.cones.distinct().iter().all(is_plain) { self.cones.len() } else { 0 };
        };
        let count = rigid.contacts().len();
        if rigid.start_of(count) == 3 * count { count } else { 0 }
    }

    /// The blocks that follow so many [plain contacts](Self::plain_contacts).
    #[inline]
    pub(crate) fn blocks_after(&self, plain: usize) -> impl Iterator<Item = (Cone, Range<usize>)> {
        (plain..self.cones.len()).scan(3 * plain, |end, index| {
            let cone = self.cones[index];
            *end += cone.rows();
            Some((cone, *end - cone.rows()..*end))
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.free_velocity.len()
    }

    /// What is added to the diagonal of the [`form`](Self::form)'s N, if anything. The product,
    /// the diagonal and the assembled matrix include it.
    pub fn compliance(&self) -> Option<&[f64]> {
        self.compliance.as_deref()
    }

    /// What a solver must [support](crate::Solver::supports) to be handed this problem, in order.
    pub fn extensions(&self) -> Vec<Extension> {
        let mut found = Vec::from_iter(self.compliance().map(|_| Extension::Compliance));
        for extension in self.cones.distinct().iter().filter_map(|cone| cone.extension()) {
            if !found.contains(&extension) {
                found.push(extension);
            }
        }
        found.sort_unstable();
        found
    }

    /// How N is held, without the compliance.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// d: the velocities under zero impulses.
    pub fn free_velocity(&self) -> &[f64] {
        &self.free_velocity
    }

    /// `out = N·impulses`. Both slices have [`rows`](Self::rows) entries.
    pub fn multiply(&self, impulses: &[f64], out: &mut [f64]) {
        assert!(impulses.len() == self.rows() && out.len() == self.rows(), "one entry per row");
        match (&self.form, &self.weighted) {
            (Form::Assembled(matrix), _) => form::multiply(matrix, impulses, out),
            (Form::Factored(factored), Some(weighted)) if factored.roots().is_some() => {
                weighted.multiply(impulses, out)
            }
            (Form::Factored(factored), _) => factored.multiply(impulses, out),
            (Form::Rigid(rigid), _) => rigid.row_velocities(&rigid.twists(impulses), out),
        }
        let terms = self.compliance.iter().flatten().zip(impulses);
        out.iter_mut().zip(terms).for_each(|(out, (compliance, x))| *out += compliance * x);
    }

    /// `N·impulses + d`.
    pub fn velocities(&self, impulses: &[f64]) -> Vec<f64> {
        let mut velocities = vec![0.0; self.rows()];
        self.multiply(impulses, &mut velocities);
        parallel::update(&mut velocities, |row, u| *u += self.free_velocity[row]);
        velocities
    }

    /// N's diagonal.
    pub fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = match &self.form {
            Form::Assembled(matrix) => form::diagonal(matrix).collect(),
            Form::Factored(_) => self.factored_diagonal().to_vec(),
            Form::Rigid(rigid) => rigid.diagonal(),
        };
        diagonal.iter_mut().zip(self.compliance.iter().flatten()).for_each(|(sum, x)| *sum += x);
        diagonal
    }

    /// That of the factored form, without the compliance. It is empty for any other.
    pub(crate) fn factored_diagonal(&self) -> &[f64] {
        self.weighted.as_ref().map_or(&[], |weighted| &weighted.diagonal)
    }

    /// For this project's solvers: the `Dᵀ` of the factored form, times `L⁻¹` if M has [roots](Factored::roots).
    /// It has a term for each cone, and for each row of a bilateral one.
    pub fn weighted_jacobian(&self) -> Option<&Jacobian> {
        self.weighted.as_ref().map(|weighted| &weighted.jacobian)
    }

    /// N as a sparse matrix, formed now unless the problem holds it.
    ///
    /// # Panics
    ///
    /// Where [`try_assemble`](Self::try_assemble) fails.
    pub fn assemble(&self) -> Cow<'_, CsrMatrix<f64>> {
        self.try_assemble().unwrap_or_else(|cause| panic!("{cause}"))
    }

    /// N as a sparse matrix, or an error if it does not fit in memory. A body with k contacts gives
    /// it 9k² entries.
    pub fn try_assemble(&self) -> Result<Cow<'_, CsrMatrix<f64>>, InvalidProblem> {
        let matrix = self.stiff_matrix()?;
        let Some(compliance) = self.compliance() else { return Ok(matrix) };
        require_room("N with its compliance", BYTES_PER_ENTRY * matrix.nnz() as f64)?;
        let mut diagonal = CsrMatrix::identity(self.rows());
        diagonal.values_mut().copy_from_slice(compliance);
        Ok(Cow::Owned(matrix.as_ref() + &diagonal))
    }

    /// The same problem in the assembled form, if that fits. Any compliance stays beside N.
    pub fn to_assembled(&self) -> Result<Cow<'_, Self>, InvalidProblem> {
        let Cow::Owned(matrix) = self.stiff_matrix()? else { return Ok(Cow::Borrowed(self)) };
        require_finite_entries("N", matrix.triplet_iter())?;
        Ok(Cow::Owned(Self { form: Form::Assembled(matrix), weighted: None, ..self.clone() }))
    }

    /// N without the compliance, or an error if it does not fit in memory.
    pub fn stiff_matrix(&self) -> Result<Cow<'_, CsrMatrix<f64>>, InvalidProblem> {
        Ok(match &self.form {
            Form::Assembled(matrix) => Cow::Borrowed(matrix),
            Form::Factored(factored) => Cow::Owned(factored.assemble()?),
            Form::Rigid(rigid) => Cow::Owned(rigid.to_factored(&self.free_velocity)?.assemble()?),
        })
    }

    /// The problem whose impulses and velocities are this one's in multiples of `unit`.
    pub(crate) fn in_unit(&self, unit: f64) -> Self {
        let free_velocity = in_unit(&self.free_velocity, unit);
        let mut copy = Self { free_velocity, guess: None, ..self.clone() };
        for cone in copy.cones.distinct_mut() {
            if let Cone::Box { lower, upper } = cone {
                (*lower, *upper) = (*lower / unit, *upper / unit);
            }
        }
        if let Form::Factored(factored) = &mut copy.form {
            factored.change_unit(unit);
        }
        copy
    }

    /// Sparse M and D, formed now for rigid bodies; `None` if only N is known. They leave out the
    /// compliance.
    pub fn as_factored(&self) -> Option<Cow<'_, Factored>> {
        match &self.form {
            Form::Assembled(_) => None,
            Form::Factored(factored) => Some(Cow::Borrowed(factored)),
            Form::Rigid(rigid) => rigid.to_factored(&self.free_velocity).ok().map(Cow::Owned),
        }
    }

    /// The wall time that construction spent factoring M and weighting D. Every solve adds it to its set-up
    /// time, so whoever times the reading of a file subtracts it.
    pub fn factor_seconds(&self) -> f64 {
        match (&self.form, &self.weighted) {
            (Form::Factored(factored), Some(weighted)) => {
                factored.factor_seconds + weighted.seconds
            }
            _ => 0.0,
        }
    }
}
