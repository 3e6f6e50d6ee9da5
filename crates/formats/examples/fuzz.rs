//! A seeded mutation fuzzer for the readers. It needs no nightly compiler and no second build.
//!
//! ```text
//! cargo run --workspace --example fuzz -- TARGET [--seconds 60] [--seed 0]
//! ```
//!
//! TARGET is `json`, `solution`, `siconos`, `market`, `table` or `hdf5`. It damages the test
//! fixtures, and breeds from each input that draws a new kind of error. A reader must neither panic
//! nor be slow, and a problem that it accepts must survive a round trip. After a failure the input
//! stays in the file that was named at the start.

use std::collections::HashSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_formats::io::read_table;
use signorini_formats::{FormatError, MatrixMarket, read_problem, read_solution, write_problem};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/fixtures");
const SLOW: Duration = Duration::from_secs(5);
const LARGEST_INPUT: usize = 1 << 15;
const MOST_PARENTS: usize = 5000;
const SEPARATORS: &[u8] = b" \t\n,:;[]{}";
const WORDS: &str = "0 1 2 3 4 -1 -0.0 3.0 0.5 999999999 4294967295 9223372036854775807 \
    18446744073709551615 1e308 -1e308 1e-320 1e999 NaN inf 1.0D-3 1.0-100 1,5 null true \"\" [] {} \
    [[]] \" \\ # % é \u{2212}1 \u{feff} symmetric skew-symmetric array coordinate triplet: csr: \
    \"d\" \"N\" \"M\" \"dim\" \"bilateral\" \"facets\" \"version\" radius";

type Reader = fn(&Path) -> Result<(), FormatError>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let option = |name: &str, default: u64| {
        let pair = arguments.windows(2).find(|pair| pair[0] == name);
        pair.map_or(Ok(default), |pair| pair[1].parse())
    };
    let (suffix, read): (&str, Reader) = match arguments.first().map(String::as_str) {
        Some("json") => (".json", problem),
        Some("solution") => ("solution-v1.json", |path| read_solution(path).map(drop)),
        Some("siconos") => (".dat", problem),
        Some("market") => (".mtx", market),
        Some("table") => (".csv", |path| read_table(path, ["x", "y", "z", "radius"]).map(drop)),
        Some("hdf5") => (".hdf5", problem),
        _ => return Err("name a target: json, solution, siconos, market, table or hdf5".into()),
    };
    let mut seeds = fs::read_dir(FIXTURES)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    seeds.retain(|path| path.to_string_lossy().ends_with(suffix));
    seeds.sort();
    let mut parents = seeds.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;

    let folder = tempfile::tempdir()?.keep();
    let input = folder.join("input");
    println!("the current input is {}", input.display());
    let mut random = ChaCha8Rng::seed_from_u64(option("--seed", 0)?);
    let end = Instant::now() + Duration::from_secs(option("--seconds", 60)?);
    let (mut outcomes, mut runs, mut accepted) = (HashSet::new(), 0, 0);
    while Instant::now() < end {
        // Half of the inputs stay close to valid ones, where the deep checks are.
        let pool = if random.random() { seeds.len() } else { parents.len() };
        let mut bytes = parents[random.random_range(0..pool)].clone();
        for _ in 0..=random.random::<u8>().leading_zeros() {
            if suffix == ".hdf5" {
                (0..4).for_each(|_| overwrite(&mut bytes, &mut random));
            } else {
                mutate(&mut bytes, &parents[random.random_range(0..pool)], &mut random);
            }
        }
        fs::write(&input, &bytes)?;
        let (start, outcome) = (Instant::now(), read(&input));
        assert!(start.elapsed() < SLOW, "reading took {:?}", start.elapsed());
        (runs, accepted) = (runs + 1, accepted + usize::from(outcome.is_ok()));
        let kind = outcome.err().map(|error| gist(error.cause()));
        // Inputs that are still valid are the way to states that need several changes.
        let promising = kind.is_none() && runs % 16 == 0;
        if (outcomes.insert(kind) || promising) && parents.len() < MOST_PARENTS {
            parents.push(bytes);
        }
    }
    println!("{runs} inputs, {accepted} accepted, {} kinds of outcome, no failure", outcomes.len());
    Ok(fs::remove_dir_all(folder)?)
}

fn problem(path: &Path) -> Result<(), FormatError> {
    let (first, copy) = (read_problem(path)?, path.with_extension("json"));
    write_problem(&copy, &first).expect("a problem can be written");
    let second = read_problem(&copy).expect("what was written can be read");
    assert_eq!((first.cones(), first.free_velocity()), (second.cones(), second.free_velocity()));
    Ok(())
}

/// The input as N, and as d.
fn market(path: &Path) -> Result<(), FormatError> {
    let mut as_matrix = MatrixMarket::new(Path::new(FIXTURES).join("market.mtx"));
    let mut as_vector = as_matrix.clone();
    (as_matrix.matrix, as_vector.free_velocity) = (path.into(), path.into());
    as_vector.read().or(as_matrix.read()).map(drop)
}

/// The plain words with which a message starts, before it quotes the input.
fn gist(cause: &str) -> String {
    let own = cause.split(['"', '`', '\'']).next().unwrap_or_default();
    own.split([' ', ':', ','])
        .filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()))
        .collect()
}

/// Changes a byte in place: a binary file whose offsets have all moved is refused at the door.
fn overwrite(bytes: &mut [u8], random: &mut ChaCha8Rng) {
    let at = random.random_range(0..bytes.len());
    let choices = [0, 1, 0x7f, 0xff, bytes[at].wrapping_add(1), random.random()];
    bytes[at] = choices[random.random_range(0..choices.len())];
}

fn mutate(bytes: &mut Vec<u8>, other: &[u8], random: &mut ChaCha8Rng) {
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
