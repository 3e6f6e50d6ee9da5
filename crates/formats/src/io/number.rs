//! Numbers as programs and people write them.

/// Up to here every whole number is exact in an `f64`.
const LARGEST_WHOLE: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A real number, also with a typeset minus sign or an exponent of Fortran's: `1.0D-3`, or
/// `1.0-100`, where three digits leave no room for the letter.
#[inline]
pub(crate) fn real(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let mut word = word.replace(['D', 'd'], "e").replace('\u{2212}', "-");
        if let [.., b'0'..=b'9', b'+' | b'-', _, _, _] = word.as_bytes()
            && word.contains('.')
        {
            word.insert(word.len() - 4, 'e');
        }
        word.parse().ok()
    })
}

/// `value` as an integer, if it is one.
#[inline]
pub(crate) fn whole(value: f64) -> Option<i64> {
    (value.abs() <= LARGEST_WHOLE && value as i64 as f64 == value).then_some(value as i64)
}
