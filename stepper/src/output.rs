//! Where a stage writes, and what others then read.

use std::any::Any;
use std::io;

use bytemuck::Pod;

use crate::StageError;

/// The output of a value stage.
pub type SharedValue = std::sync::Arc<dyn Any + Send + Sync>;

/// A published output.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    /// Plain data or a list.
    Bytes(&'a [u8]),
    /// A value on the heap.
    Value(&'a (dyn Any + Send + Sync)),
}

impl<'a> Payload<'a> {
    /// The bytes, unless it is a value.
    #[inline]
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Payload::Bytes(bytes) => Some(bytes),
            Payload::Value(_) => None,
        }
    }
}

/// The place for one task's output.
pub struct Output<'a> {
    /// The stage's declared size, at its alignment; empty for a value. May hold stale bytes.
    pub bytes: &'a mut [u8],
    /// Bytes written so far; for a value, the bytes that it occupies.
    pub len: usize,
    /// What a value stage returned, or has left for its next step.
    pub value: Option<SharedValue>,
    /// How many steps are complete.
    pub steps: u8,
}

/// An append-only list in its final place, no longer than its stage declared.
pub struct ListWriter<'a, T> {
    pub(crate) items: &'a mut [T],
    pub(crate) len: usize,
    /// Remembers an overflow whose error the stage dropped, so that a cut list is never published.
    pub(crate) overflow: Option<StageError>,
}

impl<T: Pod> ListWriter<'_, T> {
    /// Appends one item.
    ///
    /// # Errors
    /// Here and below: if the list would pass its declared size. That fails the task.
    #[inline]
    pub fn push(&mut self, item: T) -> Result<(), StageError> {
        self.grow(1)?[0] = item;
        Ok(())
    }

    /// Appends a copy of `items`.
    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), StageError> {
        self.grow(items.len())?.copy_from_slice(items);
        Ok(())
    }

    /// Appends `count` zeroed items and returns them to be filled in.
    #[inline]
    pub fn extend_zeroed(&mut self, count: usize) -> Result<&mut [T], StageError> {
        let added = self.grow(count)?;
        bytemuck::fill_zeroes(added);
        Ok(added)
    }

    /// How many more items fit.
    pub fn remaining(&self) -> usize {
        self.items.len() - self.len
    }

    /// The items so far.
    pub fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }

    #[inline]
    fn grow(&mut self, count: usize) -> Result<&mut [T], StageError> {
        if count > self.items.len() - self.len {
            return Err(self.overflowed(count));
        }
        self.len += count;
        Ok(&mut self.items[self.len - count..self.len])
    }

    #[cold]
    fn overflowed(&mut self, count: usize) -> StageError {
        let needed = self.len.saturating_add(count).saturating_mul(size_of::<T>());
        self.overflow.insert(over_declared_size(needed, size_of_val(self.items))).clone()
    }
}

pub(crate) fn over_declared_size(needed: usize, declared: usize) -> StageError {
    StageError::new(format_args!(
        "the output needs at least {needed} bytes, over the {declared} that the stage declares"
    ))
}

impl io::Write for ListWriter<'_, u8> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend_from_slice(bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
