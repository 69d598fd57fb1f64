//! Values that cross processes as bytes.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::{TransparentWrapper, TransparentWrapperAlloc};

use crate::pipeline::{Erase, View};
use crate::{Stage, StageBuilder, StageError, Task};

/// How a type of your own becomes bytes and back, so that its stage can run in worker processes.
///
/// Equal values must give equal bytes. The bytes stay within one pool, so the format may change
/// with each build.
pub trait Encoding: Sized + 'static {
    /// Writes it.
    ///
    /// # Errors
    /// Any error fails the task. Writing fails past the size that the stage declares.
    fn encode(&self, out: &mut impl std::io::Write) -> Result<(), StageError>;

    /// Reads what [`encode`](Self::encode) wrote. Implement this, or [`decode_in`](Self::decode_in).
    ///
    /// # Errors
    /// Any error fails the task.
    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let (name, len) = (std::any::type_name::<Self>(), bytes.len());
        Err(StageError::new(format_args!(
            "{name} has no decode() for these {len} bytes: implement it, or call a decode_in() that you have implemented"
        )))
    }

    /// The same for a type that needs its world's generator, which it can [get](crate::PerWorld::get)
    /// with `task`. That is a task of the same world, maybe at another position. The pool always
    /// calls this one.
    ///
    /// # Errors
    /// Any error fails the task.
    fn decode_in(bytes: &[u8], task: &Task<'_>) -> Result<Self, StageError> {
        let _ = task;
        Self::decode(bytes)
    }
}

/// The bytes of a `T`: the output of an [encoded](StageBuilder::encoded) stage.
#[derive(TransparentWrapper)]
#[repr(transparent)]
#[transparent(Bytes)]
pub struct Encoded<T>(PhantomData<fn() -> T>, Bytes);

/// The derive wants a name.
type Bytes = [u8];

impl<T: Encoding> Encoded<T> {
    pub(crate) fn reading() -> (View<Self>, Erase<Self>) {
        (|payload| payload.bytes().map(Self::wrap_ref), Erase::Bytes(Self::as_bytes))
    }

    /// The bytes of `value`, for a store or an edit to supply.
    ///
    /// # Errors
    /// Those of [`Encoding::encode`].
    pub fn new(value: &T) -> Result<Box<Self>, StageError> {
        let mut bytes = Vec::new();
        value.encode(&mut bytes)?;
        Ok(Self::wrap_box(bytes.into()))
    }

    /// A new `T` from the bytes.
    ///
    /// # Errors
    /// Those of [`Encoding::decode`].
    pub fn decode(&self) -> Result<T, StageError> {
        T::decode(&self.1)
    }

    /// The same in a stage, by [`Encoding::decode_in`].
    ///
    /// # Errors
    /// Those of that.
    pub fn decode_in(&self, task: &Task<'_>) -> Result<T, StageError> {
        T::decode_in(&self.1, task)
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.1
    }
}

impl<T> fmt::Debug for Encoded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({} bytes)", self.1.len())
    }
}

impl StageBuilder<'_> {
    /// Like [`value`](Self::value), but the value is kept as up to `max_len` bytes, so the pipeline
    /// can run on processes. Each reader [decodes](Encoded::decode) its own.
    pub fn encoded<T: Encoding>(
        self,
        max_len: usize,
        run: impl Fn(&Task<'_>) -> Result<T, StageError> + Send + Sync + 'static,
    ) -> Stage<Encoded<T>> {
        self.wrapped_list(max_len, move |task, out| run(task)?.encode(out))
    }
}
