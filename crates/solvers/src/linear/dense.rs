//! Dense Cholesky factors of the bodies' matrix, for an island that is small or narrow.

use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::envelope::Envelope;
use signorini_sparse::product::{SPARE, Square};

use super::assembly::Factors;
use crate::costs;
use crate::operator::Links;

/// Up to so many bodies, any order is as good as their own.
const FEW_BODIES: usize = 4;

pub(super) struct Dense {
    envelope: Envelope,
    /// Where each body's freedoms start in the envelope, and a vector in that order. Both are empty if the
    /// bodies keep their own.
    starts: Vec<usize>,
    side: Vec<f64>,
}

impl Dense {
    pub(super) fn new(links: &Links<'_>) -> Self {
        let (count, size) = (links.bodies.len() as u32 - 1, links.freedoms());
        if count as usize <= FEW_BODIES {
            let envelope = Envelope::new(size, (0..count).rev().map(|body| (links.body(body), 0)));
            return Self { envelope, starts: Vec::new(), side: Vec::new() };
        }
        // The last body of one search is at an end of the island, from which the levels are narrow.
        let by_body = links.by_body();
        let search = |first: u32| {
            // Each body with the one from which it was found, which is its first neighbour.
            let (mut found, mut is_found) =
                (Vec::with_capacity(count as usize), vec![false; count as usize]);
            let mut is_seen = vec![false; links.nodes()];
            found.push((first, first));
            is_found[first as usize] = true;
            for next in 0..count as usize {
                let Some(&(body, _)) = found.get(next) else { break };
                for &node in by_body.of(body as usize) {
                    if !std::mem::replace(&mut is_seen[node as usize], true) {
                        let others = links.of(node as usize).iter().map(|link| link.body);
                        let new = others
                            .filter(|&it| !std::mem::replace(&mut is_found[it as usize], true));
                        found.extend(new.map(|other| (other, body)));
                    }
                }
            }
            found.extend(
                (0..count).filter(|&body| !is_found[body as usize]).map(|body| (body, body)),
            );
            found
        };
        let order = search(search(0)[count as usize - 1].0);
        let (mut starts, mut end) = (vec![0; count as usize], 0);
        for &(body, _) in &order {
            (starts[body as usize], end) = (end, end + links.body(body).len());
        }
        let rows = order.iter().rev().map(|&(body, parent)| {
            let start = starts[body as usize];
            (start..start + links.body(body).len(), starts[parent as usize])
        });
        Self { envelope: Envelope::new(size, rows), starts, side: vec![0.0; size + SPARE] }
    }
}

impl Factors for Dense {
    fn entries(&self) -> usize {
        self.envelope.entries()
    }

    fn factor_work(&self) -> f64 {
        costs::DENSE_FACTORS.of([self.envelope.multiplications(), self.entries() as f64])
    }

    fn reset(&mut self, _: &Links<'_>) -> Result<(), FactorError> {
        self.envelope.reset();
        Ok(())
    }

    fn add(&mut self, links: &Links<'_>, node: usize, weight: Square<'_>) {
        let place = |body: u32, first: u32| match self.starts.get(body as usize) {
            Some(start) => start + first as usize - links.bodies[body as usize],
            None => first as usize,
        };
        for a in links.of(node) {
            for b in links.of(node) {
                let (row, column) = (place(a.body, a.first), place(b.body, b.first));
                if column <= row {
                    self.envelope.add_product(
                        row,
                        column,
                        (links.jacobian(a), weight, links.jacobian(b)),
                    );
                }
            }
        }
    }

    fn values(&mut self) -> &mut [f64] {
        self.envelope.values()
    }

    fn factor(&mut self, budget: Budget) -> Result<(), FactorError> {
        self.envelope.factor(&|| budget.expired())
    }

    fn solve(&mut self, links: &Links<'_>, side: &mut [f64]) {
        if self.starts.is_empty() {
            return self.envelope.solve(side);
        }
        let bodies = || (0..).zip(&self.starts).map(|(body, &start)| (links.body(body), start));
        bodies()
            .for_each(|(own, start)| self.side[start..][..own.len()].copy_from_slice(&side[own]));
        self.envelope.solve(&mut self.side);
        bodies().for_each(|(own, start)| {
            side[own.clone()].copy_from_slice(&self.side[start..][..own.len()])
        });
    }
}
