//! The chunks that a run of an ordered or patched stage may change.

use std::cell::OnceCell;

use crate::{ChunkPos, Radius, StageError};

/// The chunks around a task as its lower-ranked neighbours left them, by place.
pub(crate) trait Before<T> {
    /// The chunk, if it can be read in place. `Err` outside the pipeline's bounds.
    fn shared(&self, place: usize) -> Result<Option<&T>, ()>;
    fn copy(&self, place: usize) -> Result<Box<T>, StageError>;
}

/// A private, mutable view of the chunks within the write radius of an
/// [ordered](crate::StageBuilder::ordered) or [patched](crate::StageBuilder::patched) task. A chunk
/// is copied only when it has to be.
pub struct Neighbourhood<'a, T> {
    radius: Radius,
    before: &'a dyn Before<T>,
    places: Vec<Place<T>>,
}

struct Place<T> {
    /// It stays an error once it has been one, which fails the run even if the run ignores it.
    copy: OnceCell<Result<Box<T>, StageError>>,
    /// Whether it was lent out to be changed, and whether the run holds it by value.
    is_lent: bool,
    is_taken: bool,
}

impl<T> Place<T> {
    fn lend(&mut self, before: &dyn Before<T>, place: usize) -> Result<&mut T, StageError> {
        self.is_lent = true;
        self.copy.get_or_init(|| before.copy(place));
        self.copy.get_mut().expect("it was just made").as_deref_mut().map_err(|it| it.clone())
    }
}

impl<'a, T> Neighbourhood<'a, T> {
    pub(crate) fn new(radius: Radius, before: &'a dyn Before<T>) -> Self {
        let place = |_| Place { copy: OnceCell::new(), is_lent: false, is_taken: false };
        Self { radius, before, places: radius.offsets().map(place).collect() }
    }

    /// The chunk at `offset` from the task's.
    ///
    /// # Errors
    /// Here and below: if it is outside the write radius or the pipeline's bounds, has been
    /// [taken](Self::take), or cannot be decoded.
    pub fn get(&self, offset: impl Into<ChunkPos>) -> Result<&T, StageError> {
        let (place, shared) = self.find(offset.into())?;
        let copy = &self.places[place].copy;
        match shared.filter(|_| copy.get().is_none()) {
            Some(chunk) => Ok(chunk),
            None => copy.get_or_init(|| self.before.copy(place)).as_deref().map_err(Clone::clone),
        }
    }

    /// The same, to be changed.
    pub fn get_mut(&mut self, offset: impl Into<ChunkPos>) -> Result<&mut T, StageError> {
        self.at(self.find(offset.into())?.0)
    }

    /// The same by value, for code that wants to own its chunks. [`put`](Self::put) it back before
    /// the run returns.
    pub fn take(&mut self, offset: impl Into<ChunkPos>) -> Result<T, StageError> {
        let offset = offset.into();
        let place = self.find(offset)?.0;
        self.at(place)?;
        let gone =
            StageError::new(format_args!("it took the chunk at {offset} and has not put it back"));
        let place = &mut self.places[place];
        place.is_taken = true;
        std::mem::replace(place.copy.get_mut().expect("it was just made"), Err(gone)).map(|it| *it)
    }

    /// Hands back a chunk that was [taken](Self::take).
    ///
    /// # Errors
    /// If none was taken at `offset`.
    pub fn put(&mut self, offset: impl Into<ChunkPos>, chunk: T) -> Result<(), StageError> {
        let offset = offset.into();
        let place = self.find(offset)?.0;
        if !std::mem::take(&mut self.places[place].is_taken) {
            return Err(StageError::new(format_args!(
                "it put back a chunk at {offset} that it had not taken"
            )));
        }
        self.places[place].copy = OnceCell::from(Ok(Box::new(chunk)));
        Ok(())
    }

    /// Every chunk at once with its offset, in the order of [`Radius::offsets`].
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ChunkPos, &mut T)> {
        let before = self.before;
        let all = self.radius.offsets().zip(&mut self.places).enumerate();
        all.filter(move |it| before.shared(it.0).is_ok())
            .filter_map(move |(place, (offset, it))| Some((offset, it.lend(before, place).ok()?)))
    }

    /// The chunk at a place that exists, to be changed.
    pub(crate) fn at(&mut self, place: usize) -> Result<&mut T, StageError> {
        self.places[place].lend(self.before, place)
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

    /// Fails if a chunk is missing.
    pub(crate) fn check(&self) -> Result<(), StageError> {
        let missing = self.places.iter().find_map(|it| it.copy.get()?.as_ref().err());
        missing.cloned().map_or(Ok(()), Err)
    }

    /// By place, the chunks that may have changed.
    pub(crate) fn lent(&self) -> impl Iterator<Item = Option<&T>> {
        self.places.iter().map(|it| it.copy.get().filter(|_| it.is_lent)?.as_deref().ok())
    }

    /// By place, each copy that was made, and whether it may have changed.
    pub(crate) fn into_copies(
        self,
    ) -> Result<impl Iterator<Item = Option<(Box<T>, bool)>> + use<T>, StageError> {
        self.check()?;
        Ok(self.places.into_iter().map(|it| Some((it.copy.into_inner()?.ok()?, it.is_lent))))
    }
}
