//! Cuts the Rust snippets out of the manual, for `tests/manual.rs` to run.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../docs");
    let (out, mut all) = (PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()), Vec::new());
    for entry in fs::read_dir("../docs")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let Some(page) = name.strip_suffix(".md") else { continue };
        let text = fs::read_to_string(format!("../docs/{name}"))?;
        for (number, rest) in text.split("```rust").enumerate().skip(1) {
            let (name, code) =
                (format!("{page}-{number}"), rest.split("```").next().unwrap_or(rest));
            fs::write(out.join(format!("{name}.rs")), format!("{{{code}}}"))?;
            all.push((name, code.to_owned()));
        }
    }
    fs::write(out.join("snippets.rs"), format!("{all:?}"))
}
