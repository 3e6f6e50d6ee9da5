//! Sizes that a file claims but cannot back, and the stated limits.

use std::fs::File;

use signorini_formats::io::MAX_TEXT_BYTES;
use signorini_formats::{MAX_ROWS, read_problem, read_solution};

use crate::support::{assert_refused, parse, with_file};

fn empty_matrix(size: usize) -> String {
    format!(r#"{{"shape": [{size}, {size}], "rows": [], "cols": [], "values": []}}"#)
}

#[test]
fn more_rows_than_the_limit() {
    let size = MAX_ROWS + 1;
    let json = format!(r#"{{"cones": [], "d": [], "N": {}}}"#, empty_matrix(size));
    assert_refused(parse(json), "the limit is");
    assert_refused(parse(format!("{size} 0 {size} {size} {size} {size} 1")), "the limit is");
}

#[test]
fn sizes_within_the_limit_that_nothing_backs() {
    let (size, huge) = (MAX_ROWS, empty_matrix(MAX_ROWS));
    let wide_cone = format!(r#"[{{"type": "bilateral", "dim": {size}}}]"#);
    for (content, cause) in [
        (format!(r#"{{"cones": {wide_cone}, "d": [], "N": {huge}}}"#), "must be 0 by 0"),
        (format!(r#"{{"cones": {wide_cone}, "d": [], "N": []}}"#), "d has 0 entries"),
        (format!(r#"{{"cones": [], "d": [], "M": {huge}, "D": []}}"#), "singular"),
        (format!("{size} 0 {size} {size} {size} {size} 1"), "cut off"),
        (format!("{size} 1 {size} {size} 0"), "cut off"),
        (format!("{size} 1 {size} {size} 1 {size} {size}"), "cut off"),
    ] {
        assert_refused(parse(content), cause);
    }
    let sparse = format!("%%MatrixMarket matrix coordinate real general\n{size} 1 0\n");
    assert_refused(with_file(sparse, |path| read_solution(path)), "claims");
}

#[test]
fn deep_nesting() {
    let nest = "[".repeat(100_000);
    assert_refused(parse(format!(r#"{{"version": {nest}"#)), "recursion limit");
    assert_refused(parse(format!(r#"{{"N": {nest}"#)), "expected a number");
}

#[test]
#[cfg(unix)] // The file is one hole, which takes no room there.
fn a_file_over_the_size_limit() {
    let result = with_file("1 ".repeat(4000), |path| {
        File::options().write(true).open(path).unwrap().set_len(MAX_TEXT_BYTES + 1).unwrap();
        read_problem(path)
    });
    assert_refused(result, "limit of 64 GiB");
}
