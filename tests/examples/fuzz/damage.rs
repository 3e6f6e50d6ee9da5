//! Random damage to files.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

const LARGEST_INPUT: usize = 1 << 15;
const SEPARATORS: &[u8] = b" \t\n,:;[]{}";
const WORDS: &str = "0 1 2 3 4 -1 -0.0 3.0 0.5 999999999 4294967295 9223372036854775807 \
    18446744073709551615 1e308 -1e308 1e-320 1e999 NaN inf 1.0D-3 1.0-100 1,5 null true \"\" [] {} \
    [[]] \" \\ # % é \u{2212}1 \u{feff} symmetric skew-symmetric array coordinate triplet: csr: \
    \"d\" \"N\" \"M\" \"dim\" \"bilateral\" \"facets\" \"version\" radius";

/// Changes a byte in place: a binary file whose offsets have all moved is refused at the door.
pub fn overwrite(bytes: &mut [u8], random: &mut ChaCha8Rng) {
    let at = random.random_range(0..bytes.len());
    let choices = [0, 1, 0x7f, 0xff, bytes[at].wrapping_add(1), random.random()];
    bytes[at] = choices[random.random_range(0..choices.len())];
}

/// Cuts, repeats or replaces a piece of text, at times with a piece of `other`.
pub fn mutate(bytes: &mut Vec<u8>, other: &[u8], random: &mut ChaCha8Rng) {
    let mut span = |length: usize, longest: usize| {
        let start = random.random_range(0..=length);
        start..random.random_range(start..=length.min(start + longest))
    };
    let (here, there) = (span(bytes.len(), 16), span(other.len(), 64));
    let is_separator = |byte: &u8| SEPARATORS.contains(byte);
    let word = bytes[..here.start].iter().rposition(is_separator).map_or(0, |at| at + 1)
        ..here.start + bytes[here.start..].iter().take_while(|byte| !is_separator(byte)).count();
    let words: Vec<&str> = WORDS.split(' ').collect();
    let (replaced, new) = match random.random_range(0..12) {
        0 => (here.start..bytes.len(), Vec::new()),
        1 => (here, Vec::new()),
        2 => (here, other[there].to_vec()),
        3 => (here.start..here.start, bytes[here].repeat(random.random_range(1..200))),
        4 => (here.start..here.start, vec![SEPARATORS[random.random_range(0..SEPARATORS.len())]]),
        5..=7 => (here.start..bytes.len().min(here.start + 1), vec![random.random()]),
        _ => (word, words.choose(random).map_or(Vec::new(), |word| word.as_bytes().to_vec())),
    };
    bytes.splice(replaced, new);
    bytes.truncate(LARGEST_INPUT);
}
