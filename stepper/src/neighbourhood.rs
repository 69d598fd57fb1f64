//! The chunks that an ordered task may change.

use std::cell::OnceCell;

use crate::{ChunkPos, Radius, StageError};

/// The chunks around a task as its lower-ranked neighbours left them, by place.
pub(crate) trait Before<T> {
    /// The chunk, if it can be read in place. `Err` outside the pipeline's bounds.
    fn shared(&self, place: usize) -> Result<Option<&T>, ()>;
    fn copy(&self, place: usize) -> Box<T>;
}

/// A private, mutable view of the chunks within an [ordered](crate::StageBuilder::ordered) task's
/// write radius. A chunk is copied only when it has to be.
pub struct Neighbourhood<'a, T> {
    radius: Radius,
    before: &'a dyn Before<T>,
    /// By place, the copy, and whether it was lent out to be changed.
    copies: Vec<(OnceCell<Box<T>>, bool)>,
}

impl<'a, T> Neighbourhood<'a, T> {
    pub(crate) fn new(radius: Radius, before: &'a dyn Before<T>) -> Self {
        Self { radius, before, copies: radius.offsets().map(|_| Default::default()).collect() }
    }

    /// The chunk at `offset` from the task's.
    ///
    /// # Errors
    /// Here and below: if it is outside the write radius or the pipeline's bounds.
    pub fn get(&self, offset: impl Into<ChunkPos>) -> Result<&T, StageError> {
        let (place, shared) = self.find(offset.into())?;
        let copy = &self.copies[place].0;
        Ok(shared
            .filter(|_| copy.get().is_none())
            .unwrap_or_else(|| copy.get_or_init(|| self.before.copy(place))))
    }

    /// The same, to be changed.
    pub fn get_mut(&mut self, offset: impl Into<ChunkPos>) -> Result<&mut T, StageError> {
        let place = self.find(offset.into())?.0;
        Ok(lend(&mut self.copies[place], self.before, place))
    }

    /// Every chunk at once with its offset, in the order of [`Radius::offsets`].
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ChunkPos, &mut T)> {
        let before = self.before;
        let all = self.radius.offsets().zip(&mut self.copies).enumerate();
        all.filter(move |it| before.shared(it.0).is_ok())
            .map(move |(place, (offset, copy))| (offset, lend(copy, before, place)))
    }

    fn find(&self, offset: ChunkPos) -> Result<(usize, Option<&'a T>), StageError> {
        let found = self
            .radius
            .index(offset)
            .and_then(|place| Some((place, self.before.shared(place).ok()?)));
        found.ok_or_else(|| {
            StageError::new(format_args!(
                "offset {offset} is outside its write radius {} or the pipeline's bounds",
                self.radius
            ))
        })
    }

    /// By place, each copy that was made, and whether it may have changed.
    pub(crate) fn into_copies(self) -> impl Iterator<Item = Option<(Box<T>, bool)>> + use<T> {
        self.copies.into_iter().map(|(copy, lent)| Some((copy.into_inner()?, lent)))
    }
}

fn lend<'c, T>(
    (copy, lent): &'c mut (OnceCell<Box<T>>, bool),
    before: &dyn Before<T>,
    place: usize,
) -> &'c mut T {
    *lent = true;
    copy.get_or_init(|| before.copy(place));
    copy.get_mut().expect("it was just made")
}
