//! The `signorini` command.

#[cfg(target_os = "linux")]
mod allocator;

fn main() -> std::process::ExitCode {
    signorini::cli::main(signorini::solvers::registry())
}
