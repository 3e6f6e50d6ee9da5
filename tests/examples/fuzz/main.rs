//! A seeded mutation fuzzer for the readers. It needs no nightly compiler and no second build.
//!
//! ```text
//! cargo run -p signorini-tests --example fuzz -- TARGET [--seconds 60] [--seed 0]
//! ```
//!
//! It damages the fixtures, and breeds from each input that draws a new kind of error. A reader must
//! neither panic nor be slow, and what it accepts must be fit for use. After a failure the input
//! stays in the folder that was named at the start.

mod damage;
mod targets;

use std::collections::HashSet;
use std::error::Error;
use std::fs;
use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use targets::TARGETS;

const SLOW: Duration = Duration::from_secs(5);
const MOST_PARENTS: usize = 5000;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let option = |name: &str, default: u64| {
        let pair = arguments.windows(2).find(|pair| pair[0] == name);
        pair.map_or(Ok(default), |pair| pair[1].parse())
    };
    let name = arguments.first().map_or("", String::as_str);
    let Some(target) = TARGETS.iter().find(|target| target.name == name) else {
        let names: Vec<&str> = TARGETS.iter().map(|target| target.name).collect();
        return Err(format!("name a target: {}", names.join(", ")).into());
    };
    let mut parents = target.seeds()?;
    let seeds = parents.len();

    let folder = tempfile::tempdir()?.keep();
    let input = folder.join("input");
    println!("the current input is {}", input.display());
    let mut random = ChaCha8Rng::seed_from_u64(option("--seed", 0)?);
    let end = Instant::now() + Duration::from_secs(option("--seconds", 60)?);
    let (mut outcomes, mut runs, mut accepted) = (HashSet::new(), 0, 0);
    while Instant::now() < end {
        // Half of the inputs stay close to valid ones, where the deep checks are.
        let pool = if random.random() { seeds } else { parents.len() };
        let mut bytes = parents[random.random_range(0..pool)].clone();
        for _ in 0..=random.random::<u8>().leading_zeros() {
            if name == "hdf5" {
                (0..4).for_each(|_| damage::overwrite(&mut bytes, &mut random));
            } else {
                damage::mutate(&mut bytes, &parents[random.random_range(0..pool)], &mut random);
            }
        }
        fs::write(&input, &bytes)?;
        let (start, outcome) = (Instant::now(), (target.read)(&input));
        assert!(start.elapsed() < SLOW, "reading took {:?}", start.elapsed());
        (runs, accepted) = (runs + 1, accepted + usize::from(outcome.is_ok()));
        let kind = outcome.err().map(|error| gist(&error.to_string()));
        // Inputs that are still valid are the way to states that need several changes.
        let promising = kind.is_none() && runs % 16 == 0;
        if (outcomes.insert(kind) || promising) && parents.len() < MOST_PARENTS {
            parents.push(bytes);
        }
    }
    println!("{runs} inputs, {accepted} accepted, {} kinds of outcome, no failure", outcomes.len());
    Ok(fs::remove_dir_all(folder)?)
}

/// The plain words with which a message starts, before it quotes the input.
fn gist(cause: &str) -> String {
    let own = cause.split(['"', '`', '\'', '|']).next().unwrap_or_default();
    own.split([' ', ':', ','])
        .filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()))
        .collect()
}
