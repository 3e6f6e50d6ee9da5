//! A number that the device holds, or will once it has run what is recorded.

use std::sync::{Arc, Mutex};

use super::context::lock;
use super::stream::{CONSTANTS, LOAD, Stream};
use crate::engine::Number;
use crate::engine::number::Operation;

pub(super) type SharedStream = Arc<Mutex<Stream>>;

/// It is written once, and is free for another number when its last copy has gone.
#[derive(Clone)]
pub(crate) struct Register(Arc<Place>);

struct Place {
    stream: SharedStream,
    index: u8,
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.index >= CONSTANTS {
            lock(&self.stream).free |= 1 << self.index;
        }
    }
}

impl Register {
    /// Takes charge of a register that the stream has just given out.
    pub(super) fn new(stream: &SharedStream, index: u8) -> Self {
        Self(Arc::new(Place { stream: stream.clone(), index }))
    }

    pub(super) fn holding(stream: &SharedStream, number: &Number) -> Self {
        let value = match number {
            Number::Pending(register) => return register.clone(),
            Number::Known(value) => *value,
        };
        let constant = (0..CONSTANTS).find(|&index| f64::from(index) == value);
        let index = constant.unwrap_or_else(|| lock(stream).compute(LOAD, [0; 3], value));
        Self::new(stream, index)
    }

    /// Records an operation, unless all its operands are known.
    #[inline]
    pub(in crate::engine) fn of(operation: Operation, operands: [&Number; 3]) -> Option<Self> {
        operands.into_iter().find_map(|operand| match operand {
            Number::Pending(register) => Some(register.record(operation, operands)),
            Number::Known(_) => None,
        })
    }

    #[cold]
    fn record(&self, operation: Operation, operands: [&Number; 3]) -> Self {
        let stream = &self.0.stream;
        let operands = operands.map(|operand| Self::holding(stream, operand));
        let indices = operands.each_ref().map(Self::index);
        let result = lock(stream).compute(operation as u32, indices, 0.0);
        Self::new(stream, result)
    }

    pub(super) fn index(&self) -> u8 {
        self.0.index
    }

    pub(in crate::engine) fn read(&self) -> f64 {
        lock(&self.0.stream).value(self.0.index)
    }
}
