//! Which problems differ only in their size, judged by their names and their rows.

use std::collections::BTreeMap;

use crate::statistics::PowerLaw;

/// A number in a name is a size if the rows grow at least as this power of it. The side of a cube
/// gives 3 and a count of bodies 1, while a friction coefficient or a seed gives about 0.
const LEAST_POWER: f64 = 0.5;

/// Problems whose names are the same but for the numbers that set their size.
pub(super) struct Family {
    /// Their name, with `#` for each such number.
    pub(super) name: String,
    /// The index and the rows of each.
    pub(super) members: Vec<(usize, f64)>,
}

/// A name cut into numbers, and the texts before, between and after them.
struct Member<'a> {
    index: usize,
    rows: f64,
    texts: Vec<&'a str>,
    numbers: Vec<&'a str>,
}

/// The families among problems with these names and rows whose sizes allow a fit.
pub(super) fn families<'a>(problems: impl Iterator<Item = (&'a str, usize)>) -> Vec<Family> {
    let mut alike: BTreeMap<Vec<&str>, Vec<Member<'_>>> = BTreeMap::new();
    for (index, (name, rows)) in problems.enumerate() {
        let (texts, numbers) = cut(name);
        let member = Member { index, rows: rows as f64, texts: texts.clone(), numbers };
        alike.entry(texts).or_default().push(member);
    }
    let mut families: BTreeMap<String, Vec<(usize, f64)>> = BTreeMap::new();
    for members in alike.values() {
        let sizes: Vec<bool> = (0..members[0].numbers.len()).map(|x| is_size(members, x)).collect();
        for Member { index, rows, texts, numbers } in members {
            let numbers = numbers.iter().zip(&sizes).map(|(&x, &size)| if size { "#" } else { x });
            let name = texts.iter().zip(numbers.chain([""])).flat_map(|(&text, x)| [text, x]);
            families.entry(name.collect()).or_default().push((*index, *rows));
        }
    }
    let families = families.into_iter().map(|(name, members)| Family { name, members });
    let fits = |one: &Family| PowerLaw::fit(one.members.iter().map(|&(_, rows)| (rows, 1.0)));
    families.filter(|one| fits(one).is_some()).collect()
}

/// Compares problems that differ in this number alone. Numbers that only change together, as in
/// `wall-10x8` and `wall-20x16`, must each be whole and rise with the rows.
fn is_size(members: &[Member<'_>], place: usize) -> bool {
    let mut lines: BTreeMap<Vec<&str>, Vec<(f64, f64)>> = BTreeMap::new();
    for member in members {
        let mut others = member.numbers.clone();
        let number = others.remove(place).parse().unwrap_or(0.0);
        lines.entry(others).or_default().push((number, member.rows));
    }
    let mut lines = Vec::from_iter(lines.into_values());
    let is_alone = lines.iter().any(|line| line.len() > 1);
    if !is_alone {
        lines = vec![lines.concat()];
    }
    let (mut numbers_growth, mut rows_growth) = (0.0, 0.0);
    for line in &mut lines {
        line.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let is_whole = line.iter().all(|(number, _)| number.fract() == 0.0);
        if !(is_alone || is_whole && line.is_sorted_by_key(|&(_, rows)| rows)) {
            return false;
        }
        line.retain(|&(number, rows)| number > 0.0 && rows > 0.0);
        if let [first, .., last] = line[..] {
            numbers_growth += (last.0 / first.0).ln();
            rows_growth += (last.1 / first.1).ln();
        }
    }
    numbers_growth > 0.0 && rows_growth >= LEAST_POWER * numbers_growth
}

/// Folders keep their numbers, since they are the user's own grouping.
fn cut(name: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut texts, mut numbers) = (Vec::new(), Vec::new());
    let (mut text, mut at) = (0, name.rfind('/').unwrap_or(0));
    while let Some(start) = name[at..].find(|c: char| c.is_ascii_digit()).map(|x| at + x) {
        let is_number = |&end: &usize| {
            let word = name.get(start..end).unwrap_or_default();
            word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()
        };
        at = (start + 1..=name.len()).rfind(is_number).unwrap_or(start + 1);
        texts.push(&name[text..start]);
        numbers.push(&name[start..at]);
        text = at;
    }
    texts.push(&name[text..]);
    (texts, numbers)
}

#[cfg(test)]
mod tests {
    fn names(problems: &[(String, usize)]) -> Vec<String> {
        let problems = problems.iter().map(|(name, rows)| (&**name, *rows));
        super::families(problems).into_iter().map(|family| family.name).collect()
    }

    #[test]
    fn only_numbers_that_set_the_size_are_pooled() {
        let sizes = [10, 20, 40];
        let grid = |mu, share| sizes.map(|n| (format!("p:mu={mu},spheres={n}"), n * share));
        let both = [grid("1e-5", 12), grid("0.5", 8)].concat();
        assert_eq!(names(&both), ["p:mu=0.5,spheres=#", "p:mu=1e-5,spheres=#"]);
        assert_eq!(names(&sizes.map(|n| (format!("2/w{n}x{n}.hdf5"), n * n))), ["2/w#x#.hdf5"]);
        let ratios = sizes.map(|n| (format!("c:mass_ratio={}", n * n * n), n));
        let confounded = sizes.map(|n| (format!("p-0.{n}-{n}"), n));
        assert!(names(&ratios).is_empty() && names(&confounded).is_empty());
    }
}
