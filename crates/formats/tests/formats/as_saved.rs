//! Files as people save them give the same problem as clean ones.

use signorini_formats::read_problem;

use crate::support::{contents, edited, fixture, fixture_text, parse};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// `text` in each encoding and with each line ending.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        text.chars().map(|latin1| u8::try_from(latin1).unwrap()).collect(),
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
        encodings(&fixture_text(name)).iter().for_each(|variant| assert_same(name, variant));
    }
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
