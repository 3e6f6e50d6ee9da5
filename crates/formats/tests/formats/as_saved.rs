//! Files as people save them give the same problem as clean ones.

use signorini_formats::read_problem;
use signorini_problem::Problem;

use crate::support::{assert_refused, contents, edited, fixture, fixture_text, parse};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

/// `text` in each encoding and with each line ending.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&format!("\u{feff}{windows}"), u16::to_le_bytes),
        latin1(text),
        marked.into(),
        text.replace('\n', "\r").into(),
        (windows + "\u{1a}").into(),
    ]
}

#[track_caller]
fn assert_same(name: &str, variant: impl AsRef<[u8]>) {
    assert_eq!(contents(&parse(variant).unwrap()), contents(&read_problem(fixture(name)).unwrap()));
}

#[test]
fn encodings_and_line_endings() {
    for name in ["assembled-v1.json", "rigid-v1.json", "global.dat", "lcp.dat"] {
        let unnamed = |problem: Problem| contents(&problem.with_name(""));
        for variant in encodings(&fixture_text(name)) {
            assert_eq!(
                unnamed(parse(variant).unwrap()),
                unnamed(read_problem(fixture(name)).unwrap())
            );
        }
    }
}

#[test]
fn a_name_that_its_encoding_garbles_is_pointed_out() {
    let text = r#"{"name": "Bille n°1", "cones": [{"type": "unilateral"}], "N": [[2]], "d": [-1]}"#;
    for variant in encodings(text) {
        let (is_latin1, problem) = (variant == latin1(text), parse(variant).unwrap());
        assert_eq!(problem.name(), Some(if is_latin1 { "Bille n\u{fffd}1" } else { "Bille n°1" }));
        assert_eq!(problem.warnings().iter().any(|it| it.contains("garbled")), is_latin1);
    }
    assert_refused(parse(utf16(text, u16::to_le_bytes)), "save it in UTF-8");
}

#[test]
fn fortran_exponents_and_typeset_minus_signs() {
    for name in ["assembled-v1.json", "dense.dat"] {
        for spelling in ["1.0D-3", "1.0d-03", "+.1D-2", "1.0-003", "1.0e\u{2212}3"] {
            assert_same(name, edited(name, "1.0e-3", spelling));
        }
    }
}

#[test]
fn counts_written_as_reals() {
    let name = "assembled-v1.json";
    assert_same(name, edited(name, "[3, 3], \"rows\": [2, 0", "[3.0, 3e0], \"rows\": [2.00, 0.0"));
    assert_same(name, edited(name, "\"version\": 1", "\"version\": 1.0"));
    assert_same(name, edited(name, "\"dim\": 3", "\"dim\": 3.0"));
    assert_same("rigid-v1.json", edited("rigid-v1.json", "[null, 0]", "[null, 0.0]"));
    assert_same("dense.dat", edited("dense.dat", "3\n1\n0\n", "3.0\n1.0e0\n0.0\n"));
}

#[test]
fn mending_leaves_strings_and_negative_zero_alone() {
    let text = r#"{"name": "NaN \" 3.0 \\", "version": 1.0, "cones": [{"type": "unilateral"}],
                   "N": [[1]], "d": [-0.0]}"#;
    let problem = parse(text).unwrap();
    assert_eq!(problem.name(), Some("NaN \" 3.0 \\"));
    assert!(problem.free_velocity()[0].is_sign_negative());
}
