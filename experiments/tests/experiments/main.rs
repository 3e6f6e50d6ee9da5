//! Every experiment at its tiny size, and the command line that they share.

mod anitescu_tasora;
mod command;
mod negrut_serban_tasora;
mod numbers;
mod renouf_acary;
mod support;
mod tasora_anitescu;
