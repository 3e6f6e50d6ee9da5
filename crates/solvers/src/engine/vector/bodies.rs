//! The operator seen as pairs of rigid bodies, whether it was given so or as sparse M and D.
//!
//! Sweeps work on each body's *scaled twist* `Lv`, so the weighted Jacobian both reads a velocity and
//! pushes an impulse.

use std::array::from_fn;
use std::sync::Arc;

use signorini_problem::{
    CONTACT_ROWS, Cone, FIXED, Factored, Problem, Projector, RigidContact, parallel,
};

use super::block::{Block, Blocks, Described, Kind, MOST_ROWS, Row};
use super::central::{Sphere, axes_of, is_central, is_central_in, is_orthonormal, measure};
use super::levers::Weight;
use crate::engine::StepRule;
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

#[inline(always)]
fn block_of(span: Span, kind: Kind) -> Block {
    Block::new(span.cone as usize, span.start as usize, span.rows as usize, kind)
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
        let spheres = parallel::map(self.weighted.freedoms() / 6, |body| self.sphere(body));
        if let Given::Rigid(rigid) = self.given
            && rigid.rows().is_empty()
        {
            let span = |cone: usize| {
                let rows = rigid.rows_of(cone);
                Span { cone: cone as u32, start: rows.start as u32, rows: rows.len() as u32 }
            };
            return self.classify((rigid.contacts().len(), span), |_, body| body, spheres);
        }
        let mut spans = Vec::with_capacity(self.problem.cones().len());
        for_each_span(self.problem, |span| spans.push(span));
        self.classify((spans.len(), |at| spans[at]), |_, body| body, spheres)
    }

    /// The same for one island, whose bodies are numbered by their places in it.
    pub(super) fn blocks_of(&self, members: Members<'_, 'p>) -> Option<(Blocks, Vec<Sphere>)> {
        let index = |body: u32| members.freedoms(body).start / 6;
        let spheres =
            parallel::map(members.bodies.len(), |at| self.sphere(index(members.bodies[at])));
        let place = |at: usize, wanted: u32| {
            let found = members.span(at).1.iter().find(|&&body| index(body) == wanted as usize);
            found.map_or(FIXED, |&body| members.place(body))
        };
        self.classify((members.spans().len(), |at| members.span(at).0), place, spheres)
    }

    fn sphere(&self, body: usize) -> Sphere {
        self.weighted.isotropic(body).map_or(Sphere::NEVER, Sphere::new)
    }

    /// The blocks of so many spans. `place` numbers a span's bodies, as `spheres` has them.
    fn classify(
        &self,
        (count, span): (usize, impl Fn(usize) -> Span + Sync),
        place: impl Fn(usize, u32) -> u32 + Sync,
        mut spheres: Vec<Sphere>,
    ) -> Option<(Blocks, Vec<Sphere>)> {
        let plain = |at: usize| block_of(span(at), Kind::Scalar);
        if let Given::Factored(factored) = self.given {
            parallel::check(count, |at| pair(factored, plain(at)).map(drop).ok_or(())).ok()?;
        }
        let pair = |at| self.pair(plain(at)).unwrap_or([FIXED; 2]).map(|body| place(at, body));
        let pairs = parallel::map(count, pair);
        let list = match self.given {
            Given::Rigid(rigid) => {
                let contacts = rigid.contacts();
                let contact = |at: usize| RigidContact {
                    bodies: pairs[at],
                    ..contacts.at(plain(at).owner())
                };
                // The spans of contacts come before those of joints.
                let touching = (0..count).rposition(|at| plain(at).owner() < contacts.len());
                measure(&mut spheres, &pairs[..touching.map_or(0, |last| last + 1)], contact);
                let is_sphere = |&body: &u32| spheres.get(body as usize).is_none_or(Sphere::is_one);
                let joins_spheres = |at: usize| {
                    pairs[at].iter().all(is_sphere)
                        && (contacts.radii().is_some() || is_central(&contact(at), &spheres))
                };
                parallel::map(
                    count,
                    #[inline(always)]
                    |at| {
                        self.block(
                            span(at),
                            #[inline(always)]
                            || joins_spheres(at),
                        )
                    },
                )
            }
            Given::Factored(given) => {
                let mut joins_spheres =
                    |at| is_central_in(given, plain(at), pairs[at], &mut spheres);
                (0..count).map(|at| self.block(span(at), || joins_spheres(at))).collect()
            }
        };
        Some((Blocks { list, pairs, bodies: spheres.len() }, spheres))
    }

    #[inline(always)]
    fn block(&self, span: Span, mut joins_spheres: impl FnMut() -> bool) -> Block {
        let (cone, faceted) =
            (self.problem.cones()[span.cone as usize], !self.projector.edges().is_empty());
        let is_hard = || {
            self.problem.compliance().is_none_or(|all| all[span.range()].iter().all(|&r| r == 0.0))
        };
        let has_levers = || match self.given {
            Given::Rigid(rigid) => is_orthonormal(axes_of(rigid, block_of(span, Kind::Scalar))),
            Given::Factored(_) => false,
        };
        let kind = match cone {
            Cone::Friction { .. } if !faceted && is_hard() && joins_spheres() => Kind::Spheres,
            Cone::Rolling { .. } if is_hard() && joins_spheres() => Kind::RollingSpheres,
            Cone::Friction { .. } if !faceted && is_hard() && has_levers() => Kind::Levers,
            _ => Kind::of(&self.projector.shape(cone), span.rows as usize, faceted),
        };
        block_of(span, kind)
    }

    #[inline(always)]
    fn pair(&self, block: Block) -> Option<[u32; 2]> {
        match self.given {
            Given::Rigid(rigid) => Some(self.weighted.pair(rigid, span_of(block))),
            Given::Factored(factored) => pair(factored, block),
        }
    }
}

impl Bodies<'_> {
    /// A block's rows, shape and steps, in the judge's scaled variables.
    #[inline]
    pub(super) fn describe<const B: usize>(&self, block: Block, rule: StepRule) -> Described<B> {
        let (cone, count) = (self.problem.cones()[block.owner()], block.rows());
        let mut rows =
            self.jacobians::<B>(block).map(|jacobian| Row { jacobian, compliance: 0.0, root: 1.0 });
        let mut roots = [1.0; CONTACT_ROWS];
        for ((row, at), diagonal) in rows.iter_mut().zip(block.span()).zip(&mut roots) {
            row.compliance = self.problem.compliance().map_or(0.0, |all| all[at]);
            *diagonal = row.coupling(row) + row.compliance;
        }
        cone.to_metric(&mut roots[..count]);
        if let Cone::Bilateral { rows: 2.. } = cone {
            roots[0] = self.roots[block.start()].powi(2);
        }
        for (row, root) in rows.iter_mut().zip(&mut roots) {
            *root = root.sqrt();
            let scale = 1.0 / *root;
            row.jacobian.as_flattened_mut().iter_mut().for_each(|entry| *entry *= scale);
            (row.compliance, row.root) = (row.compliance * scale * scale, *root);
        }
        let mut diagonal = [[0.0; B]; B];
        for (i, row) in rows.iter().enumerate() {
            for j in 0..=i {
                let entry = row.coupling(&rows[j]);
                (diagonal[i][j], diagonal[j][i]) = (entry, entry);
            }
            diagonal[i][i] += row.compliance;
        }
        let shape = self.projector.shape(cone).scaled(&roots);
        Described {
            rows,
            shape,
            steps: rule.steps(&diagonal, (&shape, count), self.projector.is_coulomb()),
        }
    }

    /// Each row's weighted Jacobian on the two bodies.
    #[inline(always)]
    fn jacobians<const B: usize>(&self, block: Block) -> [[[f64; 6]; 2]; B] {
        // Both sides of a plain contact come from one set of rows.
        if let (Given::Rigid(rigid), 3, 3) = (self.given, B, block.rows()) {
            let (contact, pair) =
                (rigid.contacts().at(block.owner()), self.weighted.pair(rigid, span_of(block)));
            let rows = contact.rows();
            return from_fn(|row| {
                from_fn(|side| self.weighted.weigh(pair[side], rows[row].jacobians[side].into()))
            });
        }
        let mut sides = [[[0.0; 6]; B]; 2];
        let pair = sides.iter_mut().zip(self.pair(block).unwrap_or([FIXED; 2]));
        for (own, body) in pair.filter(|it| it.1 != FIXED) {
            let freedoms = 6 * body as usize..6 * (body as usize + 1);
            self.weighted.jacobian(
                span_of(block),
                freedoms,
                own[..block.rows()].as_flattened_mut(),
            );
        }
        from_fn(|row| [sides[0][row], sides[1][row]])
    }

    /// Of a body of the rigid form.
    pub(super) fn weight(&self, body: u32) -> Weight {
        let unit = |k: usize| self.weighted.weigh(body, from_fn(|at| f64::from(at % 3 == k)));
        let columns = [unit(0), unit(1), unit(2)];
        (columns[0][0], from_fn(|at| columns[at / 3][3 + at % 3]))
    }

    /// The shortest arrays that hold the block's rows and its shape.
    pub(super) fn width(&self, block: Block) -> usize {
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
