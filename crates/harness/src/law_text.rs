//! A law as one word, such as `convex` or `coulomb:facets=8`.

use serde::{Deserialize, Serialize};
use signorini_problem::{Law, Options};

use crate::error::{CampaignError, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct LawText(pub(crate) Law);

impl TryFrom<String> for LawText {
    type Error = CampaignError;

    fn try_from(text: String) -> Result<Self> {
        let (name, words) = text.split_once(':').unwrap_or((&text, ""));
        let law = Law::named(&name.trim().to_lowercase()).map_err(|error| {
            CampaignError::new(format!("{error}, with facets as in coulomb:facets=8"))
        })?;
        let facets = || {
            let mut options = Options::parse(words.split(',').filter(|word| !word.is_empty()))?;
            let count = options.count("facets", 0, 3..=u64::from(Law::MAX_FACETS), "")?;
            options.finish().map(|()| (count > 0).then_some(count as u32))
        };
        law.with_facets(facets().map_err(CampaignError::new)?).map(Self).map_err(CampaignError::new)
    }
}

impl From<LawText> for String {
    fn from(LawText(law): LawText) -> Self {
        match law.facets() {
            Some(count) => format!("{}:facets={count}", law.name()),
            None => law.name().into(),
        }
    }
}

pub(crate) fn texts(laws: &[Law]) -> Vec<LawText> {
    laws.iter().copied().map(LawText).collect()
}
