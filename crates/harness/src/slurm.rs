//! The Slurm array script of a campaign.

use std::path::{Path, PathBuf};

use signorini_problem::Registry;

use crate::error::{CampaignError, Result, at, ensure};
use crate::{Campaign, Shard};

/// Tasks in the array unless told otherwise, if there are as many problems.
const USUAL_SHARDS: usize = 16;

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
        // A solver must meet the campaign's limit before the job meets Slurm's.
        let memory = campaign.limits.memory_mb.map(|limit| (1.25 * limit + 256.0).ceil());
        options.extend(memory.map(|memory| format!("--mem={memory}M")));
        for option in &self.options {
            let sound = option.starts_with('-') && !option.contains(char::is_control);
            ensure!(sound, "{option:?} is not an option of sbatch, such as --time=2:00:00");
            options.push(option.clone());
        }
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
}

/// The absolute path as one word of the shell.
fn quoted(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(at(path))?;
    let text = absolute.to_str().filter(|text| !text.contains(char::is_control));
    let text = text.ok_or_else(|| at(path)("a script cannot hold the characters of this path"))?;
    Ok(shlex::try_quote(text).map_err(CampaignError::new)?.into())
}
