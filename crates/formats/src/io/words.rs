//! Text as a stream of words.

use super::{real, whole};
use crate::error::{Fallible, refuse};

/// A position among whitespace-separated words. `#` and `%` start comments.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with(['#', '%']) {
            self.skip_line();
            self.rest = self.rest.trim_start();
        }
        let length = self.rest.find(char::is_whitespace).unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(length);
        (length > 0).then_some(word)
    }
}

impl<'a> Words<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, rest: text }
    }

    /// How many bytes have been read.
    pub(crate) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// The number of the line that holds the last word.
    pub(crate) fn line(&self) -> usize {
        1 + self.text[..self.offset()].matches('\n').count()
    }

    pub(crate) fn peek(&self) -> Option<&'a str> {
        let mut ahead = *self;
        ahead.next()
    }

    pub(crate) fn skip_line(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
    }

    /// The next word as `parse` reads it. It should be `kind`, and is part of `what`.
    pub(crate) fn read<T>(
        &mut self,
        what: &str,
        kind: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Fallible<T> {
        let Some(word) = self.next() else { refuse!("the file is cut off: it ends in {what}") };
        parse(word).ok_or_else(|| {
            let shown: String = word.chars().take(40).collect();
            format!("line {}: {what} needs {kind} here, not {shown:?}", self.line()).into()
        })
    }

    pub(crate) fn real(&mut self, what: &str) -> Fallible<f64> {
        self.read(what, "a number", real)
    }

    pub(crate) fn whole(&mut self, what: &str) -> Fallible<usize> {
        let count = |word| real(word).and_then(whole)?.try_into().ok();
        self.read(what, "a whole number ≥ 0", |word| word.parse().ok().or_else(|| count(word)))
    }

    /// The list grows as words arrive, so a false `length` costs no memory.
    pub(crate) fn reals(&mut self, what: &str, length: usize) -> Fallible<Vec<f64>> {
        (0..length).map(|_| self.real(what)).collect()
    }

    pub(crate) fn wholes(&mut self, what: &str, length: usize) -> Fallible<Vec<usize>> {
        (0..length).map(|_| self.whole(what)).collect()
    }
}
