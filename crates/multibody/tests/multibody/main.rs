//! The multibody engine against closed forms and independent methods.

mod collision;
mod dynamics;
mod jacobians;
mod joints;
mod refusals;
mod runs;
mod support;
