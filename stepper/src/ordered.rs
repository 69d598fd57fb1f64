//! Ordered stages: patched ones of the longest sight and one step, whose chunks are plain data and
//! whose patches are found by comparing.

use std::io::Write;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::exec::Kind;
use crate::history::Reaches;
use crate::patch_forms::{AsBytes, ChunkForm, Diff};
use crate::patched::{inner, outer};
use crate::rank::scaled;
use crate::{Encoding, Neighbourhood, Radius, Stage, StageBuilder, StageError, Task};

/// Chunks are compared, and their changes published, in pieces of this many bytes.
const PIECE: usize = 16;
/// Most of a chunk is unchanged, and long stretches compare fastest.
const STRETCH: usize = 32 * PIECE;

pub(crate) fn reaches(writes: Radius) -> Reaches {
    Reaches { writes, hears: scaled(writes, 2) }
}

/// A chunk of plain data. It is only ever in a box, since it may be too large for a stack.
struct AsPlain;

impl<T: Pod> ChunkForm<T> for AsPlain {
    type Base = T;

    fn in_place(base: &T) -> Option<&T> {
        Some(base)
    }

    fn copy(base: &T, spare: Option<Box<T>>, _: &Task<'_>) -> Result<Box<T>, StageError> {
        let mut chunk = spare.unwrap_or_else(bytemuck::zeroed_box);
        bytemuck::bytes_of_mut(&mut *chunk).copy_from_slice(bytemuck::bytes_of(base));
        Ok(chunk)
    }
}

/// The pieces of a chunk that have changed, each after its number.
struct Pieces<T>(Vec<[u8; 4 + PIECE]>, PhantomData<fn() -> T>);

impl<T: Pod> Diff for Pieces<T> {
    type Chunk = T;

    fn between<'a>(new: &T, old: impl FnOnce() -> &'a T) -> Option<Self> {
        let (old, new) = (bytemuck::bytes_of(old()), bytemuck::bytes_of(new));
        let range = |start: usize, len: usize| start..new.len().min(start + len);
        let differs = |start, len| old[range(start, len)] != new[range(start, len)];
        let stretches = (0..new.len()).step_by(STRETCH).filter(|&start| differs(start, STRETCH));
        let starts = stretches.flat_map(|start| range(start, STRETCH).step_by(PIECE));
        let piece = |start: usize| {
            let (mut piece, bytes) = ([0; 4 + PIECE], &new[range(start, PIECE)]);
            piece[..4].copy_from_slice(&((start / PIECE) as u32).to_ne_bytes());
            piece[4..][..bytes.len()].copy_from_slice(bytes);
            piece
        };
        let pieces: Vec<_> = starts.filter(|&start| differs(start, PIECE)).map(piece).collect();
        (!pieces.is_empty()).then_some(Self(pieces, PhantomData))
    }

    fn redo(&self, chunk: &mut T) {
        let bytes = bytemuck::bytes_of_mut(chunk);
        for piece in &self.0 {
            let start = PIECE * bytemuck::pod_read_unaligned::<u32>(&piece[..4]) as usize;
            let len = PIECE.min(bytes.len() - start);
            bytes[start..][..len].copy_from_slice(&piece[4..][..len]);
        }
    }
}

impl<T: 'static> Encoding for Pieces<T> {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(out.write_all(self.0.as_flattened())?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        Ok(Self(bytes.as_chunks().0.to_vec(), PhantomData))
    }
}

impl StageBuilder<'_> {
    /// The outputs of `base`, after `run` has changed the chunks within `write_radius` of every
    /// position, in place. Each run sees what the neighbours of lower [`rank`](crate::rank()) wrote,
    /// so the result is that of a serial loop, however it is scheduled. What the stage
    /// [`reads`](Self::reads) is there for `run` too.
    ///
    /// Run all 11 decoration steps in one ordered stage: ordering each step anew costs about a
    /// hundred times the tasks for one chunk. `max_changed` is the most bytes that one run changes,
    /// counted in whole pieces of 16. A [`patched`](Self::patched) stage with a shorter sight needs
    /// fewer tasks.
    pub fn ordered<T: Pod>(
        self,
        base: Stage<T>,
        write_radius: impl Into<Radius>,
        max_changed: usize,
        run: impl Fn(&Task<'_>, &mut Neighbourhood<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<T> {
        let reaches = reaches(write_radius.into());
        let max_len = (max_changed.div_ceil(PIECE).saturating_mul(4 + PIECE))
            .saturating_add(AsBytes::<0>::framing(reaches.writes.volume()));
        let run =
            inner::<Pieces<T>, AsPlain, AsBytes<0>>(base, reaches, 1, move |task, _, around| {
                run(task, around)
            });
        let (last, halves) = self.split((base, "writes", reaches), |writes| {
            writes.opaque(Kind::List, (1, max_len), run)
        });
        last.plain(move |task, chunk: &mut T| {
            let patched = outer::<Pieces<T>, AsPlain, AsBytes<0>>(task, halves)?;
            bytemuck::bytes_of_mut(chunk).copy_from_slice(bytemuck::bytes_of(&*patched));
            Ok(())
        })
    }
}
