//! Datasets by path. The only module that names the HDF5 library.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rust_hdf5::types::H5Type;
use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, H5Group, LibverBound};

use crate::error::{Fallible, ensure};
use crate::io::whole;

/// No deflate stream expands by more than this.
const DEFLATE_RATIO: u64 = 1032;
/// A dataset that was never written reads as zeros and takes no room. One this small may.
const UNBACKED_BYTES: u64 = 1 << 20;

pub(super) struct Source {
    file: H5File,
    names: Vec<String>,
    length: u64,
}

impl Source {
    /// Opens the file and lets `work` read it.
    pub(super) fn read<T>(path: &Path, work: impl FnOnce(&Self) -> Fallible<T>) -> Fallible<T> {
        let read = || {
            let damaged = |error| format!("the HDF5 file is damaged or cut off: {error}");
            // Locks fail on read-only and network file systems, and nobody writes in place.
            let file = H5File::options().no_locking().open(path).map_err(damaged)?;
            let names = file.dataset_names().map_err(damaged)?;
            work(&Self { file, names, length: path.metadata()?.len() })
        };
        // The library trusts some of a file's own offsets.
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err("the file is damaged".into()))
    }

    /// The paths of all datasets.
    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether this is a dataset, or a group with a dataset in it.
    pub(super) fn has(&self, path: &str) -> bool {
        let mut rests = self.names.iter().filter_map(|name| name.strip_prefix(path));
        // The listing leaves out what is reached through a link.
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
            || self.file.dataset(path).is_ok()
    }

    pub(super) fn reals(&self, path: &str) -> Fallible<Vec<f64>> {
        self.with(path, |dataset| match dataset.datatype()? {
            DatatypeMessage::FloatingPoint { .. } => Ok(dataset.read_numeric_as()?),
            _ => Ok(dataset.read_numeric_as::<i64>()?.into_iter().map(|x| x as f64).collect()),
        })
    }

    /// MATLAB stores even indices as reals.
    pub(super) fn integers<T: TryFrom<i64>>(&self, path: &str, most: usize) -> Fallible<Vec<T>> {
        let integer = |value: f64| {
            let integer = whole(value).and_then(|integer| integer.try_into().ok());
            integer.ok_or_else(|| format!("/{path} holds {value}, which is out of range").into())
        };
        self.reals(path)?.into_iter().take(most).map(integer).collect()
    }

    pub(super) fn scalar<T: TryFrom<i64>>(&self, path: &str) -> Fallible<T> {
        let mut values = self.integers(path, 2)?;
        ensure!(values.len() == 1, "/{path} must be one number");
        Ok(values.remove(0))
    }

    pub(super) fn text(&self, path: &str) -> Fallible<String> {
        self.with(path, |dataset| Ok(dataset.read_strings_lossy()?.concat()))
    }

    fn with<T>(&self, path: &str, read: impl FnOnce(H5Dataset) -> Fallible<T>) -> Fallible<T> {
        ensure!(self.has(path), "/{path} is missing");
        let open = || {
            let dataset = self.file.dataset(path)?;
            let bytes = dataset.total_elements()?.saturating_mul(dataset.element_size() as u64);
            let ratio = if dataset.filters()?.is_empty() { 1 } else { DEFLATE_RATIO };
            let (length, most) = (self.length, self.length.saturating_mul(ratio));
            let backed = bytes <= most.max(UNBACKED_BYTES);
            ensure!(backed, "it claims {bytes} bytes, but the whole file has {length}");
            read(dataset)
        };
        open().map_err(|cause| format!("cannot read /{path}: {cause}").into())
    }
}

/// A group being written.
pub(super) struct Sink(H5Group);

impl Sink {
    /// Creates the file and lets `work` fill its root group.
    pub(super) fn write(path: &Path, work: impl FnOnce(&Self) -> Fallible<()>) -> Fallible<()> {
        // The oldest layout is the one that every HDF5 library reads.
        let file = H5File::options().no_locking().libver(LibverBound::Earliest).create(path)?;
        work(&Self(file.root_group()))?;
        Ok(file.close()?)
    }

    pub(super) fn group(&self, name: &str) -> Fallible<Self> {
        Ok(Self(self.0.create_group(name)?))
    }

    pub(super) fn reals(&self, name: &str, values: &[f64]) -> Fallible<()> {
        self.array(name, values)
    }

    pub(super) fn integers<T: Copy + TryInto<i32>>(&self, name: &str, all: &[T]) -> Fallible<()> {
        self.array(name, &narrow(all)?)
    }

    /// libfclib reads only strings of fixed length that end in a NUL.
    pub(super) fn text(&self, name: &str, text: &str) -> Fallible<()> {
        let bytes = [text.as_bytes(), b"\0"].concat();
        let datatype = DatatypeMessage::fixed_string_utf8(bytes.len().try_into()?);
        let dataset = self.0.new_dataset::<u8>().datatype(datatype).scalar().create(name)?;
        Ok(dataset.write_raw_bytes(&bytes)?)
    }

    fn array<T: H5Type>(&self, name: &str, values: &[T]) -> Fallible<()> {
        let dataset = self.0.new_dataset::<T>().shape([values.len() as u64]).create(name)?;
        if !values.is_empty() {
            dataset.write_raw(values)?;
        }
        Ok(())
    }
}

fn narrow<T: Copy + TryInto<i32>>(indices: &[T]) -> Result<Vec<i32>, &'static str> {
    let narrow: Option<_> = indices.iter().map(|&value| value.try_into().ok()).collect();
    narrow.ok_or("the problem is too large for FCLIB's 32-bit indices")
}

#[cfg(test)]
mod tests {
    /// A problem of this size would take 32 GiB.
    #[test]
    fn indices_beyond_32_bits_are_refused() {
        assert_eq!(super::narrow(&[0u64, (1 << 31) - 1]), Ok(vec![0, i32::MAX]));
        assert!(super::narrow(&[0u64, 1 << 31]).is_err());
    }
}
