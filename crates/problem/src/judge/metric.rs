//! The diagonal metric G, in which the judge measures and the solvers work.

use crate::triples::LANES;
use crate::{Cone, Problem, Shape, parallel};

/// `√G`, with one entry for the three rows of each of the first, plain contacts.
#[derive(Clone, Debug)]
pub(crate) struct Roots {
    plain: usize,
    entries: Vec<f64>,
}

impl Roots {
    pub(crate) fn new(problem: &Problem) -> Self {
        let (metric, plain) = (problem.metric(), problem.plain_contacts());
        let root = |entry: usize| metric[entry + 2 * entry.min(plain)].sqrt();
        Self { plain, entries: parallel::map(metric.len() - 2 * plain, root) }
    }

    /// The entries from that of this `row` on.
    #[inline(always)]
    pub(super) fn onward(&self, row: usize) -> &[f64] {
        &self.entries[if row < 3 * self.plain { row / 3 } else { row - 2 * self.plain }..]
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize) -> f64 {
        self.onward(row)[0]
    }

    /// A lower bound on them all, which is zero only if one is tiny.
    pub(super) fn least(&self) -> f64 {
        const TINY: f64 = 1e-15;
        if parallel::all_of(&self.entries, |&root| root >= TINY) { TINY } else { 0.0 }
    }

    /// Those of the eight contacts from this `row` on.
    #[inline(always)]
    pub(super) fn of_contacts(&self, row: usize) -> [f64; LANES] {
        match self.onward(row).first_chunk().filter(|_| row + 3 * LANES <= 3 * self.plain) {
            Some(own) => *own,
            None => std::array::from_fn(|lane| self.at(row + 3 * lane)),
        }
    }
}

impl Problem {
    /// G, one entry per row. In the variables `√G·γ` and `u/√G`, N's diagonal is about 1 and every
    /// friction cone is round.
    ///
    /// It is the mean of N's diagonal over a cone's rows, except that rolling and spinning moments
    /// have other units, and so a mean of their own. On an elliptic cone `G_j = g/w_j`, with
    /// `w_j = (μ_j/μ_1)²` and g the mean of `w_j·N_jj`. Where a mean is not positive, the mean of
    /// the cones' positive ones stands in, or 1.
    pub fn metric(&self) -> Vec<f64> {
        let (mut metric, plain) = (self.diagonal(), self.plain_contacts());
        let level = |own: &mut [f64; 3]| *own = [(own[0] + own[1] + own[2]) / 3.0; 3];
        parallel::update(metric[..3 * plain].as_chunks_mut().0, |_, own| level(own));
        let mut rest = &mut metric[3 * plain..];
        for cone in (plain..self.cones().len()).map(|index| &self.cones()[index]) {
            let own = rest.split_off_mut(..cone.rows()).expect("an entry for each row");
            match (own.len(), own.as_mut_array()) {
                (_, Some(own)) if matches!(cone, Cone::Friction { .. }) => level(own),
                (1, _) => {}
                _ => average(*cone, own),
            }
        }
        if !parallel::all(metric.len(), |row| metric[row] > 0.0) {
            let means =
                self.blocks().map(|(_, rows)| metric[rows.start]).filter(|&mean| mean > 0.0);
            let (sum, count) =
                means.fold((0.0, 0.0), |(sum, count), mean| (sum + mean, count + 1.0));
            let stand_in = if count > 0.0 { sum / count } else { 1.0 };
            metric.iter_mut().filter(|entry| **entry <= 0.0).for_each(|entry| *entry = stand_in);
        }
        if self.cones().distinct().iter().any(|cone| matches!(cone, Cone::Elliptic { .. })) {
            self.blocks().for_each(|(cone, rows)| stretch(cone, &mut metric[rows]));
        }
        metric
    }

    /// `√G`, one entry per row: what [the judge](crate::Judge) multiplies each impulse by, and divides
    /// each velocity by.
    pub fn metric_roots(&self) -> Vec<f64> {
        let (mut roots, plain) = (self.metric(), self.plain_contacts());
        let (contacts, others) = roots.split_at_mut(3 * plain);
        parallel::update(contacts.as_chunks_mut().0, |_, own: &mut [f64; 3]| {
            *own = [own[0].sqrt(); 3]
        });
        parallel::update(others, |_, entry| *entry = entry.sqrt());
        roots
    }

    /// For each cone, the `g_i` of the residual: the mean of N's diagonal over its normal and
    /// tangents. Where that is not positive, the mean of the positive ones stands in, or 1.
    pub fn cone_scales(&self) -> Vec<f64> {
        let metric = self.metric();
        self.blocks().map(|(_, rows)| metric[rows.start]).collect()
    }
}

impl Cone {
    /// Replaces this cone's part of N's diagonal by its part of G. Without the other cones, 1
    /// stands in for a mean that is not positive.
    #[inline]
    pub fn to_metric(self, diagonal: &mut [f64]) {
        average(self, diagonal);
        diagonal.iter_mut().filter(|entry| **entry <= 0.0).for_each(|entry| *entry = 1.0);
        stretch(self, diagonal);
    }
}

/// Turns the means of an elliptic cone into the metric that makes it round.
#[inline]
fn stretch(cone: Cone, means: &mut [f64]) {
    if let Cone::Elliptic { mu } = cone {
        means[1..].iter_mut().zip(weights(&mu)).for_each(|(entry, weight)| *entry /= weight);
    }
}

fn weights(mu: &[f64]) -> impl Iterator<Item = f64> {
    mu.iter().map(|each| (each / mu[0]).powi(2))
}

/// Replaces a cone's part of N's diagonal by its means.
#[inline]
fn average(cone: Cone, diagonal: &mut [f64]) {
    let level = |part: &mut [f64]| part.fill(part.iter().sum::<f64>() / part.len() as f64);
    if let Cone::Elliptic { mu } = cone {
        diagonal[1..].iter_mut().zip(weights(&mu)).for_each(|(entry, weight)| *entry *= weight);
    }
    let mut end = diagonal.len();
    if let Shape::Round(round) = Shape::new(cone, false) {
        for (moments, _) in round.groups().skip(1) {
            end = end.min(moments.start);
            level(&mut diagonal[moments]);
        }
    }
    level(&mut diagonal[..end]);
}
