//! The nodes that scalar code updates, in the judge's scaled variables.

mod node;
pub(crate) mod vector;

pub(crate) use node::{Node, width, with_width};
