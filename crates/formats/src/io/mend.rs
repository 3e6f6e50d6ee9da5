//! Respells the numbers in JSON that a strict parser would refuse.

use std::fmt::Write;

use super::{real, whole};
use crate::error::{Fallible, ensure};

/// Writes `3.0` as `3`, so that it passes for a count, and `1.0D-3` as `1e-3`. Refuses Python's
/// bare `NaN` and `Infinity`. Lines stay where they are, so later messages point to the right one.
pub(super) fn mend_numbers(text: &str) -> Fallible<String> {
    let in_word = |c: char| c.is_alphanumeric() || "+-.\u{2212}".contains(c);
    let (mut mended, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|c| c == '"' || in_word(c)) {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let end = if rest.starts_with('"') { string_end(rest) } else { rest.find(|c| !in_word(c)) };
        let word;
        (word, rest) = rest.split_at(end.unwrap_or(rest.len()));

        // Long integers, such as seeds, would lose digits on the way through a float.
        let Some(value) = real(word).filter(|_| word.parse::<u64>().is_err()) else {
            mended.push_str(word);
            continue;
        };
        ensure!(
            value.is_finite(),
            "line {}: {word} is not a finite number, and JSON has no others \
             (in Python, json.dump(..., allow_nan=False) catches this)",
            1 + mended.matches('\n').count()
        );
        let width = word.len();
        // An integer has no negative zero.
        match whole(value).filter(|&integer| integer != 0 || value.is_sign_positive()) {
            Some(integer) => write!(mended, "{integer:<width$}", width = width.min(PADDING))?,
            None => write!(mended, "{value:<width$e}", width = width.min(PADDING))?,
        }
    }
    Ok(mended + rest)
}

/// A number that shrinks is padded, up to this width, so that columns stay in place too.
const PADDING: usize = 64;

/// The length of the string literal that opens `text`, quotes included.
fn string_end(text: &str) -> Option<usize> {
    let mut escaped = true;
    let closes = |byte| {
        let closing = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closing
    };
    text.bytes().position(closes).map(|at| at + 1)
}
