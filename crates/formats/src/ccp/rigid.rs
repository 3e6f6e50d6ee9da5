//! Bodies, contacts and scalar rows in JSON. A fixed body is `null`.

use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};
use signorini_problem::{FIXED, RigidBody, RigidContact, RigidRow};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Body {
    mass: f64,
    /// By rows.
    inertia: [[f64; 3]; 3],
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Contact {
    bodies: [Index; 2],
    normal: [f64; 3],
    tangent: [f64; 3],
    arms: [[f64; 3]; 2],
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    bodies: [Index; 2],
    jacobians: [[f64; 6]; 2],
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(from = "Option<u32>", into = "Option<u32>")]
struct Index(u32);

impl From<Option<u32>> for Index {
    fn from(body: Option<u32>) -> Self {
        Self(body.unwrap_or(FIXED))
    }
}

impl From<Index> for Option<u32> {
    fn from(Index(body): Index) -> Self {
        (body != FIXED).then_some(body)
    }
}

impl From<&RigidBody> for Body {
    fn from(body: &RigidBody) -> Self {
        Self { mass: body.mass, inertia: body.inertia.transpose().into() }
    }
}

impl From<Body> for RigidBody {
    fn from(body: Body) -> Self {
        Self { mass: body.mass, inertia: Matrix3::from(body.inertia).transpose() }
    }
}

impl From<RigidContact> for Contact {
    fn from(RigidContact { bodies, normal, tangent, arms }: RigidContact) -> Self {
        let (normal, tangent) = (normal.into(), tangent.into());
        Self { bodies: bodies.map(Index), normal, tangent, arms: arms.map(Into::into) }
    }
}

impl From<Contact> for RigidContact {
    fn from(Contact { bodies, normal, tangent, arms }: Contact) -> Self {
        let (bodies, arms) = (bodies.map(|index| index.0), arms.map(Into::into));
        Self { bodies, normal: normal.into(), tangent: tangent.into(), arms }
    }
}

impl From<&RigidRow> for Row {
    fn from(row: &RigidRow) -> Self {
        Self { bodies: row.bodies.map(Index), jacobians: row.jacobians.map(Into::into) }
    }
}

impl From<Row> for RigidRow {
    fn from(row: Row) -> Self {
        Self { bodies: row.bodies.map(|index| index.0), jacobians: row.jacobians.map(Into::into) }
    }
}
