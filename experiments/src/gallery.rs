//! Figures, `claims.csv` and the gallery, all made from the saved data.

use std::collections::BTreeMap;
use std::path::Path;

use signorini::formats::io::{self, Outputs};

use crate::claim::{Judged, Verdict};
use crate::record::{Record, Source};
use crate::{Data, Experiment, Page, Paper, Result, Size, table};

const HEAD: &str = "# Results

Figures from four papers on frictional contact, reproduced, with a verdict on each claim. The
experiment binaries write this page from the saved data: change them, not the page.
[The leaderboard](leaderboard/README.md) ranks the solvers.

A verdict is computed by the criterion beside it. `differs` is a finding, and comes with its likely
cause. The papers' times are from other hardware, so only growth and ratios are compared.

Each cause says whether it was measured or is a guess. A claim is `inconclusive` if seeds, timings or
the settings that its paper leaves open disagree, or if the run was too coarse or too small to judge it.
A figure like 2 (1 to 3) is the median of such runs, with the least and the greatest.";

/// Begins a paper's section.
const SECTION: &str = "\n## ";

pub(crate) const GALLERY: &str = "README.md";
pub(crate) const CLAIMS: &str = "claims.csv";

/// Redraws everything that `out` holds of this paper. Returns the verdicts.
pub(crate) fn publish(paper: &Paper, out: &Path, outputs: &Outputs) -> Result<Vec<Judged>> {
    let (mut claims, mut entries) = (Vec::new(), Vec::new());
    for experiment in paper.experiments {
        let (entry, judged) = publish_experiment(paper, experiment, out, outputs)
            .map_err(|error| format!("{}: {error}", experiment.name))?;
        entries.push(entry);
        claims.extend(judged);
    }
    outputs.write_bytes(out.join(paper.name).join(CLAIMS), table::print(&claims)?)?;

    let count = |verdict| claims.iter().filter(|claim| claim.verdict == verdict).count();
    let counts = [Verdict::Reproduced, Verdict::Differs, Verdict::Inconclusive, Verdict::NotRun]
        .map(|verdict| format!("{} `{verdict}`", count(verdict)));
    let Paper { name, citation, .. } = paper;
    let summary = format!("{citation}.\n\n[Claims]({name}/claims.csv): {}.", counts.join(", "));
    let path = out.join(GALLERY);
    let page = with_section(&path, name, &format!("{summary}\n\n{}", entries.join("\n\n")));
    outputs.write_bytes(path, page)?;
    Ok(claims)
}

fn publish_experiment(
    paper: &Paper,
    experiment: &Experiment,
    out: &Path,
    outputs: &Outputs,
) -> Result<(String, Vec<Judged>)> {
    let (folder, Experiment { name, title, .. }) = (out.join(paper.name), *experiment);
    let data = Data::open(&folder, name)?;
    let claims = experiment.claims.iter().map(|claim| claim.judge(name, data.as_ref()));
    let claims = claims.collect::<Result<Vec<_>>>()?;

    let mut page = Page::default();
    match &data {
        Some(data) => (experiment.draw)(data, &mut page)?,
        None => page.caption("Not run."),
    }
    let record = data.map(|data| data.record);
    page.caption(command(paper, experiment, record.as_ref()));
    if !claims.is_empty() {
        page.table(["Claim", "Paper", "Criterion", "Measured", "Verdict"], claims.iter().map(row));
    }
    if let Some(record) = &record {
        page.caption(provenance(paper, name, record));
    }
    let mut entry = vec![format!("### {title}")];
    for (file, image) in &page.images {
        image.write(&folder.join(file), outputs)?;
        entry.push(format!("![{title}]({}/{file})", paper.name));
    }
    entry.extend(page.paragraphs);
    Ok((entry.join("\n\n"), claims))
}

fn command(paper: &Paper, experiment: &Experiment, record: Option<&Record>) -> String {
    let feature = experiment.feature.map(|name| format!(" --features {name}")).unwrap_or_default();
    let size = match record.map_or(Size::Full, |record| record.size) {
        Size::Tiny => " --tiny",
        Size::Reduced => "",
        Size::Full => " --full",
    };
    let seed = record.map(|record| record.seed).filter(|&seed| seed != crate::command::SEED);
    let seed = seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
    let cargo = format!("cargo run --release -p signorini-experiments{feature} --bin");
    format!("```sh\n{cargo} {} -- {}{size}{seed}\n```", paper.name, experiment.name)
}

fn row(claim: &Judged) -> [String; 5] {
    let cause = if claim.cause.is_empty() { String::new() } else { format!(": {}", claim.cause) };
    let verdict = format!("**{}**{cause}", claim.verdict);
    [claim.claim, claim.paper, claim.criterion, &claim.measured, &verdict].map(String::from)
}

fn provenance(paper: &Paper, experiment: &str, record: &Record) -> String {
    let sources = [
        (Source::Paper, "From the paper"),
        (Source::Reduced, "Less than in the paper"),
        (Source::Ours, "Our choice"),
    ];
    let mut lines = Vec::new();
    for (source, heading) in sources {
        let chosen = record.parameters.iter().filter(|parameter| parameter.source == source);
        let chosen: Vec<_> =
            chosen.map(|one| format!("{} = {}", one.name, plain(&one.value))).collect();
        if !chosen.is_empty() {
            lines.push(format!("- {heading}: {}.", chosen.join("; ")));
        }
    }
    let link = |file: &String| format!("[{file}]({}/{file})", paper.name);
    let tables: Vec<String> = record.tables.iter().map(link).collect();
    lines.push(format!("- Data: {}.", tables.join(", ")));
    let Record { commit, profile, machine, threads, seed, .. } = record;
    lines.push(format!(
        "- [Run]({}/{experiment}.json): commit {commit}, {profile} build, seed {seed}, {threads} \
         thread{} ({machine}).",
        paper.name,
        if *threads == 1 { "" } else { "s" },
    ));
    lines.join("\n")
}

fn plain(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string().trim_end_matches(".0").into(),
    }
}

/// Each binary owns one section of the gallery, and leaves the others as they are.
fn with_section(path: &Path, name: &str, body: &str) -> String {
    let old = io::read_text(path).unwrap_or_default();
    let sections = old.split(SECTION).skip(1).filter_map(|section| section.split_once('\n'));
    let mut sections: BTreeMap<&str, &str> = sections.collect();
    sections.insert(name, body);
    let mut page = format!("{HEAD}\n");
    page.extend(
        sections.iter().map(|(name, body)| format!("{SECTION}{name}\n\n{}\n", body.trim())),
    );
    page
}
