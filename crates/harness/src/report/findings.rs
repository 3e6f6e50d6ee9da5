//! What a law's results come to, in a few sentences.

use super::View;
use super::table::three_digits;
use super::tables::{counted, two_digits};
use crate::{Outcome, Row};

/// A list names so many, and counts the rest.
const MOST_NAMED: usize = 3;
/// Mean times closer than this factor are within the noise of timing.
const LEVEL_WITH: f64 = 1.1;

pub(super) fn findings(view: &View<'_>) -> Vec<String> {
    if view.ranks_residuals() { by_residual(view) } else { by_time(view) }
}

fn by_residual(view: &View<'_>) -> Vec<String> {
    let (labels, ranking, budget) = (view.labels(), view.ranking(), view.budget_text());
    let problems = counted(view.residuals.problems(), "problem");
    let reach = |solver: usize| {
        let (residual, time) = (view.mean_residual(solver), 1e3 * view.mean(solver));
        format!("{} in {} ms", two_digits(residual), three_digits(time))
    };
    let mut ranking = ranking.into_iter().filter(|&solver| view.residuals.solved(solver) > 0);
    let Some(best) = ranking.next() else {
        return vec![format!("No solver gives an answer on {problems}.")];
    };
    let (name, reached) = (&labels[best], reach(best));
    let mut sentences = vec![format!(
        "After {budget} on {problems}, {name} has the lowest mean residual: {reached}."
    )];
    sentences
        .extend(ranking.next().map(|at| format!("Next is {}, with {}.", labels[at], reach(at))));
    let most = view.budget.and_then(|limits| limits.iterations);
    let is_unbound = |Row { measurement: run, .. }: &Row| {
        let kept = !run.is_uncounted && run.iterations.is_some() && run.iterations <= most;
        most.is_some() && matches!(run.status, Outcome::Ended(_)) && !kept
    };
    let unbound = view.section.solvers_with(0.0, is_unbound).into_iter().map(|at| &*labels[at]);
    sentences.extend(list(unbound.collect()).map(|names| {
        format!("No declared count shows that {names} kept to that many iterations.")
    }));
    sentences
}

fn by_time(view: &View<'_>) -> Vec<String> {
    let ((level, costs), labels, ranking) = (view.tightest(), view.labels(), view.ranking());
    let problems = counted(costs.problems(), "problem");
    let Some(&best) = ranking.first().filter(|&&best| costs.solved(best) > 0) else {
        return vec![format!("No solver reaches a residual of {level:e} on {problems}.")];
    };
    let (name, time) = (&labels[best], three_digits(1e3 * view.mean(best)));
    let solved = costs.solved(best);
    let mut sentences =
        vec![format!("{name} solves {solved} of {problems} to {level:e}, in a mean of {time} ms.")];
    if let Some(&second) = ranking.get(1).filter(|&&second| costs.solved(second) > 0) {
        let (factor, solved) = (view.mean(second) / view.mean(best), costs.solved(second));
        let pace = match factor < LEVEL_WITH {
            true => "is about as fast".into(),
            false => format!("takes {} times as long", three_digits(factor)),
        };
        sentences.push(format!("Next is {}, which solves {solved} and {pace}.", labels[second]));
    }
    let most = ranking.iter().map(|&solver| costs.solved(solver)).max().unwrap_or(0);
    let solving = |count: usize| {
        let solvers = ranking.iter().filter(|&&solver| costs.solved(solver) == count);
        list(solvers.map(|&solver| &*labels[solver]).collect())
    };
    if most > solved {
        sentences
            .extend(solving(most).map(|names| format!("The most, {most}, are solved by {names}.")));
    }
    sentences.extend(solving(0).map(|names| format!("No problem is solved by {names}.")));
    let is_open = |at: usize| ranking.iter().all(|&solver| costs.seconds(at, solver).is_none());
    let open = view.section.problems().enumerate().filter(|(at, _)| is_open(*at));
    let open = list(open.map(|(_, problem)| &*problem.name).collect());
    sentences.extend(open.map(|names| format!("No solver solves {names}.")));
    sentences
}

/// `a`, `a and b`, or `a, b, c and 2 more`.
fn list(mut names: Vec<&str>) -> Option<String> {
    let last = match names.len() > MOST_NAMED + 1 {
        true => format!("{} more", names.split_off(MOST_NAMED).len()),
        false => names.pop()?.into(),
    };
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}
