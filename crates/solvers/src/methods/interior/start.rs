//! The first point of the path: far from any solution, or near the point that sweeps have reached.

use std::array::from_fn;

use signorini_problem::Shape;

use super::constraint::Constraint;
use super::jordan::{self, determinant, mirror};
use crate::arithmetic::{norm, plus, tangent_length, times};
use crate::operator::Node;

/// Far from a solution, x and y are this many times the mean load of a node.
const FAR: f64 = 10.0;

/// Where one node starts. Every constraint gets `x∘y = τe`, but those that share a normal.
#[derive(Clone, Copy)]
pub(super) enum Start<const B: usize> {
    /// Keeps y near `free`, the node's d. That spares a contact that is far open a long way there.
    Far { free: [f64; B], load: f64, weight: f64 },
    /// Keeps the larger of an impulse and its velocity, as measured in `blur`, and raises the other.
    /// Where both are small, they become `blur`: an impulse and a velocity.
    Near { impulse: [f64; B], velocity: [f64; B], blur: [f64; 2] },
}

/// `(z + √(z² + 4))/2`, a smooth `max(z, 0)` with `soft(z)·soft(−z) = 1`.
fn soft(z: f64) -> f64 {
    let larger = 0.5 * (z.abs() + (z * z + 4.0).sqrt());
    if z > 0.0 { larger } else { 1.0 / larger }
}

impl<const B: usize> Start<B> {
    fn tau(&self) -> f64 {
        match *self {
            Self::Far { load, weight, .. } => FAR * FAR * load * load * weight,
            Self::Near { blur: [x, y], .. } => x * y,
        }
    }

    fn impulse(&self) -> [f64; B] {
        if let Self::Near { impulse, .. } = *self { impulse } else { [0.0; B] }
    }

    /// How far an impulse keeps from a bound.
    fn clearance(&self) -> f64 {
        match *self {
            Self::Far { load, .. } => FAR * load,
            Self::Near { velocity, blur: [x, y], .. } => x * soft(-velocity[0].abs() / y),
        }
    }

    /// The x and y of one of `count` constraints that share a normal, given its rows' entries of S. At a
    /// solution each has the `‖y_t‖` of its own in its `y₀`, and `sliding` is the sum of those.
    fn pair(
        &self,
        stretch: &[f64; B],
        (count, sliding): (f64, f64),
        coulomb: bool,
    ) -> [[f64; B]; 2] {
        match *self {
            Self::Far { free, load, .. } => {
                let mut y = times(stretch, &free);
                let speed = tangent_length(&y);
                y[0] = (y[0] / count + f64::from(coulomb) * speed).max(1.5 * speed) + FAR * load;
                [mirror(&y).map(|entry| entry * self.tau() / determinant(&y)), y]
            }
            Self::Near { impulse, velocity, blur } => {
                let mut y = times(stretch, &velocity);
                y[0] = y[0] / count + (tangent_length(&y) - sliding / count);
                let x = |k: usize| if stretch[k] > 0.0 { impulse[k] / stretch[k] } else { 0.0 };
                let z = from_fn(|k| x(k) / blur[0] - y[k] / blur[1]);
                [jordan::map(&z, |z| blur[0] * soft(z)), jordan::map(&z, |z| blur[1] * soft(-z))]
            }
        }
    }

    /// Adds the constraints of the node with this `index`. Returns the diagonal of its S, which is
    /// zero on rows whose impulse is fixed, and its first impulse.
    pub(super) fn place(
        &self,
        (index, node): (usize, &Node<B>),
        coulomb: bool,
        constraints: &mut Vec<Constraint<B>>,
    ) -> [[f64; B]; 2] {
        let normal = |value: f64| -> [f64; B] { from_fn(|row| if row == 0 { value } else { 0.0 }) };
        let (round, mut stretch) = match node.shape {
            Shape::Free => return [from_fn(|row| f64::from(row < node.rows)), self.impulse()],
            Shape::Interval { lower, upper } => {
                let room = (0.5 * (upper - lower)).min(self.clearance());
                let impulse = self.impulse()[0].max(lower + room).min(upper - room);
                let gaps = [(1.0, impulse - lower), (-1.0, upper - impulse)];
                let movable = gaps.iter().all(|&(_, gap)| gap > 0.0);
                for (sign, gap) in gaps.into_iter().filter(|(_, gap)| movable && gap.is_finite()) {
                    let [signs, x, y] = [sign, gap, self.tau() / gap].map(normal);
                    constraints.push(Constraint::new(index, signs, x, y));
                }
                return [normal(movable.into()), normal(impulse)];
            }
            Shape::Round(_) | Shape::Pyramid { .. } => (node.shape.rounded(), normal(1.0)),
        };
        let groups = || round.iter().flat_map(|round| round.groups()).filter(|&(_, mu)| mu > 0.0);
        let (count, first) = (groups().count(), constraints.len());
        let sliding = match self {
            Self::Far { .. } => 0.0,
            Self::Near { velocity, .. } => {
                groups().map(|(rows, mu)| mu * norm(velocity[rows].iter().map(|&it| [it]))).sum()
            }
        };
        for (rows, mu) in groups().chain((count == 0).then_some((1..1, 0.0))) {
            let signs: [f64; B] = from_fn(|row| f64::from(row == 0 || rows.contains(&row)));
            stretch[rows].fill(mu);
            let [x, y] =
                self.pair(&times(&signs, &stretch), (count.max(1) as f64, sliding), coulomb);
            constraints.push(Constraint::new(index, signs, x, y));
        }
        let own = &mut constraints[first..];
        let (shared, mut unknown) =
            (own.iter().map(|it| it.x[0]).sum::<f64>() / own.len() as f64, [0.0; B]);
        for constraint in own {
            constraint.x = constraint.x.map(|entry| entry * (shared / constraint.x[0]));
            unknown = plus(&unknown, 1.0, &constraint.x);
        }
        unknown[0] = shared;
        [stretch, times(&stretch, &unknown)]
    }
}
