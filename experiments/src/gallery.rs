//! Figures, `claims.csv` and the gallery, all made from the saved data.

use std::collections::BTreeMap;
use std::path::Path;

use signorini::formats::io;

use crate::claim::{Judged, Verdict};
use crate::record::{Record, Source};
use crate::{Data, Experiment, Page, Paper, Result, Size, ownership, table};

/// Text is only ever added at its end, so that the galleries of earlier versions are recognised.
const HEAD: &str = "# Results

Figures from four papers on frictional contact, reproduced, with a verdict on each claim. The
experiment binaries write this page from the saved data: change them, not the page.

A verdict is computed by the criterion beside it. `differs` is a finding, and comes with its likely
cause. The papers' times are from other hardware, so only growth and ratios are compared.

Each cause says whether it was measured or is a guess. A claim is `inconclusive` if seeds, timings or
the settings that its paper leaves open disagree, or if the run was too coarse to judge it. A figure
like 2 (1 to 3) is the median of such runs, with the least and the greatest.";

/// Begins a paper's section.
const SECTION: &str = "\n## ";

/// The header of `claims.csv`.
const CLAIM_COLUMNS: &[u8] = b"claim,paper,measured,verdict,criterion,cause,figure";

/// Fails if a file that no run wrote has the name of the gallery, the claims or a record.
pub(crate) fn check(paper: &Paper, out: &Path) -> Result {
    read(&out.join("README.md"))?;
    let folder = out.join(paper.name);
    for experiment in paper.experiments {
        Data::open(&folder, experiment.name)?;
    }
    ownership::check_table(&folder.join("claims.csv"), CLAIM_COLUMNS)
}

/// Redraws everything that `out` holds of this paper. Returns the verdicts.
pub(crate) fn publish(paper: &Paper, out: &Path) -> Result<Vec<Judged>> {
    let (mut claims, mut entries) = (Vec::new(), Vec::new());
    for experiment in paper.experiments {
        let (entry, judged) = publish_experiment(paper, experiment, out)
            .map_err(|error| format!("{}: {error}", experiment.name))?;
        entries.push(entry);
        claims.extend(judged);
    }
    io::write_bytes(out.join(paper.name).join("claims.csv"), table::print(&claims)?)?;

    let count = |verdict| claims.iter().filter(|claim| claim.verdict == verdict).count();
    let counts = [Verdict::Reproduced, Verdict::Differs, Verdict::Inconclusive, Verdict::NotRun]
        .map(|verdict| format!("{} `{verdict}`", count(verdict)));
    let Paper { name, citation, .. } = paper;
    let summary = format!("{citation}.\n\n[Claims]({name}/claims.csv): {}.", counts.join(", "));
    replace_section(
        &out.join("README.md"),
        name,
        &format!("{summary}\n\n{}", entries.join("\n\n")),
    )?;
    Ok(claims)
}

fn publish_experiment(
    paper: &Paper,
    experiment: &Experiment,
    out: &Path,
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
    let gallery = read(&out.join("README.md"))?;
    for (file, image) in &page.images {
        let link = format!("]({}/{file})", paper.name);
        ownership::check_image(&folder.join(file), gallery.contains(&link))?;
        image.write(&folder.join(file))?;
        entry.push(format!("![{title}{link}"));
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
fn replace_section(path: &Path, name: &str, body: &str) -> Result {
    let old = read(path)?;
    let sections = old.split(SECTION).skip(1).filter_map(|section| section.split_once('\n'));
    let mut sections: BTreeMap<&str, &str> = sections.collect();
    sections.insert(name, body);
    let mut page = format!("{HEAD}\n");
    page.extend(
        sections.iter().map(|(name, body)| format!("{SECTION}{name}\n\n{}\n", body.trim())),
    );
    Ok(io::write_bytes(path, page)?)
}

/// The gallery so far. Its head is written anew each time, so no text of a user's may stand there.
fn read(path: &Path) -> Result<String> {
    let text = if path.exists() { io::read_text(path)?.replace('\r', "") } else { HEAD.into() };
    let head = text.split(SECTION).next().unwrap_or_default().trim_end();
    if head.is_empty() || !HEAD.starts_with(head) {
        return Err(format!("{} is not a gallery; choose another --out", path.display()).into());
    }
    Ok(text)
}
