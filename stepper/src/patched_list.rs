//! Patched stages whose chunks are arrays, and so need no patch type of the user's.

use std::io::Write;

use bytemuck::Pod;

use crate::builder::slice;
use crate::{
    Encoded, Encoding, Neighbourhood, Patch, Patching, Stage, StageBuilder, StageError, Step, Task,
};

/// Most of a chunk is unchanged, and long stretches compare fastest.
const STRETCH: usize = 256;

/// The items of an array that one run has changed. Each takes its own size and four bytes.
pub struct ItemChanges<T>(Vec<(u32, T)>);

impl<T: Pod + Send + Sync> Patch for ItemChanges<T> {
    type Chunk = Box<[T]>;

    fn of_changes<'a>(new: &Box<[T]>, old: impl FnOnce() -> &'a Box<[T]>) -> Option<Self> {
        let (old, mut changes) = (old(), Vec::new());
        assert!(old.len() == new.len(), "a run may not change the length of a chunk");
        let differ =
            |a: &[T], b: &[T]| bytemuck::cast_slice::<T, u8>(a) != bytemuck::cast_slice::<T, u8>(b);
        for start in (0..new.len()).step_by(STRETCH) {
            let stretch = start..new.len().min(start + STRETCH);
            if differ(&old[stretch.clone()], &new[stretch.clone()]) {
                let changed = stretch.filter(|&at| differ(&old[at..=at], &new[at..=at]));
                changes.extend(changed.map(|at| (at as u32, new[at])));
            }
        }
        (!changes.is_empty()).then_some(Self(changes))
    }

    fn apply(&self, chunk: &mut Box<[T]>) {
        self.0.iter().for_each(|&(at, item)| chunk[at as usize] = item);
    }

    fn size(&self) -> usize {
        self.0.len() * (4 + size_of::<T>())
    }
}

impl<T: Pod> Encoding for ItemChanges<T> {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        for (at, item) in &self.0 {
            out.write_all(&at.to_ne_bytes())?;
            out.write_all(bytemuck::bytes_of(item))?;
        }
        Ok(())
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let parts = bytes.chunks_exact(4 + size_of::<T>()).map(|it| it.split_at(4));
        let read =
            |(at, item)| (bytemuck::pod_read_unaligned(at), bytemuck::pod_read_unaligned(item));
        Ok(Self(parts.map(read).collect()))
    }
}

impl<T: Pod> Encoding for Box<[T]> {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(out.write_all(bytemuck::cast_slice(self))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        match bytes.len().is_multiple_of(size_of::<T>()) {
            true => Ok(bytemuck::pod_collect_to_vec(bytes).into()),
            false => Err(StageError::new(format_args!(
                "{} bytes are not a whole number of items of {}",
                bytes.len(),
                size_of::<T>()
            ))),
        }
    }
}

impl StageBuilder<'_> {
    /// Short for [`patched`](Self::patched) with [`ItemChanges`], for chunks that are lists. A run's changes are found by
    /// comparing, item by item; [`Patching::new`] gets the bytes of all its [`ItemChanges`].
    pub fn patched_list<T: Pod + Send + Sync>(
        self,
        base: Stage<[T]>,
        patching: Patching<ItemChanges<T>>,
        run: impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, Box<[T]>>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<[T]> {
        const {
            assert!(
                size_of::<T>() > 0 && align_of::<T>() <= 16,
                "items need a size, and an alignment of 16 at most"
            )
        };
        let Self { pipeline, name, reads, unshared, is_flat, .. } = self;
        let stage = StageBuilder { reads, unshared, is_flat, ..pipeline.stage(name) };
        let stage = stage.patched(base.read_as(Encoded::reading()), patching, run).read_as(slice());
        pipeline.retype(stage).unit = size_of::<T>();
        stage
    }
}
