//! The problem itself.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra_sparse::CsrMatrix;

use crate::error::{InvalidProblem, require, require_finite, require_finite_entries};
use crate::form::{self, Factored, Form, Rigid};
use crate::{Cone, Law};

/// `u = Nγ + d` and a list of cones: immutable, and validated once.
///
/// It keeps no cache, so no solver profits from the work of another.
#[derive(Clone, Debug)]
pub struct Problem {
    name: Option<String>,
    law: Law,
    cones: Vec<Cone>,
    form: Form,
    free_velocity: Vec<f64>,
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
        Self::new(cones, Form::Assembled(matrix), rows, free_velocity)
    }

    /// A problem given by a mass matrix and a Jacobian.
    pub fn factored(cones: Vec<Cone>, factored: Factored) -> Result<Self, InvalidProblem> {
        let free_velocity = factored.free_velocity();
        Self::new(cones, Form::Factored(factored), free_velocity.len(), free_velocity)
    }

    /// A problem of rigid bodies. `cones` has a [`Cone::Friction`] for each contact, followed by
    /// unilateral and bilateral cones that cover the scalar rows.
    pub fn rigid(
        cones: Vec<Cone>,
        rigid: Rigid,
        free_velocity: Vec<f64>,
    ) -> Result<Self, InvalidProblem> {
        let contacts = rigid.contacts().len();
        for (index, cone) in cones.iter().enumerate() {
            if index < contacts {
                let fits = matches!(cone, Cone::Friction { .. });
                require!(fits, "cone {index} belongs to a contact, so it must be 3-row friction");
            } else {
                require!(cone.mu().is_none(), "cone {index} has friction but no contact");
            }
        }
        let rows = 3 * contacts + rigid.rows().len();
        Self::new(cones, Form::Rigid(rigid), rows, free_velocity)
    }

    fn new(cones: Vec<Cone>, form: Form, rows: usize, d: Vec<f64>) -> Result<Self, InvalidProblem> {
        cones.iter().enumerate().try_for_each(|(index, cone)| cone.validate(index))?;
        let needed: usize = cones.iter().map(|cone| cone.rows()).sum();
        require!(d.len() == needed, "d has {} entries but the cones have {needed} rows", d.len());
        require!(rows == needed, "N has {rows} rows but the cones have {needed}");
        require_finite("d", &d)?;
        Ok(Self { name: None, law: Law::CONVEX, cones, form, free_velocity: d })
    }

    /// Names the problem.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the law under which the problem is solved unless another is asked for.
    pub fn with_law(self, law: Law) -> Self {
        Self { law, ..self }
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
    pub fn cones(&self) -> &[Cone] {
        &self.cones
    }

    /// Each cone with its rows.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = (Cone, Range<usize>)> {
        self.cones.iter().scan(0, |end, &cone| {
            *end += cone.rows();
            Some((cone, *end - cone.rows()..*end))
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.free_velocity.len()
    }

    /// How N is held.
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
        match &self.form {
            Form::Assembled(matrix) => form::multiply(matrix, impulses, out),
            Form::Factored(factored) => factored.multiply(impulses, out),
            Form::Rigid(rigid) => rigid.row_velocities(&rigid.twists(impulses), out),
        }
    }

    /// `N·impulses + d`.
    pub fn velocities(&self, impulses: &[f64]) -> Vec<f64> {
        let mut velocities = vec![0.0; self.rows()];
        self.multiply(impulses, &mut velocities);
        velocities.iter_mut().zip(&self.free_velocity).for_each(|(u, d)| *u += d);
        velocities
    }

    /// N's diagonal.
    pub fn diagonal(&self) -> Vec<f64> {
        match &self.form {
            Form::Assembled(matrix) => {
                (0..self.rows()).map(|row| matrix.index_entry(row, row).into_value()).collect()
            }
            Form::Factored(factored) => factored.diagonal(),
            Form::Rigid(rigid) => rigid.diagonal(),
        }
    }

    /// For each cone, the mean of N's diagonal over its rows: the `g_i` of the residual. Where that
    /// is not positive, the mean of the positive ones stands in, or 1.
    pub fn cone_scales(&self) -> Vec<f64> {
        let diagonal = self.diagonal();
        let mean =
            |rows: Range<usize>| diagonal[rows.clone()].iter().sum::<f64>() / rows.len() as f64;
        let mut scales: Vec<f64> = self.blocks().map(|(_, rows)| mean(rows)).collect();
        let positive = scales.iter().filter(|&&scale| scale > 0.0);
        let (sum, count) = positive.fold((0.0, 0.0), |(sum, count), g| (sum + g, count + 1.0));
        let stand_in = if count > 0.0 { sum / count } else { 1.0 };
        scales.iter_mut().filter(|scale| **scale <= 0.0).for_each(|scale| *scale = stand_in);
        scales
    }

    /// N as a sparse matrix, formed now unless the problem holds it.
    pub fn assemble(&self) -> Cow<'_, CsrMatrix<f64>> {
        match (&self.form, self.as_factored()) {
            (Form::Assembled(matrix), _) => Cow::Borrowed(matrix),
            (_, factored) => Cow::Owned(factored.expect("the other forms have factors").assemble()),
        }
    }

    /// Sparse M and D, formed now for rigid bodies; `None` if only N is known.
    pub fn as_factored(&self) -> Option<Cow<'_, Factored>> {
        match &self.form {
            Form::Assembled(_) => None,
            Form::Factored(factored) => Some(Cow::Borrowed(factored)),
            Form::Rigid(rigid) => rigid.to_factored(&self.free_velocity).ok().map(Cow::Owned),
        }
    }

    /// The wall time that construction spent factoring M. Every solve adds it to its set-up time,
    /// so whoever times the reading of a file subtracts it.
    #[doc(hidden)]
    pub fn factor_seconds(&self) -> f64 {
        if let Form::Factored(factored) = &self.form { factored.factor_seconds } else { 0.0 }
    }
}
