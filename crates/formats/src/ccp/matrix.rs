//! A matrix in JSON: triplets, or a list of dense rows.

use std::fmt;

use nalgebra_sparse::pattern::SparsityPattern;
use nalgebra_sparse::{CscMatrix, CsrMatrix};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::List;
use crate::triplets::Triplets;

#[derive(Default)]
pub(super) struct StoredMatrix(pub(super) Triplets);

impl<'de> Deserialize<'de> for StoredMatrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherLayout).map(Self)
    }
}

/// An untagged enum would buffer the whole matrix, and lose the place of an error.
struct EitherLayout;

impl<'de> Visitor<'de> for EitherLayout {
    type Value = Triplets;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a matrix: a list of rows, or shape, rows, cols and values")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Triplets, A::Error> {
        Triplets::deserialize(MapAccessDeserializer::new(entries))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Triplets, A::Error> {
        let mut matrix = Triplets::default();
        while let Some(values) = rows.next_element::<Vec<f64>>()? {
            let ([row, width], length) = (matrix.shape, values.len());
            if row > 0 && length != width {
                let cause = format!("matrix row {row} has {length} entries but row 0 has {width}");
                return Err(Error::custom(cause));
            }
            matrix.shape = [row + 1, length];
            (0..length).for_each(|column| matrix.push_nonzero(row, column, values[column]));
        }
        Ok(matrix)
    }
}

/// A compressed matrix, to be written as triplets.
pub(super) struct Compressed<'a> {
    shape: [usize; 2],
    /// The keys of the major and the minor indices.
    keys: [&'static str; 2],
    pattern: &'a SparsityPattern,
    values: &'a [f64],
}

impl<'a> Compressed<'a> {
    pub(super) fn by_rows(matrix: &'a CsrMatrix<f64>) -> Self {
        let shape = [matrix.nrows(), matrix.ncols()];
        Self { shape, keys: ["rows", "cols"], pattern: matrix.pattern(), values: matrix.values() }
    }

    pub(super) fn by_columns(matrix: &'a CscMatrix<f64>) -> Self {
        let shape = [matrix.nrows(), matrix.ncols()];
        Self { shape, keys: ["cols", "rows"], pattern: matrix.pattern(), values: matrix.values() }
    }
}

impl Serialize for Compressed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("shape", &self.shape)?;
        map.serialize_entry(self.keys[0], &List(|| self.pattern.entries().map(|at| at.0)))?;
        map.serialize_entry(self.keys[1], self.pattern.minor_indices())?;
        map.serialize_entry("values", self.values)?;
        map.end()
    }
}
