//! A cone in JSON.

use serde::{Deserialize, Serialize};
use signorini_problem::Cone;

use crate::error::{Fallible, ensure};
use crate::parts::friction_cone;

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "Fields", into = "Fields")]
pub(super) struct StoredCone(pub(super) Cone);

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = r#"a cone such as {"type": "friction", "mu": 0.5}"#)]
struct Fields {
    r#type: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    mu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dim: Option<u32>,
}

#[derive(Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Friction,
    Unilateral,
    Bilateral,
}

impl TryFrom<Fields> for StoredCone {
    type Error = Box<dyn std::error::Error>;

    fn try_from(Fields { r#type: kind, mu, dim }: Fields) -> Fallible<Self> {
        ensure!(mu.is_none() || kind == Kind::Friction, "only a friction cone has mu");
        Ok(Self(match kind {
            Kind::Friction => {
                friction_cone(dim.unwrap_or(3) as usize, mu.ok_or("a friction cone needs mu")?)?
            }
            Kind::Unilateral => {
                ensure!(
                    dim.unwrap_or(1) == 1,
                    "a unilateral cone has dim 1; list one for each row"
                );
                Cone::Unilateral
            }
            Kind::Bilateral => Cone::Bilateral { rows: dim.unwrap_or(1) },
        }))
    }
}

impl From<StoredCone> for Fields {
    fn from(StoredCone(cone): StoredCone) -> Self {
        let (kind, usual_rows) = match cone {
            Cone::Unilateral => (Kind::Unilateral, 1),
            Cone::Bilateral { .. } => (Kind::Bilateral, 1),
            _ => (Kind::Friction, 3),
        };
        let dim = (cone.rows() != usual_rows).then_some(cone.rows() as u32);
        Self { r#type: kind, mu: cone.mu(), dim }
    }
}

impl From<StoredCone> for Cone {
    fn from(stored: StoredCone) -> Self {
        stored.0
    }
}
