//! Blocks, their states, and sets of them, as packs name them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chunkboard_voxel::{Block, plain_name};

use crate::document::At;
use crate::error::Result;
use crate::library::Library;
use crate::name::in_the_game;
use crate::tags::{Member, Registry};

/// Every state, by its block's name.
static STATES: LazyLock<BTreeMap<&str, Vec<Block>>> = LazyLock::new(|| {
    let all: Vec<_> = (0..).map_while(Block::from_any_id).map(|it| (it.name(), it)).collect();
    let mut states = BTreeMap::<_, Vec<_>>::new();
    for run in all.chunk_by(|a, b| a.0 == b.0) {
        states.entry(run[0].0).or_default().extend(run.iter().map(|(_, state)| state));
    }
    states
});

fn named(name: &str) -> Option<Block> {
    in_the_game(name).and_then(Block::named).or_else(|| Block::named(&plain_name(name)))
}

impl At<'_> {
    /// The default state of the block that it names.
    pub fn block(self) -> Result<Block> {
        named(self.short_text()?).ok_or_else(|| self.unknown("block", STATES.keys().copied()))
    }

    /// The state that its `Name` and `Properties` give. As in the game, a property that the block
    /// lacks is ignored, and one with a value that it cannot have keeps its default.
    pub fn block_state(self, library: &mut Library<'_>) -> Result<Block> {
        let mut state = self.get("Name")?.block()?;
        for (key, value) in self.maybe("Properties").into_iter().flat_map(At::entries) {
            let name = state.name();
            match (value.as_text().and_then(|it| state.with(key, it)), state.property(key)) {
                (Some(changed), _) => state = changed,
                (None, Some(usual)) => library.warn(
                    value,
                    format_args!(
                        "{name} cannot have {value:.60} here; as in the game, it keeps \"{usual}\""
                    ),
                ),
                (None, None) => library.warn(
                    value,
                    format_args!("{name} has no such property; as in the game, it is ignored"),
                ),
            }
        }
        Ok(state)
    }
}

impl Registry {
    /// The blocks, and their tags.
    pub fn blocks() -> Self {
        Self::new("block", |name| named(name).is_some())
    }
}

/// Some blocks, each in all its states.
pub struct BlockSet(Box<[u64; 1024]>);

impl BlockSet {
    /// Reads one name, a list of names or a tag. `blocks` is from [`Registry::blocks`].
    pub fn read(library: &mut Library<'_>, blocks: &mut Registry, at: At<'_>) -> Result<Self> {
        Self::of(blocks.set(library, at)?)
    }

    /// From what a [`Registry`] has resolved.
    pub fn of(members: Vec<Member<'_>>) -> Result<Self> {
        let mut set = Self(Box::new([0; 1024]));
        for member in members {
            let block =
                member.name.as_deref().and_then(named).map_or_else(|| member.at.block(), Ok)?;
            if !set.contains(block) {
                for state in &STATES[block.name()] {
                    set.0[usize::from(state.id() / 64)] |= 1 << (state.id() % 64);
                }
            }
        }
        Ok(set)
    }

    /// Whether it has this state's block.
    #[inline]
    pub fn contains(&self, state: Block) -> bool {
        self.0[usize::from(state.id() / 64)] >> (state.id() % 64) & 1 == 1
    }
}
