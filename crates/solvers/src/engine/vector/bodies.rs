//! The operator seen as pairs of rigid bodies, whether it was given so or as sparse M and D.
//!
//! Sweeps work on each body's *scaled twist* `Lv`, so the weighted Jacobian both reads a velocity and
//! pushes an impulse.

use std::sync::Arc;

use signorini_problem::{
    CONTACT_ROWS, Cone, FIXED, Factored, Problem, Projector, RigidContact, Shape,
};

use super::block::{Block, Blocks, Kind, MOST_ROWS, Row, Source};
use super::central::{Sphere, is_central, is_central_in};
pub(super) use crate::operator::Given;
use crate::operator::{self, Members, Span, for_each_span};

pub(super) struct Bodies<'p> {
    pub(super) problem: &'p Problem,
    pub(super) given: Given<'p>,
    weighted: Arc<operator::Bodies<'p>>,
    pub(super) projector: Projector,
    /// All of `√G`, if a bilateral cone has several rows: no one of them shows its scale.
    roots: Arc<Vec<f64>>,
}

fn span_of(block: Block) -> Span {
    Span { cone: block.owner() as u32, start: block.start() as u32, rows: block.rows() as u32 }
}

impl<'p> Bodies<'p> {
    /// Succeeds if M has symmetric positive definite 6×6 blocks.
    pub(super) fn recognise(problem: &'p Problem, projector: Projector) -> Option<Self> {
        let weighted = operator::Bodies::new(problem)?;
        let size = weighted.freedoms();
        let is_rigid = size.is_multiple_of(6) && (0..size).step_by(6).all(|at| weighted.is_cut(at));
        let is_wide = |cone: &Cone| matches!(cone, Cone::Bilateral { rows: 2.. });
        let roots = || {
            if problem.cones().distinct().iter().any(is_wide) {
                problem.metric_roots()
            } else {
                Vec::new()
            }
        };
        is_rigid.then(|| Self::new(problem, Arc::new(weighted), projector, Arc::new(roots())))?
    }

    /// The same for the bodies of one island.
    pub(super) fn of_island(members: Members<'_, 'p>, projector: &Projector) -> Option<Self> {
        let operator::Operator { problem, source, .. } = members.operator();
        let operator::Source::Bodies(weighted) = source else { return None };
        let is_rigid = |&body: &u32| {
            let own = members.freedoms(body);
            own.len() == 6 && own.start.is_multiple_of(6) && weighted.is_cut(own.start)
        };
        let new = || {
            Self::new(problem, Arc::clone(weighted), projector.clone(), Arc::clone(members.roots()))
        };
        members.bodies.iter().all(is_rigid).then(new)?
    }

    fn new(
        problem: &'p Problem,
        weighted: Arc<operator::Bodies<'p>>,
        projector: Projector,
        roots: Arc<Vec<f64>>,
    ) -> Option<Self> {
        let fits = weighted.freedoms().max(problem.rows()) <= MOST_ROWS;
        fits.then(|| Self { problem, given: weighted.given, weighted, projector, roots })
    }

    /// The spans of the problem, and each body as a sphere. `None` if a span joins three bodies.
    pub(super) fn blocks(&self) -> Option<(Blocks, Vec<Sphere>)> {
        let mut spheres =
            Vec::from_iter((0..self.weighted.freedoms() / 6).map(|body| self.sphere(body)));
        let (mut blocks, mut is_paired) =
            (Blocks::new(spheres.len(), self.problem.cones().len()), true);
        for_each_span(self.problem, |span| {
            is_paired &= self.add(span, |body| body, (&mut blocks, &mut spheres)).is_some();
        });
        is_paired.then_some((blocks, spheres))
    }

    /// The same for one island, whose bodies are numbered by their places in it.
    pub(super) fn blocks_of(&self, members: Members<'_, 'p>) -> Option<(Blocks, Vec<Sphere>)> {
        let index = |body: u32| members.freedoms(body).start / 6;
        let mut spheres =
            Vec::from_iter(members.bodies.iter().map(|&body| self.sphere(index(body))));
        let mut blocks = Blocks::new(spheres.len(), members.spans().len());
        for (span, touched) in members.spans() {
            let find = |wanted: u32| touched.iter().find(|&&body| index(body) == wanted as usize);
            let place = |body: u32| find(body).map_or(FIXED, |&body| members.place(body));
            self.add(span, place, (&mut blocks, &mut spheres))?;
        }
        Some((blocks, spheres))
    }

    fn sphere(&self, body: usize) -> Sphere {
        let radius = match self.given {
            Given::Rigid(rigid) => rigid.contacts().radii().map(|radii| radii[body]),
            Given::Factored(_) => None,
        };
        self.weighted.isotropic(body).map_or(Sphere::NEVER, |roots| Sphere::new(roots, radius))
    }

    /// Adds the block of a span. `place` numbers the bodies, as `spheres` has them.
    #[inline(always)]
    fn add(
        &self,
        span: Span,
        place: impl Fn(u32) -> u32,
        (blocks, spheres): (&mut Blocks, &mut [Sphere]),
    ) -> Option<()> {
        let (owner, rows, faceted) =
            (span.cone as usize, span.range(), !self.projector.edges().is_empty());
        let block = Block::new(owner, rows.start, rows.len(), Kind::Scalar);
        let (cone, pair) = (self.problem.cones()[owner], self.pair(block)?.map(place));
        let is_hard = || {
            self.problem.compliance().is_none_or(|all| all[rows.clone()].iter().all(|&r| r == 0.0))
        };
        let mut joins_spheres = || match self.given {
            Given::Rigid(rigid) if rigid.contacts().radii().is_some() => {
                pair.iter().all(|&body| spheres.get(body as usize).is_none_or(Sphere::is_one))
            }
            Given::Rigid(rigid) => {
                is_central(&RigidContact { bodies: pair, ..rigid.contacts().at(owner) }, spheres)
            }
            Given::Factored(factored) => is_central_in(factored, block, pair, spheres),
        };
        let kind = match cone {
            Cone::Friction { .. } if !faceted && is_hard() && joins_spheres() => Kind::Spheres,
            Cone::Rolling { .. } if is_hard() && joins_spheres() => Kind::RollingSpheres,
            _ => Kind::of(&self.projector.shape(cone), rows.len(), faceted),
        };
        blocks.push(owner, rows, kind, pair);
        Some(())
    }

    #[inline(always)]
    fn pair(&self, block: Block) -> Option<[u32; 2]> {
        match self.given {
            Given::Rigid(rigid) => Some(self.weighted.pair(rigid, span_of(block))),
            Given::Factored(factored) => pair(factored, block),
        }
    }
}

impl Source for Bodies<'_> {
    fn describe(&self, block: Block, rows: &mut [Row]) -> Shape {
        let bodies = self.pair(block).unwrap_or([FIXED; 2]).into_iter().enumerate();
        for (side, first) in bodies.filter(|it| it.1 != FIXED).map(|it| (it.0, 6 * it.1 as usize)) {
            let mut own = [[0.0; 6]; CONTACT_ROWS];
            self.weighted.jacobian(
                span_of(block),
                first..first + 6,
                own[..rows.len()].as_flattened_mut(),
            );
            rows.iter_mut().zip(own).for_each(|(row, own)| row.jacobian[side] = own);
        }
        let (cone, mut roots) = (self.problem.cones()[block.owner()], [1.0; CONTACT_ROWS]);
        for ((row, at), diagonal) in rows.iter_mut().zip(block.span()).zip(&mut roots) {
            row.compliance = self.problem.compliance().map_or(0.0, |all| all[at]);
            *diagonal = row.coupling(row) + row.compliance;
        }
        cone.to_metric(&mut roots[..rows.len()]);
        if let Cone::Bilateral { rows: 2.. } = cone {
            roots[0] = self.roots[block.start()].powi(2);
        }
        for (row, root) in rows.iter_mut().zip(&mut roots) {
            *root = root.sqrt();
            let scale = 1.0 / *root;
            row.jacobian.as_flattened_mut().iter_mut().for_each(|entry| *entry *= scale);
            (row.compliance, row.root) = (row.compliance * scale * scale, *root);
        }
        self.projector.shape(cone).scaled(&roots)
    }

    fn width(&self, block: Block) -> usize {
        self.projector.shape(self.problem.cones()[block.owner()]).width()
    }
}

/// The bodies in a block's columns of D, as they are met; `None` if there are more than two.
pub(super) fn pair(factored: &Factored, block: Block) -> Option<[u32; 2]> {
    let mut pair = [FIXED; 2];
    for (row, _, _) in entries(factored, block) {
        let body = (row / 6) as u32;
        *pair.iter_mut().find(|slot| **slot == body || **slot == FIXED)? = body;
    }
    Some(pair)
}

/// A block's columns of D on each body of its `pair`, padded with zeros.
pub(super) fn jacobians(
    factored: &Factored,
    block: Block,
    pair: [u32; 2],
) -> [[[f64; 6]; 2]; CONTACT_ROWS] {
    let mut columns = [[[0.0; 6]; 2]; CONTACT_ROWS];
    for (row, column, value) in entries(factored, block) {
        columns[column][usize::from(row / 6 != pair[0] as usize)][row % 6] = value;
    }
    columns
}

/// The non-zero entries of a block's columns of D, as row, column within the block, and value.
fn entries(factored: &Factored, block: Block) -> impl Iterator<Item = (usize, usize, f64)> {
    let (starts, rows, values) = factored.jacobian().csc_data();
    let column = move |(local, column): (usize, usize)| {
        (starts[column]..starts[column + 1]).map(move |at| (rows[at], local, values[at]))
    };
    block.span().enumerate().flat_map(column).filter(|entry| entry.2 != 0.0)
}
