//! Turns masonry of stone into that of blackstone.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

/// Each new block, and those that it replaces.
const REPLACEMENTS: [(&str, &str); 14] = [
    ("blackstone", "cobblestone mossy_cobblestone"),
    ("blackstone_stairs", "cobblestone_stairs mossy_cobblestone_stairs"),
    ("blackstone_slab", "cobblestone_slab mossy_cobblestone_slab"),
    ("blackstone_wall", "cobblestone_wall mossy_cobblestone_wall"),
    ("polished_blackstone", "stone"),
    ("polished_blackstone_stairs", "stone_stairs"),
    ("polished_blackstone_slab", "stone_slab smooth_stone_slab"),
    ("polished_blackstone_bricks", "stone_bricks mossy_stone_bricks"),
    ("polished_blackstone_brick_stairs", "stone_brick_stairs mossy_stone_brick_stairs"),
    ("polished_blackstone_brick_slab", "stone_brick_slab mossy_stone_brick_slab"),
    ("polished_blackstone_brick_wall", "stone_brick_wall mossy_stone_brick_wall"),
    ("chiseled_polished_blackstone", "chiseled_stone_bricks"),
    ("cracked_polished_blackstone_bricks", "cracked_stone_bricks"),
    ("iron_chain", "iron_bars"),
];

static BY_OLD: LazyLock<FxHashMap<Block, Block>> = LazyLock::new(|| {
    let named = |name| Block::named(name).expect("the game has it");
    let pairs = REPLACEMENTS
        .into_iter()
        .flat_map(|(new, all)| all.split(' ').map(move |old| (named(old), named(new))));
    pairs.collect()
});

pub struct BlackstoneReplace;

impl Processor for BlackstoneReplace {
    fn process(&self, _: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let old = block.state;
        if let Some(&new) = BY_OLD.get(&old.default_state()) {
            let copy = |state: Block, key| {
                old.property(key).and_then(|value| state.with(key, value)).unwrap_or(state)
            };
            block.state = ["facing", "half", "type"].into_iter().fold(new, copy);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn a_slab_keeps_its_half() {
        let run =
            processed(&["stone_slab[type=top]"], json!({"processor_type": "blackstone_replace"}));
        assert_eq!(run.writes.len(), EACH);
        assert!(
            run.writes.values().all(|state| *state == block!("polished_blackstone_slab[type=top]"))
        );
    }
}
