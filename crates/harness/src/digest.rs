//! SHA-256 digests, which tell whether saved work still stands.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// 80 bits of the digest of a value's JSON.
pub(crate) fn of_value(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("plain data has a JSON form");
    format!("{:.20x}", Sha256::digest(json))
}
