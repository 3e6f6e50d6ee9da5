//! Solves with Newton's matrix `J = I − S + S·N`, which redundant contacts make singular.
//!
//! What is factored is `J + σS`: the matrix of a problem with the small compliance σ. With R its inverse,
//! `T = σRS` keeps J's null space, and shrinks a mode of stiffness λ by `σ/(σ + λ)`. So a power of T projects
//! on the null space, and iterative refinement takes the compliance out of all other modes.
//!
//! A mode that is nearly as soft as σ passes for null. Under a large mass ratio such a mode carries the load,
//! which a null one cannot. If the solution shows that, σ is made smaller.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::Unsupported;
use signorini_sparse::block::{Block, apply, apply_transposed, block};

use crate::arithmetic::{minus, norm, plus, times};
use crate::linear::{Equation, Failure, Transposable};
use crate::operator::{Matrix, System};

/// The σ that are tried in turn, relative to N's diagonal. Rounding disturbs T by about ε/σ.
const COMPLIANCES: [f64; 3] = [1e-9, 1e-11, 1e-13];
/// What passes for the null part of the solution may carry this share of its load, besides so many
/// roundings of the impulses.
const STRAY_LOAD: f64 = 1e-6;
const ROUNDINGS: f64 = 16.0;
/// The power of T that stands for the projector. It takes about `(σ/λ)³` of every other mode.
const POWER: usize = 3;
/// So often is the null space taken out before a solve, and again after it. Each pass leaves up to 1e-5 of it by
/// rounding, and R multiplies that by 1/σ.
const PASSES: usize = 2;
/// What a step leaves of a vector is negligible from this share on, and a mode that is not null gets there in so
/// many steps.
const NEGLIGIBLE: f64 = 1e-8;
const MOST_STEPS: usize = 8;
/// Refinement mends factors that leave at most this share of a right-hand side.
const LARGEST_RESIDUAL: f64 = 0.1;

type Vector<const B: usize> = Vec<[f64; B]>;

pub(super) struct Newton<'p, const B: usize> {
    pub(super) system: System<'p, B>,
    pub(super) is_singular: bool,
    slopes: Vec<Option<Block<B>>>,
    /// σ.
    compliance: f64,
    factors: Transposable<B>,
}

fn add<const B: usize>(sum: &mut [[f64; B]], scale: f64, terms: &[[f64; B]]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum = plus(sum, scale, term));
}

fn length<const B: usize>(vector: &[[f64; B]]) -> f64 {
    norm(vector.iter().copied())
}

fn largest<const B: usize>(vector: &[[f64; B]]) -> f64 {
    vector.as_flattened().iter().fold(0.0, |most, entry| entry.abs().max(most))
}

fn unstable() -> Unsupported {
    Unsupported::new("Newton's matrix has no stable factors at this solution: is N indefinite?")
}

fn factor<const B: usize>(
    system: &System<'_, B>,
    slopes: &[Option<Block<B>>],
    sigma: f64,
) -> Result<Transposable<B>, Unsupported> {
    let equations = slopes.iter().enumerate().map(|(node, slope)| {
        let coupling = (*slope)?;
        let own = block(|i, j| f64::from(i == j) - coupling[i][j]);
        Some(Equation { own, coupling }.with_diagonal(system.compliance(node).map(|r| r + sigma)))
    });
    let symmetric = !system.projector.is_coulomb();
    Transposable::new(system, &Vec::from_iter(equations), symmetric).map_err(
        |failure| match failure {
            Failure::TooLarge(reason) => Unsupported::new(reason),
            Failure::Singular | Failure::OutOfTime => unstable(),
        },
    )
}

impl<'p, const B: usize> Newton<'p, B> {
    /// At the solution that has these `impulses`, in the problem's own variables.
    pub(super) fn new(
        mut system: System<'p, B>,
        mut slopes: Vec<Option<Block<B>>>,
        impulses: &[f64],
    ) -> Result<Self, Unsupported> {
        let scaled = system.nodes.iter().map(|node| node.take(impulses, |x, root| x * root));
        let impulses = Vec::from_iter(scaled);
        for compliance in COMPLIANCES {
            let factors = factor(&system, &slopes, compliance)?;
            let mut newton = Self { system, is_singular: false, slopes, compliance, factors };
            newton.is_singular = newton.probe()?;
            if !newton.is_singular || newton.is_null_unloaded(&impulses) {
                return Ok(newton);
            }
            (system, slopes) = (newton.system, newton.slopes);
        }
        Err(Unsupported::new(
            "N is too ill-conditioned for a derivative: a mode that carries the load cannot be told \
             from redundancy",
        ))
    }

    /// Whether something of a random vector survives T. The first step tries the factors too.
    fn probe(&mut self) -> Result<bool, Unsupported> {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut side = vec![[0.0; B]; self.slopes.len()];
        side.as_flattened_mut().fill_with(|| random.random_range(-1.0..1.0));
        self.multiply_slopes(&mut side, self.compliance, false);
        let mut vector = side.clone();
        self.factors.solve(&self.system, &mut vector, false);

        let (mut residual, mut yielded) = (self.residual(&side, &vector, false), vector.clone());
        self.multiply_slopes(&mut yielded, self.compliance, false);
        add(&mut residual, -1.0, &yielded);
        let is_stable = length(&residual) <= LARGEST_RESIDUAL * length(&side);
        if !is_stable {
            return Err(unstable());
        }
        for _ in 1..MOST_STEPS {
            let before = length(&vector);
            if before <= NEGLIGIBLE {
                return Ok(false);
            }
            self.multiply_slopes(&mut vector, self.compliance, false);
            self.factors.solve(&self.system, &mut vector, false);
            if length(&vector) > 0.5 * before {
                break;
            }
        }
        Ok(length(&vector) > NEGLIGIBLE)
    }

    /// Multiplies by `scale·S`, or by its transpose.
    pub(super) fn multiply_slopes(&self, vector: &mut [[f64; B]], scale: f64, transposed: bool) {
        for (own, slope) in vector.iter_mut().zip(&self.slopes) {
            let image = match slope {
                Some(slope) if transposed => apply_transposed(slope, own),
                Some(slope) => apply(slope, own),
                None => [0.0; B],
            };
            *own = times(&image, &[scale; B]);
        }
    }

    /// Solves with J or its transpose, on the nodes that have an S. If J is singular, its null space is taken
    /// out of the right-hand side and of the solution.
    pub(super) fn solve(&mut self, mut side: Vector<B>, transposed: bool) -> Vector<B> {
        self.restrict(&mut side);
        let passes = if self.is_singular { PASSES } else { 0 };
        for _ in 0..passes {
            let mut null = side.clone();
            for _ in 0..POWER {
                self.factors.solve(&self.system, &mut null, transposed);
                self.multiply_slopes(&mut null, self.compliance, transposed);
            }
            add(&mut side, -1.0, &null);
        }
        let mut solution = side.clone();
        self.factors.solve(&self.system, &mut solution, transposed);
        for _ in 1..if self.is_singular { POWER } else { MOST_STEPS } {
            let mut step = self.residual(&side, &solution, transposed);
            self.factors.solve(&self.system, &mut step, transposed);
            add(&mut solution, 1.0, &step);
            if largest(&step) <= NEGLIGIBLE * largest(&solution) {
                break;
            }
        }
        for _ in 0..passes {
            let null = self.null_part(solution.clone(), transposed);
            add(&mut solution, -1.0, &null);
        }
        solution
    }

    /// The power of T times a vector.
    fn null_part(&mut self, mut vector: Vector<B>, transposed: bool) -> Vector<B> {
        for _ in 0..POWER {
            self.multiply_slopes(&mut vector, self.compliance, transposed);
            self.factors.solve(&self.system, &mut vector, transposed);
        }
        vector
    }

    /// Whether the modes that pass for null carry none of the load of these `impulses`.
    fn is_null_unloaded(&mut self, impulses: &[[f64; B]]) -> bool {
        let (zero, mut whole) = (vec![[0.0; B]; impulses.len()], impulses.to_vec());
        self.restrict(&mut whole);
        let null = self.null_part(whole.clone(), false);
        let load = |part: &Vector<B>| length(&self.residual(&zero, part, false));
        load(&null) <= STRAY_LOAD * load(&whole) + ROUNDINGS * f64::EPSILON * length(&whole)
    }

    /// Clears the nodes without an S, whose impulses stay as they are.
    fn restrict(&self, vector: &mut [[f64; B]]) {
        let fixed = vector.iter_mut().zip(&self.slopes).filter(|(_, slope)| slope.is_none());
        fixed.for_each(|(own, _)| *own = [0.0; B]);
    }

    /// `side − J·x`, or the same with J's transpose.
    fn residual(&self, side: &[[f64; B]], x: &[[f64; B]], transposed: bool) -> Vector<B> {
        // J = I + S·(N − I).
        let mut sum = x.to_vec();
        if transposed {
            self.multiply_slopes(&mut sum, 1.0, true);
            sum = self.excess(&sum, true);
            self.restrict(&mut sum);
        } else {
            sum = self.excess(&sum, false);
            self.multiply_slopes(&mut sum, 1.0, false);
        }
        let rows = side.iter().zip(x).zip(sum);
        rows.map(|((side, x), sum)| minus(side, &plus(x, 1.0, &sum))).collect()
    }

    /// `(N − I)·x`, or the same with N's transpose. An N that is matrix-free here is symmetric.
    fn excess(&self, x: &[[f64; B]], transposed: bool) -> Vector<B> {
        let (system, nodes) = (&self.system, 0..x.len());
        let own = |node: usize| times(&system.compliance(node).map(|r| r - 1.0), &x[node]);
        let mut sums = Vec::from_iter(nodes.clone().map(own));
        match &*system.matrix {
            Matrix::Blocks(matrix) if transposed => nodes.for_each(|node| {
                let (others, slots) = (matrix.pattern().row(node), matrix.pattern().slots(node));
                for (&other, block) in others.iter().zip(slots.map(|slot| matrix.block(slot))) {
                    let sum = &mut sums[other as usize];
                    *sum = plus(sum, 1.0, &apply_transposed(&block, &x[node]));
                }
            }),
            matrix => {
                let mut response = vec![0.0; matrix.freedoms()];
                matrix.respond(x, &mut response);
                nodes.for_each(|node| sums[node] = matrix.read(node, x, &response, sums[node]));
            }
        }
        sums
    }
}
