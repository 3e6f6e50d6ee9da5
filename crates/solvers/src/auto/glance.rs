//! A few sweeps on the rows of a tiny assembled problem, as they stand. Many such problems are solved
//! in less time than laying them out as an island would take.

use std::array::from_fn;

use nalgebra_sparse::CsrMatrix;
use signorini_problem::{Breakdown, Budget, Form, Iteration, Law, Problem, Progress, Projector};

use super::{Auto, policy};
use crate::engine::{SMOOTHING, Steps};
use crate::layout::vector::{dot, minus, times};
use crate::layout::{Node, width};

/// The most rows of the problem, and of a cone.
const MOST_ROWS: usize = 36;
const WIDTH: usize = 3;
/// The sweeps' progress is reviewed after every so many.
const PERIOD: usize = 4;
/// So many updates of a node take about as long as an island's set-up and a few Newton steps.
const MOST_UPDATES: usize = 400;
/// The first forecasts are too gloomy, so none ends the sweeps before so many updates.
const FEWEST_UPDATES: usize = 100;
/// The sweeps end when they change the impulses by this share of the error that is allowed.
const SETTLED: f64 = 0.05;

/// The first iteration is the sweeps, if they settle. All others are those of the `rest`.
pub(super) struct Glance<'p> {
    solver: Auto,
    problem: &'p Problem,
    matrix: &'p CsrMatrix<f64>,
    law: Law,
    free: Vec<f64>,
    guess: Vec<f64>,
    /// What the sweeps have made of the guess, and their number.
    impulses: Vec<f64>,
    sweeps: usize,
    /// Prepared when it is first needed, and started from the guess.
    rest: Option<Box<dyn Iteration + 'p>>,
    is_handed_over: bool,
}

impl<'p> Glance<'p> {
    /// `None` unless the problem is assembled and tiny.
    pub(super) fn new(solver: Auto, problem: &'p Problem, law: Law) -> Option<Self> {
        let Form::Assembled(matrix) = problem.form() else { return None };
        let is_tiny = problem.rows() <= MOST_ROWS && width(problem, &Projector::new(law)) <= WIDTH;
        is_tiny.then(|| Self {
            solver,
            problem,
            matrix,
            law,
            free: Vec::new(),
            guess: Vec::new(),
            impulses: Vec::new(),
            sweeps: 0,
            rest: None,
            is_handed_over: false,
        })
    }

    /// The node's `N_ii + R_i`, scaled.
    fn diagonal(&self, node: &Node<WIDTH>) -> [[f64; WIDTH]; WIDTH] {
        let ((starts, columns, values), mut block) =
            (self.matrix.csr_data(), [[0.0; WIDTH]; WIDTH]);
        for (i, row) in node.span().enumerate() {
            for at in
                (starts[row]..starts[row + 1]).filter(|&at| node.span().contains(&columns[at]))
            {
                block[i][columns[at] - node.start] = values[at];
            }
            block[i][i] += self.problem.compliance().map_or(0.0, |all| all[row]);
        }
        from_fn(|i| from_fn(|j| block[i][j] / (node.roots[i] * node.roots[j])))
    }

    /// The node's rows of `(N + R)γ + d`.
    #[inline(always)]
    fn velocity(&self, node: &Node<WIDTH>) -> [f64; WIDTH] {
        let ((starts, columns, values), mut velocity) = (self.matrix.csr_data(), [0.0; WIDTH]);
        for (sum, row) in velocity.iter_mut().zip(node.span()) {
            let own = self.problem.compliance().map_or(0.0, |all| all[row] * self.impulses[row]);
            let terms =
                (starts[row]..starts[row + 1]).map(|at| values[at] * self.impulses[columns[at]]);
            *sum = terms.fold(self.free[row] + own, |sum, term| sum + term);
        }
        velocity
    }

    /// Sweeps until the impulses settle, and says whether they did. It gives up as soon as that
    /// promises to take too long.
    fn settle(&mut self, tolerance: f64) -> bool {
        let (projector, mut load) = (Projector::new(self.law), 0.0);
        let nodes = Node::<WIDTH>::list(self.problem, &projector, WIDTH);
        let mut all_steps: Vec<Steps<WIDTH>> = Vec::with_capacity(nodes.len());
        for node in &nodes {
            let own = (&node.shape, node.rows);
            all_steps.push(SMOOTHING.steps(&self.diagonal(node), own, self.law.is_coulomb()));
            let free = node.take(&self.free, |d, root| d / root);
            let error = projector.error(&node.shape, &[0.0; WIDTH], &free);
            load += dot(&error, &error);
        }
        let (goal, mut before) = (SETTLED * tolerance * load.sqrt(), 0.0);
        loop {
            let mut squares = 0.0;
            for (node, steps) in nodes.iter().zip(&all_steps) {
                let (scales, relaxation) = (node.roots.map(f64::recip), SMOOTHING.relaxation());
                let (velocity, old) = (
                    times(&scales, &self.velocity(node)),
                    node.take(&self.impulses, |x, root| x * root),
                );
                let new = relaxation.alart_curnier(&projector, (&node.shape, steps), velocity, old);
                for (impulse, new) in
                    self.impulses[node.span()].iter_mut().zip(times(&scales, &new))
                {
                    *impulse = new;
                }
                squares += dot(&minus(&new, &old), &minus(&new, &old));
            }
            let change = f64::sqrt(squares);
            self.sweeps += 1;
            if change <= goal {
                return change.is_finite();
            }
            if self.sweeps == 1 {
                before = change;
            } else if self.sweeps % PERIOD == 1 {
                let ahead = PERIOD as f64 * policy::periods_to_goal(before, change, goal);
                let (done, ahead) = (self.sweeps * nodes.len(), ahead * nodes.len() as f64);
                if done >= FEWEST_UPDATES && done as f64 + ahead > MOST_UPDATES as f64 {
                    return false;
                }
                before = change;
            }
        }
    }
}

impl Iteration for Glance<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        (self.free, self.guess) = (free_velocity.to_vec(), guess.to_vec());
        (self.impulses, self.sweeps, self.is_handed_over) = (guess.to_vec(), 0, false);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        // If the judge turns the sweeps down, the rest may need an iteration.
        let has_room = budget.tolerance > 0.0 && budget.iterations_left > 1;
        if self.sweeps == 0 && !self.is_handed_over && has_room && self.settle(budget.tolerance) {
            return Ok(Progress::after(1));
        }
        let rest = match &mut self.rest {
            Some(rest) => rest,
            None => {
                let rest = self.solver.escalation(self.problem, self.law);
                self.rest.insert(rest.map_err(|reason| Breakdown::new(reason.to_string()))?)
            }
        };
        if !std::mem::replace(&mut self.is_handed_over, true) {
            rest.start(&self.free, &self.guess);
        }
        rest.advance(budget)
    }

    fn impulses(&self, out: &mut [f64]) {
        match self.rest.as_ref().filter(|_| self.is_handed_over) {
            Some(rest) => rest.impulses(out),
            None => out.copy_from_slice(&self.impulses),
        }
    }

    fn is_short_of(&self, tolerance: f64) -> bool {
        self.is_handed_over && self.rest.as_ref().is_some_and(|rest| rest.is_short_of(tolerance))
    }

    fn notes(&self) -> Vec<(String, String)> {
        let rest = self.rest.as_ref().filter(|_| self.is_handed_over);
        let mut notes = rest.map_or_else(Vec::new, |rest| rest.notes());
        if self.sweeps > 0 {
            notes.insert(0, ("first sweeps".into(), self.sweeps.to_string()));
        }
        notes
    }
}
