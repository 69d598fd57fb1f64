//! Outputs that lie on the heap, and not on a board.

use std::ops::Range;

use crate::exec::{Payload, SharedValue, StageInfo};

/// Every output on a board has this alignment, and stages may rely on it.
const BOARD_ALIGN: usize = 16;

/// Bytes at the alignment of a stage's outputs.
#[derive(Default)]
pub struct Aligned {
    buffer: Vec<u8>,
    range: Range<usize>,
}

impl Aligned {
    pub(crate) fn reset(&mut self, len: usize, stage: &StageInfo) -> &mut [u8] {
        let align = stage.align.max(BOARD_ALIGN);
        if self.buffer.len() < len + align {
            self.buffer.resize(len + align, 0);
        }
        let start = self.buffer.as_ptr().addr().wrapping_neg() % align;
        self.range = start..start + len;
        &mut self.buffer[self.range.clone()]
    }
}

/// A [`Payload`] that borrows nothing.
pub enum OwnedPayload {
    /// A copy of plain data or a list.
    Bytes(Aligned),
    /// A share in a value.
    Value(SharedValue),
}

impl OwnedPayload {
    /// Copies an output of `stage`.
    pub fn copy_of(bytes: &[u8], stage: &StageInfo) -> Self {
        let mut copy = Aligned::default();
        copy.reset(bytes.len(), stage).copy_from_slice(bytes);
        Self::Bytes(copy)
    }

    /// Lends it.
    pub fn payload(&self) -> Payload<'_> {
        match self {
            Self::Bytes(bytes) => Payload::Bytes(&bytes.buffer[bytes.range.clone()]),
            Self::Value(value) => Payload::Value(&**value),
        }
    }
}
