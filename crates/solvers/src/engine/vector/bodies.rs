//! A problem seen as pairs of rigid bodies, whether it was given so or as sparse M and D.
//!
//! With `M = LLᵀ` for each body, sweeps work on the *scaled twist* `Lᵀv`. The scaled Jacobian
//! `J = L⁻¹D` then both reads a velocity and pushes an impulse, and `N = JᵀJ`.

use nalgebra::{Matrix3, Matrix6, Vector3, Vector6};
use signorini_problem::{
    CONTACT_ROWS, Cone, FIXED, Factored, Form, Problem, Projector, Rigid, RigidBody, RigidRow,
    Shape,
};

use super::block::{Block, Blocks, Kind, MOST_ROWS, Row, Source};
use super::central::{ROUNDING, Sphere, is_central, is_central_in};

/// `L⁻¹` of one body.
enum Scaling {
    /// `1/√m` and `1/√I` of a body whose inertia is the same about every axis.
    Isotropic([f64; 2]),
    General(Box<Matrix6<f64>>),
}

/// The form in which the bodies were given.
#[derive(Clone, Copy)]
pub(super) enum Given<'p> {
    Rigid(&'p Rigid),
    Factored(&'p Factored),
}

impl<'p> Given<'p> {
    /// The normals of the contacts, if they were given as such.
    #[inline(always)]
    pub(super) fn normals(self) -> &'p [Vector3<f64>] {
        if let Self::Rigid(rigid) = self { rigid.contacts().normals() } else { &[] }
    }
}

pub(super) struct Bodies<'p> {
    pub(super) problem: &'p Problem,
    pub(super) given: Given<'p>,
    projector: Projector,
    scalings: Vec<Scaling>,
}

impl<'p> Bodies<'p> {
    /// Succeeds if M has symmetric positive definite 6×6 blocks.
    pub(super) fn recognise(problem: &'p Problem, projector: Projector) -> Option<Self> {
        let (given, scalings): (_, Option<Vec<_>>) = match problem.form() {
            Form::Rigid(rigid) => {
                (Given::Rigid(rigid), rigid.bodies().iter().map(Scaling::of_body).collect())
            }
            Form::Factored(factored) if factored.mass().ncols().is_multiple_of(6) => {
                let bodies = 0..factored.mass().ncols() / 6;
                let scalings = bodies.map(|body| Scaling::of_block(factored, body));
                (Given::Factored(factored), scalings.collect())
            }
            _ => return None,
        };
        let scalings = scalings.filter(|all| all.len().max(problem.rows()) <= MOST_ROWS)?;
        Some(Self { problem, given, projector, scalings })
    }

    /// The problem's cones, with each bilateral one split into its rows, and each body as a sphere.
    /// `None` if a block joins three bodies.
    pub(super) fn blocks(&self) -> Option<(Blocks, Vec<Sphere>)> {
        let sphere = |scaling: &Scaling| match *scaling {
            Scaling::Isotropic(roots) => Sphere::candidate(roots),
            Scaling::General(_) => Sphere::NEVER,
        };
        let mut spheres: Vec<_> = self.scalings.iter().map(sphere).collect();
        let mut blocks = Blocks::new(spheres.len(), self.problem.cones().len());
        let (cones, mut start) = (self.problem.cones(), 0);
        // Rigid contacts get a loop of their own, which is much of the set-up of a packing.
        if let Given::Rigid(rigid) = self.given {
            for (owner, (contact, cone)) in rigid.contacts().iter().zip(cones.iter()).enumerate() {
                let (rows, kind) =
                    self.classify((owner, start), cone, |_| is_central(&contact, &mut spheres));
                blocks.push(owner, start..start + rows, kind, contact.bodies);
                start += rows;
            }
        }
        for (owner, cone) in cones.iter().enumerate().skip(self.given.normals().len()) {
            let count = if let Cone::Bilateral { rows } = *cone { rows } else { 1 };
            for _ in 0..count {
                let (rows, kind) = self.classify((owner, start), cone, |block| match self.given {
                    Given::Rigid(_) => false,
                    Given::Factored(factored) => is_central_in(factored, block, &mut spheres),
                });
                let pair = self.pair(Block::new(owner, start, rows, kind))?;
                blocks.push(owner, start..start + rows, kind, pair);
                start += rows;
            }
        }
        Some((blocks, spheres))
    }

    /// The rows and the kind of the block of this `cone` that begins at `start`.
    #[inline(always)]
    fn classify(
        &self,
        (owner, start): (usize, usize),
        cone: &Cone,
        is_central: impl FnOnce(Block) -> bool,
    ) -> (usize, Kind) {
        let faceted = !self.projector.edges().is_empty();
        let (rows, central) = match *cone {
            Cone::Friction { .. } => (3, Some(Kind::Spheres).filter(|_| !faceted)),
            Cone::Rolling { .. } => (cone.rows(), Some(Kind::RollingSpheres)),
            Cone::Bilateral { .. } => (1, None),
            _ => (cone.rows(), None),
        };
        let block = |kind| Block::new(owner, start, rows, kind);
        match central {
            Some(kind) if self.is_hard(block(kind)) && is_central(block(kind)) => (rows, kind),
            _ => (rows, Kind::of(&self.projector.shape(*cone), rows, faceted)),
        }
    }

    #[inline]
    fn is_hard(&self, block: Block) -> bool {
        self.problem.compliance().is_none_or(|all| all[block.span()].iter().all(|&r| r == 0.0))
    }

    #[inline(always)]
    fn pair(&self, block: Block) -> Option<[u32; 2]> {
        match self.given {
            Given::Rigid(rigid) => Some(match rigid.contacts().pairs().get(block.owner()) {
                Some(&pair) => pair,
                None => rigid.rows()[self.scalar_row(rigid, block)].bodies,
            }),
            Given::Factored(factored) => pair(factored, block),
        }
    }

    /// The index of a block that is no contact among the scalar rows.
    fn scalar_row(&self, rigid: &Rigid, block: Block) -> usize {
        block.start() + rigid.rows().len() - self.problem.rows()
    }

    /// Each row of D on the block's two bodies.
    fn unscaled(&self, block: Block, pair: [u32; 2], rows: &mut [Row]) {
        let mut write = |first: usize, given: &[RigidRow]| {
            for (row, given) in rows.iter_mut().skip(first).zip(given) {
                row.jacobian = given.jacobians.map(Into::into);
            }
        };
        match self.given {
            Given::Rigid(rigid) => match rigid.contacts().get(block.owner()) {
                Some(contact) if block.rows() == 3 => write(0, &contact.rows()),
                Some(contact) => {
                    write(0, &contact.rows());
                    write(3, &contact.moment_rows());
                }
                None => write(0, &[rigid.rows()[self.scalar_row(rigid, block)]]),
            },
            Given::Factored(factored) => {
                let jacobians = jacobians(factored, block, pair);
                rows.iter_mut().zip(jacobians).for_each(|(row, own)| row.jacobian = own);
            }
        }
    }
}

impl Source for Bodies<'_> {
    fn describe(&self, block: Block, rows: &mut [Row]) -> Shape {
        let pair = self.pair(block).unwrap_or([FIXED; 2]);
        self.unscaled(block, pair, rows);
        let (cone, mut roots) = (self.problem.cones()[block.owner()], [1.0; CONTACT_ROWS]);
        for ((row, at), diagonal) in rows.iter_mut().zip(block.span()).zip(&mut roots) {
            for (side, body) in row.jacobian.iter_mut().zip(pair) {
                *side = self.scalings.get(body as usize).map_or([0.0; 6], |own| own.apply(*side));
            }
            row.compliance = self.problem.compliance().map_or(0.0, |all| all[at]);
            *diagonal = row.coupling(row) + row.compliance;
        }
        cone.to_metric(&mut roots[..rows.len()]);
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

impl Scaling {
    fn isotropic(mass: f64, inertia: f64) -> Self {
        Self::Isotropic([1.0 / mass.sqrt(), 1.0 / inertia.sqrt()])
    }

    fn general(mass: Matrix6<f64>) -> Option<Self> {
        let inverse = mass.cholesky()?.l().solve_lower_triangular(&Matrix6::identity())?;
        Some(Self::General(Box::new(inverse)))
    }

    fn of_body(body: &RigidBody) -> Option<Self> {
        if body.inertia == Matrix3::from_diagonal_element(body.inertia.m11) {
            return Some(Self::isotropic(body.mass, body.inertia.m11));
        }
        let mut mass = Matrix6::from_diagonal_element(body.mass);
        mass.fixed_view_mut::<3, 3>(3, 3).copy_from(&body.inertia);
        Self::general(mass)
    }

    fn of_block(factored: &Factored, body: usize) -> Option<Self> {
        let mut mass = Matrix6::zeros();
        for local in 0..6 {
            let column = factored.mass().col(6 * body + local);
            for (&row, &value) in column.row_indices().iter().zip(column.values()) {
                if row / 6 == body {
                    mass[(row % 6, local)] = value;
                } else if value != 0.0 {
                    return None;
                }
            }
        }
        let (m, i) = (mass[(0, 0)], mass[(3, 3)]);
        if m > 0.0 && i > 0.0 && mass == Matrix6::from_diagonal(&[m, m, m, i, i, i].into()) {
            return Some(Self::isotropic(m, i));
        }
        let symmetric = (mass - mass.transpose()).amax() <= ROUNDING * mass.amax();
        Self::general(mass).filter(|_| symmetric)
    }

    #[inline]
    fn apply(&self, row: [f64; 6]) -> [f64; 6] {
        match self {
            Self::Isotropic(roots) => std::array::from_fn(|k| row[k] * roots[k / 3]),
            Self::General(inverse) => (**inverse * Vector6::from(row)).into(),
        }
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
