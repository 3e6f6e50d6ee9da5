//! The text files of Siconos' numerics library.
//!
//! They are a stream of words with no tag for their kind:
//!
//! ```text
//! LCP     n             M    q
//! local   dim contacts  W    q    mu
//! global  dim contacts  M H  f w  mu
//! ```
//!
//! With rolling friction `mu_r` follows `mu`, and `dim` is 5, or 3 in the plane.

mod matrix;

use std::path::Path;

use signorini_problem::{Cone, Law, Problem};

use crate::error::{Fallible, FormatError, ensure, in_file, refuse};
use crate::io::{Words, read_text, real};
use crate::parts::{Parts, ROLLING_ROWS, friction_cones, rolling_cones};

/// What a Siconos text file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SiconosKind {
    /// Frictional contact, given by N.
    Local,
    /// Frictional contact, given by M and D.
    Global,
    /// A linear complementarity problem.
    Lcp,
}

/// Reads a Siconos text file as this kind, whatever follows its last field.
/// [`read_problem`](crate::read_problem) finds the kind by itself.
pub fn read_siconos(path: impl AsRef<Path>, kind: SiconosKind) -> Result<Problem, FormatError> {
    let text = read_text(&path)?;
    in_file(path, |_| parse(&text, Some(kind)))
}

pub(crate) fn is_likely(text: &str) -> bool {
    Words::new(text).next().and_then(real).is_some()
}

pub(crate) fn parse(text: &str, kind: Option<SiconosKind>) -> Fallible<Problem> {
    let (parts, cones) = match kind {
        Some(kind) => kind.read(&mut Words::new(text))?,
        None => first_that_fits(text)?,
    };
    let warning = match cones[..] {
        [Cone::PlanarRolling { mu_rolling, .. }] if mu_rolling.fract() == 0.0 => Some(format!(
            "the last number, {mu_rolling:?}, is taken for mu_r of a rolling contact in the plane; \
             for friction in space, remove it"
        )),
        _ => None,
    };
    Ok(parts.into_problem(cones)?.with_law(Law::COULOMB).with_warnings(warning))
}

/// The start of a small global problem also parses as a local one. So a kind must account for the
/// whole file, and get at least as far as those that failed. If none does, the complaint of the one
/// that got farthest is the telling one.
fn first_that_fits(text: &str) -> Fallible<(Parts, Vec<Cone>)> {
    let mut farthest = (0, String::new());
    for kind in [SiconosKind::Global, SiconosKind::Local, SiconosKind::Lcp] {
        let mut words = Words::new(text);
        let found = kind.read(&mut words).and_then(|found| read_end(&mut words).map(|()| found));
        match found {
            Ok(found) if words.offset() >= farthest.0 => return Ok(found),
            Err(cause) if words.offset() > farthest.0 => {
                farthest = (words.offset(), format!("{cause} (read as a Siconos {})", kind.name()));
            }
            // The kinds agree up to here, so nothing shows which one is meant.
            Err(cause) if words.offset() == farthest.0 && kind == SiconosKind::Local => {
                farthest.1 = format!("{cause} (read as Siconos text)");
            }
            Ok(_) | Err(_) => {}
        }
    }
    refuse!(
        "{}. If the file is sound, it may be a Siconos problem of another kind, such as MLCP, \
         relay, SOCLCP, GenericMechanical or plasticity; only frictional contact and LCP are read",
        farthest.1
    )
}

/// Real files end in one spare integer, or in prose.
fn read_end(words: &mut Words<'_>) -> Fallible<()> {
    let Some(word) = words.peek() else { return Ok(()) };
    if real(&word.replace(',', ".")).is_none() {
        return Ok(());
    }
    words.next();
    let Some(spare) = real(word) else {
        refuse!("line {}: {word:?} has a decimal comma; use a point", words.line());
    };
    let complete = spare.fract() == 0.0 && words.peek().and_then(real).is_none();
    ensure!(complete, "line {}: there are more numbers than the sizes call for", words.line());
    Ok(())
}

/// Whether the numbers that are left are a list of `mu_r`, and at most a spare integer. Nothing
/// else tells rolling in the plane from friction in space.
fn has_mu_rolling(words: Words<'_>, contacts: usize) -> bool {
    let mut numbers = words.take_while(|word| real(word).is_some());
    let is_integer = |word: &str| word.parse::<i64>().is_ok();
    match numbers.clone().count() {
        // Siconos prints every real with a point or an exponent.
        1 if contacts == 1 => !numbers.any(is_integer),
        count => contacts > 0 && (contacts..=contacts + 1).contains(&count),
    }
}

impl SiconosKind {
    fn name(self) -> &'static str {
        match self {
            Self::Local => "local problem",
            Self::Global => "global problem",
            Self::Lcp => "LCP",
        }
    }

    fn read(self, words: &mut Words<'_>) -> Fallible<(Parts, Vec<Cone>)> {
        let size = words.whole("the header")?;
        if self == Self::Lcp {
            let matrix = matrix::read(words, "M", [Some(size); 2])?;
            let free_velocity = words.reals("q", size)?;
            return Ok((Parts::Assembled { matrix, free_velocity }, vec![Cone::Unilateral; size]));
        }
        ensure!([2, 3, ROLLING_ROWS].contains(&size), "the dimension is {size}, not 2, 3 or 5");
        let contacts = words.whole("the header")?;
        let rows = size.saturating_mul(contacts);
        let parts = if self == Self::Local {
            let matrix = matrix::read(words, "W", [Some(rows); 2])?;
            Parts::Assembled { matrix, free_velocity: words.reals("q", rows)? }
        } else {
            let mass = matrix::read(words, "M", [None; 2])?;
            let jacobian = matrix::read(words, "H", [Some(mass.shape[0]), Some(rows)])?;
            let momentum = words.reals("f", mass.shape[0])?;
            Parts::Factored { mass, jacobian, momentum, offset: words.reals("w", rows)? }
        };
        let mu = words.reals("mu", contacts)?;
        let cones = match size == ROLLING_ROWS || (size == 3 && has_mu_rolling(*words, contacts)) {
            true => rolling_cones(size, &mu, &words.reals("mu_r", contacts)?)?,
            false => friction_cones(size, &mu)?,
        };
        Ok((parts, cones))
    }
}
