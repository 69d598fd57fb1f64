//! Java Edition's NBT, read in place and written straight out.
//!
//! General NBT libraries build a tree, which reorders keys and retypes empty lists, and recurse
//! without limit. This reader allocates nothing, hands any value back as its exact bytes, and
//! refuses nesting deeper than [`MAX_DEPTH`].

mod read;
mod write;

pub use read::{Error, MAX_DEPTH, Value};
pub use write::Writer;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Tag {
    End,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    ByteArray,
    String,
    List,
    Compound,
    IntArray,
    LongArray,
}
