//! Records the commit from which the code is built, for the reports of campaigns.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn commit() -> Option<String> {
    // A packaged copy may lie in the repository of another project.
    git(&["ls-files", "--error-unmatch", "build.rs", "../problem/Cargo.toml"])?;
    // Watching the code rather than git spares a rebuild, and a campaign its saved rows, when a
    // commit changes no code.
    for folder in std::fs::read_dir("..").ok()?.flatten().map(|entry| entry.path().join("src")) {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    let changes = git(&["status", "--porcelain", "..", "../../Cargo.lock"])?;
    let remark = if changes.is_empty() { "" } else { "-dirty" };
    Some(git(&["rev-parse", "--short=12", "HEAD"])? + remark)
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let commit = commit().unwrap_or_else(|| format!("release {}", env!("CARGO_PKG_VERSION")));
    println!("cargo::rustc-env=SIGNORINI_COMMIT={commit}");
}
