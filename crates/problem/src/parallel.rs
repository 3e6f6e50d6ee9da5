//! Loops on rayon's threads whose results do not depend on how many there are.
//!
//! A short loop stays on the calling thread, and does not start the pool.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use signorini_sparse::groups::Groups;

/// The items of one task. At 10 ns and more for an item, handing it over costs under a tenth.
pub const PIECE: usize = 512;
/// Writing or testing so many numbers in a row is about the work of one item.
const RUN: usize = 32;
/// A loop is cut into so many shares for each thread at least. Rayon's own cuts are so few that one thread
/// is left with a long last share while the others wait.
const SHARES: usize = 16;
/// Entering the pool from outside takes a system call each way, and as long as about so many items.
static ENTRANCE: AtomicUsize = AtomicUsize::new(16_384);

/// From now on a loop outside any pool stays on its thread, however long it is. A process that may
/// `fork` needs this: the child would inherit rayon's global pool without its threads.
pub fn shun_global_pool() {
    ENTRANCE.store(usize::MAX, Relaxed);
}

/// Whether a loop over `count` items is worth other threads.
#[inline]
pub fn is_shared(count: usize) -> bool {
    count >= 2 * PIECE
        && (count >= ENTRANCE.load(Relaxed) || rayon::current_thread_index().is_some())
        && rayon::current_num_threads() > 1
}

/// The items of a loop, in short shares.
fn in_shares<I: IndexedParallelIterator>(items: I) -> impl IndexedParallelIterator<Item = I::Item> {
    let longest = items.len().div_ceil(SHARES * rayon::current_num_threads());
    items.with_max_len(longest)
}

/// `item` of each index.
#[inline]
pub fn map<T: Send>(count: usize, item: impl Fn(usize) -> T + Sync) -> Vec<T> {
    match is_shared(count) {
        true => in_shares((0..count).into_par_iter()).with_min_len(PIECE / 2).map(&item).collect(),
        false => (0..count).map(item).collect(),
    }
}

/// So many zeros. Threads share the writing, which is as long as a light loop's own work.
#[inline]
pub fn zeros(count: usize) -> Vec<f64> {
    match is_shared(count / RUN) {
        true => (0..count).into_par_iter().with_min_len(RUN * PIECE / 2).map(|_| 0.0).collect(),
        false if count < PIECE => signorini_sparse::filled(0.0, count),
        false => vec![0.0; count],
    }
}

/// `task` of each of some larger `tasks`, which have `items` in all.
pub fn each<T: Send, R: Send>(tasks: Vec<T>, items: usize, task: impl Fn(T) -> R + Sync) -> Vec<R> {
    match tasks.len() > 1 && is_shared(items) {
        true => in_shares(tasks.into_par_iter()).map(&task).collect(),
        false => tasks.into_iter().map(task).collect(),
    }
}

/// `task` of each piece of `0..count`. The cuts are always the same, and so is a sum of sums.
pub fn pieces<R: Send>(count: usize, task: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
    let piece = |index: usize| task(index * PIECE..count.min((index + 1) * PIECE));
    match is_shared(count) {
        true => (0..count.div_ceil(PIECE)).into_par_iter().with_max_len(1).map(piece).collect(),
        false => (0..count.div_ceil(PIECE)).map(piece).collect(),
    }
}

/// The error of the first index that has one.
#[inline]
pub fn check<E: Send>(count: usize, item: impl Fn(usize) -> Result<(), E> + Sync) -> Result<(), E> {
    match is_shared(count) {
        true => pieces(count, |mut piece| piece.try_for_each(&item)).into_iter().collect(),
        false => (0..count).try_for_each(item),
    }
}

/// Whether each index passes the `test`. It has no branch for each, so a plain test is vectorised.
#[inline]
pub fn all(count: usize, test: impl Fn(usize) -> bool + Sync) -> bool {
    let passes = |piece: Range<usize>| piece.fold(true, |all, index| all & test(index));
    if is_shared(count) { !pieces(count, passes).contains(&false) } else { passes(0..count) }
}

/// The same for each of the `items`, which also spares a check of each index.
#[inline]
pub fn all_of<T: Sync>(items: &[T], test: impl Fn(&T) -> bool + Sync) -> bool {
    let passes = |own: &[T]| own.iter().fold(true, |all, item| all & test(item));
    match is_shared(items.len() / RUN) {
        true => items.par_chunks(RUN * PIECE / 2).all(passes),
        false => passes(items),
    }
}

/// Calls `change` with each of the `items` and its index.
#[inline]
pub fn update<T: Send>(items: &mut [T], change: impl Fn(usize, &mut T) + Sync) {
    let change = |piece: Range<usize>, own: &mut [T]| {
        piece.zip(own).for_each(|(index, item)| change(index, item));
    };
    fill(0..items.len(), items, &|index| index, &change);
}

/// Calls `task` with pieces of `items`, and the part of `out` that they own. `start` is where an item's
/// part begins, and that of the first is the beginning of `out`.
pub fn fill<T: Send>(
    items: Range<usize>,
    out: &mut [T],
    start: &(impl Fn(usize) -> usize + Sync),
    task: &(impl Fn(Range<usize>, &mut [T]) + Sync),
) {
    if !is_shared(items.len()) {
        return task(items, out);
    }
    let middle = items.start.midpoint(items.end);
    let (left, right) = out.split_at_mut(start(middle) - start(items.start));
    rayon::join(
        || fill(items.start..middle, left, start, task),
        || fill(middle..items.end, right, start, task),
    );
}

/// All that `add` appends for the pieces of `0..count`, in order. Room is made for `expected` results
/// of each item.
pub fn gather<T: Copy + Send + Sync>(
    count: usize,
    expected: usize,
    add: impl Fn(Range<usize>, &mut Vec<T>) + Sync,
) -> Vec<T> {
    let list = |piece: Range<usize>| {
        let mut list = Vec::with_capacity(expected * piece.len());
        add(piece, &mut list);
        list.shrink_to_fit();
        list
    };
    if is_shared(count) { concat(&pieces(count, list)) } else { list(0..count) }
}

/// [`Groups::sorted`] of the `entry` for each of `count` indices.
pub fn sorted(
    groups: usize,
    count: usize,
    entry: impl Fn(usize) -> (u32, u32) + Sync,
) -> Groups<u32> {
    // Each share has a counter for every group, so it must be long enough to repay them.
    let shares = count / (RUN * PIECE / 4 + 4 * groups);
    if shares < 2 || !is_shared(count) {
        return Groups::sorted(groups, (0..count).map(&entry));
    }
    let length = count.div_ceil(shares.min(rayon::current_num_threads()));
    let share =
        |start: usize| Groups::sorted(groups, (start..count.min(start + length)).map(&entry));
    let shares = each((0..count).step_by(length).collect(), count, share);
    let mut all = Groups::with_capacity(groups, count);
    for group in 0..groups {
        shares.iter().for_each(|share| all.extend(share.of(group)));
        all.end_group();
    }
    all
}

/// The `lists`, one after another.
pub fn concat<T: Copy + Send + Sync>(lists: &[Vec<T>]) -> Vec<T> {
    let mut starts = vec![0];
    lists.iter().for_each(|list| starts.push(starts[starts.len() - 1] + list.len()));
    if !is_shared(starts[lists.len()]) {
        return lists.concat();
    }
    // A thread searches only when it leaves the list that it is in.
    let entry = |(start, list): &mut (usize, usize), index: usize| {
        if index.wrapping_sub(*start) >= lists[*list].len() {
            *list = starts.partition_point(|&start| start <= index) - 1;
            *start = starts[*list];
        }
        lists[*list][index - *start]
    };
    in_shares((0..starts[lists.len()]).into_par_iter())
        .with_min_len(PIECE)
        .map_init(|| (0, 0), entry)
        .collect()
}
