//! The Slurm array script of a campaign.

use std::path::{Path, PathBuf};

use signorini_problem::Registry;

use crate::error::{CampaignError, Result, at};
use crate::{Campaign, Entrant, Shard};

/// Tasks in the array unless told otherwise, if there are as many problems.
const USUAL_SHARDS: usize = 16;
/// The highest index of a task under Slurm's default `MaxArraySize` of 1001.
const HIGHEST_USUAL_INDEX: u32 = 1000;
/// Slurm takes only one of these.
const MEMORY_OPTIONS: [&str; 3] = ["--mem", "--mem-per-cpu", "--mem-per-gpu"];
/// Each of these asks for GPUs, as do all that begin with one of them.
const GPU_OPTIONS: [&str; 3] = ["--gpus", "--gres", "-G"];

/// A job array whose task I runs shard I of a campaign into `OUT/shard-I`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sbatch {
    /// The program that the nodes run.
    pub program: PathBuf,
    /// The campaign file.
    pub campaign: PathBuf,
    /// The folder of the results.
    pub out: PathBuf,
    /// The number of tasks; by default one a problem, up to 16.
    pub shards: Option<u32>,
    /// Further options of `sbatch`, such as `--partition=short`.
    pub options: Vec<String>,
}

impl Sbatch {
    /// The usual array. All three paths must be the same on the nodes.
    pub fn new(program: PathBuf, campaign: PathBuf, out: PathBuf) -> Self {
        Self { program, campaign, out, shards: None, options: Vec::new() }
    }

    /// The script, once the campaign has been checked against `registry`.
    pub fn script(&self, registry: &Registry) -> Result<String> {
        let campaign = Campaign::read(&self.campaign)?;
        let problems = campaign.check(registry).map_err(at(&self.campaign))?;
        let shards = self.shards.unwrap_or(problems.min(USUAL_SHARDS) as u32);
        Shard::new(1, shards)?;
        let name = crate::campaign::plain_name(&campaign.name);
        let mut options = vec![
            format!("--job-name={name}"),
            format!("--array=1-{shards}"),
            "--ntasks=1".into(),
            format!("--cpus-per-task={}", campaign.threads),
            format!("--output=slurm-{name}-%A_%a.log"),
        ];
        let given = Directive::parse(&self.options)?;
        if !given.iter().any(|option| MEMORY_OPTIONS.contains(&&*option.name)) {
            // A solver must meet the campaign's limit before the job meets Slurm's.
            let memory = campaign.limits.memory_mb.map(|limit| (1.25 * limit + 256.0).ceil());
            options.extend(memory.map(|memory| format!("--mem={memory}M")));
        }
        let asks_for_gpu =
            |option: &Directive| GPU_OPTIONS.iter().any(|x| option.name.starts_with(x));
        if campaign.solvers.iter().any(Entrant::uses_gpu) && !given.iter().any(asks_for_gpu) {
            options.push("--gres=gpu:1".into());
        }
        options.extend(given.iter().map(Directive::text));
        let options: String = options.iter().map(|option| format!("#SBATCH {option}\n")).collect();
        let (program, file, out) =
            (quoted(&self.program)?, quoted(&self.campaign)?, quoted(&self.out)?);
        Ok(format!(
            r#"#!/bin/sh
{options}
# Submit this again to finish what a task left undone. Then merge the shards:
#     signorini report "$out"
set -eu
signorini={program}
campaign={file}
out={out}
exec "$signorini" compare "$campaign" \
    --shard "$SLURM_ARRAY_TASK_ID/{shards}" --out "$out/shard-$SLURM_ARRAY_TASK_ID"
"#
        ))
    }

    /// What may keep Slurm from accepting the script.
    pub fn warning(&self) -> Option<String> {
        let shards = self.shards.filter(|&shards| shards > HIGHEST_USUAL_INDEX)?;
        Some(format!(
            "Slurm refuses task {shards} of an array unless its MaxArraySize, 1001 by default, is \
             larger; `scontrol show config` tells"
        ))
    }
}

/// An option of `sbatch` with its value, if it has one.
struct Directive {
    name: String,
    value: Option<String>,
}

impl Directive {
    /// Reads words as `sbatch` would on its own command line.
    fn parse(words: &[String]) -> Result<Vec<Self>> {
        let mut directives: Vec<Self> = Vec::new();
        for word in words {
            let wrong = || {
                let example = "--time=2:00:00 or -p short";
                CampaignError::new(format!(
                    "{word:?} is not an option of sbatch, such as {example}"
                ))
            };
            let (name, value) = word.split_once('=').map_or((&**word, None), |x| (x.0, Some(x.1)));
            if word.contains(char::is_control) {
                return Err(wrong());
            } else if !word.starts_with('-') {
                let open = directives.last_mut().filter(|last| last.value.is_none());
                open.ok_or_else(wrong)?.value = Some(word.clone());
            } else if name.contains(' ') {
                // Several words came in one pair of quotes, as in "-p short".
                let parts = shlex::split(word).filter(|parts| parts.len() > 1).ok_or_else(wrong)?;
                directives.extend(Self::parse(&parts)?);
            } else if !word.starts_with("--") {
                // A short option's value may be attached, and may hold an equals sign.
                directives.push(Self { name: word.clone(), value: None });
            } else {
                directives.push(Self { name: name.into(), value: value.map(unquoted) });
            }
        }
        Ok(directives)
    }

    /// As it stands after `#SBATCH`, where a space ends a word and `#` starts a comment.
    fn text(&self) -> String {
        let Some(value) = &self.value else { return self.name.clone() };
        let joint = if self.name.starts_with("--") { "=" } else { " " };
        if !value.is_empty() && !value.contains([' ', '#', '"', '\'', '\\']) {
            return format!("{}{joint}{value}", self.name);
        }
        let escaped = value.replace('\\', r"\\").replace('"', r#"\""#);
        format!("{}{joint}\"{escaped}\"", self.name)
    }
}

/// A value without the quotes that its user has put around it for Slurm.
fn unquoted(value: &str) -> String {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value).into()
}

/// The absolute path as one word of the shell.
fn quoted(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(at(path))?;
    let text = absolute.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| at(path)("a script cannot hold the characters of this path"))?;
    Ok(shlex::try_quote(text).map_err(CampaignError::new)?.into())
}
