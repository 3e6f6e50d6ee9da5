//! The `signorini` command.

fn main() -> std::process::ExitCode {
    signorini::cli::main(signorini::solvers::registry())
}
