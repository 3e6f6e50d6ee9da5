//! The report as one page that needs no other file and no network.

use super::View;
use super::cases::Cases;
use super::table::{Table, html, three_digits};
use super::tables::{self, HEAT, counted};
use crate::statistics::SHIFT_SECONDS;
use crate::{Limits, Results, Section};

/// Up to so many pairs of a problem and a law are drawn into the page; more are drawn on demand.
const DRAWN_CASES: usize = 12;
/// A section with more problems than this starts with its long parts folded.
const UNFOLDED_PROBLEMS: usize = 60;
/// A machine that gives its solvers less than this share of a core is busy with other work.
const BUSY_SHARE: f64 = 0.8;
const MOST_FAULTS: usize = 500;

/// The figures of a section, as SVG.
pub(super) struct Drawings {
    pub(super) profiles: String,
    pub(super) precision: String,
    pub(super) growth: Option<String>,
}

pub(super) struct Page {
    text: String,
    sections: usize,
    cases: usize,
    /// `None` if the cases are drawn into the page.
    packed: Option<Cases>,
}

impl Page {
    pub(super) fn new(results: &Results, sections: &[Section<'_>]) -> Self {
        let title = html(results.name());
        let mut text = format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n",
            include_str!("report.css")
        );
        for warning in results.warnings() {
            text += &format!("<p class=warning>Warning: {}.</p>\n", html(warning));
        }
        text += &conditions(results);
        text += "<p>Each law is another problem with other answers, so solvers are ranked only \
                 within a law. One judge computes every residual, off the solvers' clocks. Click a \
                 column's heading to sort by it.</p>\n<nav>";
        for (index, section) in sections.iter().enumerate() {
            let problems = counted(section.problems().len(), "problem");
            text += &format!("<a href=#law{index}>{} ({problems})</a>", section.law());
        }
        text += "</nav>\n";
        if let Some(faults) = tables::faults(results, MOST_FAULTS) {
            let open = if faults.rows.len() <= DRAWN_CASES { " open" } else { "" };
            let (title, table) = (faults.title(), faults.html(None));
            text += &format!("<details{open}><summary>{title}</summary>{table}</details>\n");
        }
        let cases: usize = sections.iter().map(|section| section.problems().len()).sum();
        let curves =
            sections.iter().map(|section| section.problems().len() * section.solvers().len());
        let packed = (cases > DRAWN_CASES).then(|| Cases::new(curves.sum()));
        Self { text, sections: 0, cases: 0, packed }
    }

    /// Starts a section, whose cases follow.
    pub(super) fn add_section(
        &mut self,
        view: &View<'_>,
        summary: &Table,
        times: &Table,
        drawings: &Drawings,
    ) {
        self.close_section();
        let (level, costs) = view.tightest();
        let text = &mut self.text;
        *text += &format!(
            "<h2 id=law{}>Law: {}</h2>\n<h3>Success and mean time</h3>\n\
             <p>Shifted geometric means of the CPU time of set-up and iteration (shift {} ms), over \
             {}. A failure counts as {} s.</p>\n{}",
            self.sections,
            view.section.law(),
            1e3 * SHIFT_SECONDS,
            counted(costs.problems(), "problem"),
            three_digits(costs.failure_seconds()),
            summary.html(None)
        );
        self.sections += 1;
        for note in summary.notes() {
            *text += &format!("<p class=aside>{}</p>\n", html(note));
        }
        *text += "<h3>Performance profiles</h3>\n<p>The share of the problems that a solver solves \
                  within τ times the best solver's time. The left edge shows how often it is the \
                  fastest, the right edge how often it succeeds. With few problems, the curves \
                  are drawn a little apart.</p>\n";
        *text += &figure(&drawings.profiles);
        *text += "<h3>Work against precision</h3>\n";
        *text += &figure(&drawings.precision);
        if let Some(growth) = &drawings.growth {
            *text += "<h3>Time against size</h3>\n<p>The exponent, with its standard error, is \
                      fitted to the solved problems; failures stand at the time limit. It means \
                      little unless the problems are of one kind.</p>\n";
            *text += &figure(growth);
        }
        let open = if costs.problems() <= UNFOLDED_PROBLEMS { " open" } else { "" };
        let key = HEAT.map(|(most, class)| match most {
            1.0 => format!("<span class={class}>fastest</span>"),
            f64::INFINITY => format!("<span class={class}>slower</span>"),
            _ => format!("<span class={class}>within {most}×</span>"),
        });
        *text += &format!(
            "<details{open}><summary><h3>Heat map</h3></summary>\n\
             <p class=key>CPU time in ms to a residual of {level:e}: {}</p>\n<div class=heat>{}</div></details>\n\
             <details{open}><summary><h3>Convergence on each problem</h3></summary>\n",
            key.join(" "),
            times.html(Some(self.cases))
        );
    }

    fn close_section(&mut self) {
        if self.sections > 0 {
            self.text += "</details>\n";
        }
    }

    pub(super) fn add_case(&mut self, view: &View<'_>, problem: usize, svg: &str) {
        let Some(record) = view.section.problems().nth(problem) else { return };
        let facts = record.facts.as_ref().map_or(String::new(), |facts| {
            let (rows, contacts) = (counted(facts.rows, "row"), counted(facts.contacts, "contact"));
            format!("{rows}, {contacts}, {}, SHA-256 {:.8}", facts.form, record.hash)
        });
        let table = tables::details(view.section.rows(problem, 0.0));
        let (state, body) = match &mut self.packed {
            Some(packed) => {
                packed.add(view, problem, &table);
                ("class=packed", String::new())
            }
            None => ("open", figure(svg) + &table.html(None)),
        };
        self.text += &format!(
            "<details id=case{} {state}><summary>{} <small>{}</small></summary>{body}</details>\n",
            self.cases,
            html(&record.name),
            html(&facts)
        );
        self.cases += 1;
    }

    pub(super) fn finish(mut self) -> String {
        self.close_section();
        let cases = self.packed.map_or_else(|| "null".into(), Cases::json);
        format!(
            "{}<script type=application/json id=cases>{cases}</script>\n<script>\n{}</script>\n</html>\n",
            self.text,
            include_str!("report.js")
        )
    }
}

fn figure(svg: &str) -> String {
    format!("<figure class=scroll>{svg}</figure>\n")
}

/// How, where and with what the rows were measured.
fn conditions(results: &Results) -> String {
    let protocol = &results.protocol;
    let Limits { seconds, iterations, memory_mb } = protocol.limits;
    let limits = [
        seconds.map(|seconds| format!("{seconds} s")),
        iterations.map(|iterations| format!("{iterations} iterations")),
        memory_mb.map(|memory| format!("{memory} MB")),
    ];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    let tolerances: Vec<String> =
        protocol.tolerances.iter().map(|value| format!("{value:e}")).collect();
    let looser = match tolerances.len() {
        1 => "; times to looser residuals are read off the same solve",
        _ => ", each with a solve of its own",
    };
    let mut timing = format!(
        "median of {}, on {}",
        counted(protocol.repeats as usize, "run"),
        counted(protocol.threads, "thread")
    );
    let inside = || results.rows().iter().filter(|row| !row.solver.is_outside());
    let cpu: f64 = inside().map(|row| row.measurement.cpu.solver()).sum();
    let wall: f64 = inside().map(|row| row.measurement.wall.solver()).sum();
    if wall > 1.0 && cpu < BUSY_SHARE * wall {
        let share = 100.0 * cpu / wall;
        timing +=
            &format!("; the solvers got only {share:.0}% of a core, so time limits struck early");
    }
    let facts = [
        ("Tolerance", tolerances.join(", ") + looser),
        ("Limits", if limits.is_empty() { "none".into() } else { limits.join(", ") }),
        ("Timing", timing),
        ("Machine", results.distinct(|row| row.machine().to_string())),
        ("Commit", results.distinct(|row| row.commit().into())),
    ];
    let facts: String =
        facts.iter().map(|(name, fact)| format!("<dt>{name}<dd>{}", html(fact))).collect();
    format!("<dl>{facts}</dl>\n")
}
