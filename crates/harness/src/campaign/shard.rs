//! One of several equal parts of a campaign.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{CampaignError, Result, ensure};

/// Part `I/N` of a campaign, counted from 1: every N-th problem, with all its solvers, so that the
/// times on one problem come from one machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The whole campaign.
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    /// The most shards.
    pub const MAX_COUNT: u32 = 100_000;

    /// Part `index` of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self> {
        let most = Self::MAX_COUNT;
        let sound = (1..=count).contains(&index) && count <= most;
        ensure!(sound, "there is no shard {index}/{count}; use I/N with 1 ≤ I ≤ N ≤ {most}");
        Ok(Self { index, count })
    }

    /// I.
    pub fn index(self) -> u32 {
        self.index
    }

    /// N.
    pub fn count(self) -> u32 {
        self.count
    }

    pub(crate) fn holds(self, problem: usize) -> bool {
        problem % self.count as usize + 1 == self.index as usize
    }
}

impl FromStr for Shard {
    type Err = CampaignError;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| part.trim().parse().ok();
        match text.split_once('/').map(|(index, count)| (number(index), number(count))) {
            Some((Some(index), Some(count))) => Self::new(index, count),
            _ => Err(CampaignError::new(format!("{text:?} is not a shard such as 2/8"))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = CampaignError;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
