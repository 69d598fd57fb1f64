//! The blocks that the features use, looked up once.

use chunkboard_voxel::Block;
use chunkboard_voxel::nbt::Writer;

use crate::template::Entity;

pub(crate) struct Palette {
    pub spire: [Block; 3],
    pub mossy: [Block; 2],
    /// From the inside out, then the budding kind.
    pub geode: [Block; 4],
    pub chest: Block,
    pub spawner: Block,
    /// For the chest and the spawner.
    pub entities: [Entity; 2],
    pub discs: [Block; 3],
    /// Hanging, then standing; each the base, then the tip.
    pub dripstone: [[Block; 2]; 2],
    pub lichen: Block,
    /// By species, log and leaves.
    pub trees: [[Block; 2]; 3],
    /// By species and by the steps from a log.
    pub decaying: [[Block; 7]; 3],
    pub grass: [Block; 2],
    pub flowers: [Block; 4],
    pub cactus: Block,
    pub snow: Block,
    pub snowy_grass: Block,
    pub ice: Block,
}

impl Palette {
    pub fn new() -> Self {
        let block = |name: &str| name.parse::<Block>().expect("features use known blocks");
        let spike = |way| {
            ["frustum", "tip"].map(|it| {
                block(&format!("pointed_dripstone[vertical_direction={way},thickness={it}]"))
            })
        };
        // Persistent leaves do not decay, however far they are from a log.
        let tree = |wood| {
            [block(&format!("{wood}_log")), block(&format!("{wood}_leaves[persistent=true]"))]
        };
        let mut zombies = Writer::default();
        zombies
            .compound("SpawnData")
            .compound("entity")
            .string("id", "minecraft:zombie")
            .end()
            .end()
            .end();
        Self {
            spire: ["stone", "andesite", "tuff"].map(block),
            mossy: ["cobblestone", "mossy_cobblestone"].map(block),
            geode: ["amethyst_block", "calcite", "smooth_basalt", "budding_amethyst"].map(block),
            chest: block("chest[facing=south]"),
            spawner: block("spawner"),
            entities: [
                Entity::chest("chests/simple_dungeon"),
                Entity("minecraft:mob_spawner".into(), zombies.0),
            ],
            discs: ["gravel", "sand", "clay"].map(block),
            dripstone: ["down", "up"].map(spike),
            lichen: block("glow_lichen[up=true]"),
            trees: ["oak", "birch", "spruce"].map(tree),
            decaying: ["oak", "birch", "spruce"].map(|wood| {
                std::array::from_fn(|steps| {
                    block(&format!("{wood}_leaves[distance={}]", steps.max(1)))
                })
            }),
            grass: ["short_grass", "fern"].map(block),
            flowers: ["dandelion", "poppy", "cornflower", "oxeye_daisy"].map(block),
            cactus: block("cactus"),
            snow: block("snow"),
            snowy_grass: block("grass_block[snowy=true]"),
            ice: block("ice"),
        }
    }
}
