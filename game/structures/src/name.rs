//! Names, and the words that packs choose from.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use chunkboard_pack::{At, Result, full_name};
use rustc_hash::FxBuildHasher;

/// Of a pool or a jigsaw, with its namespace. It is quick to compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// First, so that most comparisons end with it.
    hash: u64,
    text: Arc<str>,
}

impl Name {
    pub const EMPTY: &str = "minecraft:empty";

    pub fn new(text: &str) -> Self {
        let text = full_name(text);
        Self { hash: FxBuildHasher.hash_one(&text), text: text.into() }
    }

    pub fn read(at: At<'_>) -> Result<Self> {
        Ok(Self::new(&at.name()?))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

/// What a word stands for, of those that the game takes at that place.
pub(crate) fn one_of<T: Copy>(at: At<'_>, all: &[(&str, T)]) -> Result<T> {
    let found = all.iter().find(|(word, _)| Some(*word) == at.as_text());
    found.map(|(_, value)| *value).ok_or_else(|| {
        let words: Vec<_> = all.iter().map(|(word, _)| *word).collect();
        at.expected(format_args!("one of {}", words.join(", ")))
    })
}

/// By path, and then by namespace.
pub(crate) fn sort_as_the_game_does(names: &mut [String]) {
    names.sort_by_cached_key(|name| name.rsplit(':').map(String::from).collect::<Vec<_>>());
}
