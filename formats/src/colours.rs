//! One plain colour for each block, for maps and for meshes without textures.

use chunkboard_voxel::mesh::{Face, Vertex};
use chunkboard_voxel::{Biome, Block};
use rustc_hash::FxHashMap;

const GRASS: u32 = 0x7fb356;
const STONE: u32 = 0x7d7d7d;

/// For blocks that are dyed, by the start of their names.
const DYES: [(&str, u32); 16] = [
    ("white", 0xe6e9ea),
    ("orange", 0xe8761c),
    ("magenta", 0xb846b0),
    ("light_blue", 0x3ba8d4),
    ("yellow", 0xf0c22a),
    ("lime", 0x70b820),
    ("pink", 0xe88eac),
    ("gray", 0x40464a),
    ("light_gray", 0x8e8e87),
    ("cyan", 0x178890),
    ("purple", 0x7a2daa),
    ("blue", 0x363b9c),
    ("brown", 0x72492a),
    ("green", 0x556d1f),
    ("red", 0xa02a24),
    ("black", 0x18181c),
];
const DYED: &str = "wool carpet concrete stained_glass glazed shulker_box banner bed candle";

/// For all others, the first entry with a word that the block's name contains gives its colour.
const COLOURS: [(&str, u32); 54] = [
    ("pale_oak_leaves pale_moss pale_hanging eyeblossom", 0x8c9488),
    ("pale_oak", 0xd9d0c9),
    ("orange_poplar orange_tulip resin pumpkin jack_o honey shroomlight red_sand", 0xc8742e),
    ("leaf_litter dead_bush creaking", 0x8a5c38),
    ("dry_grass hay_ straw sponge bee bamboo_p bamboo_m scaffolding wheat", 0xc4a850),
    ("firefly", 0x4f7a36),
    ("warped twisting", 0x2b7c78),
    ("soul_s", 0x4f3e32),
    ("end_stone", 0xdadea0),
    ("water kelp seagrass bubble", 0x4a86d8),
    ("lava magma fire", 0xe8641b),
    ("snow", 0xf4f8fb),
    ("ice", 0xa5c4f5),
    ("spruce_leaves", 0x2f5a3a),
    ("birch_leaves", 0x6a9445),
    ("cherry pink", 0xe8b4cc),
    ("leaves vine cactus lily", 0x35752a),
    ("poppy red_ rose", 0xb9433a),
    ("dandelion yellow gold sunflower", 0xd9c840),
    ("cornflower blue", 0x5a78c8),
    ("mossy", 0x6f7f62),
    ("grass fern moss daisy", GRASS),
    ("sand", 0xdfd3a2),
    ("dirt podzol farmland mud", 0x8a6444),
    ("spruce dark_oak", 0x64452a),
    ("oak planks log wood chest", 0xa98853),
    ("stone_brick", 0x8a8a8a),
    ("terracotta brick copper granite", 0xa2624a),
    ("nether crimson", 0x74302e),
    ("amethyst purple mycelium", 0x8f6cc0),
    ("quartz calcite white diorite", 0xe2e0da),
    ("bedrock deepslate basalt black obsidian", 0x3f3f44),
    ("clay gravel", 0x979aa2),
    ("_ore andesite tuff cobble dripstone lichen spawner", STONE),
    ("glowstone froglight sulfur torch lantern lamp bell", 0xe0c060),
    ("redstone tnt cinnabar target", 0xa8301f),
    (
        "bush sapling azalea dripleaf bamboo sugar melon carrots potatoes beetroots pitcher pickle propagule slime emerald",
        0x4c8a34,
    ),
    ("prismarine diamond beacon conduit", 0x62b4a8),
    ("lapis tube_coral", 0x2f4fb0),
    ("dead_", 0x847c78),
    ("coral allium lilac peony spore wildflowers", 0xcf78b4),
    ("purpur chorus shulker portal", 0xa478a4),
    ("sculk end_gateway coal dragon_egg respawn enchanting", 0x14202a),
    ("birch", 0xc4b07a),
    ("mangrove debris", 0x74362f),
    ("jungle acacia poplar cocoa mushroom roots pot", 0x9c704e),
    ("table barrel bookshelf loom lectern composter ladder note_block jukebox daylight", 0x85643a),
    ("glass", 0xc6dee4),
    (
        "iron cobweb bone cake candle egg end_rod skull head ghast frogspawn tripwire heavy_weighted",
        0xd4d2cc,
    ),
    ("light_weighted", 0xd9c840),
    ("lightning_rod", 0xa2624a),
    ("anvil cauldron hopper chain heavy_core vault brewing rail", 0x48484c),
    ("command structure jigsaw test_ barrier light air", 0x706078),
    (
        "stone furnace smoker dispenser dropper piston observer crafter lever repeater comparator",
        STONE,
    ),
];

/// `None` only for a block that no release has.
fn plain_colour(block: Block) -> Option<u32> {
    let name = block.name();
    let named = |words: &str| words.split(' ').any(|word| name.contains(word));
    let dye = DYES.iter().find(|it| name.starts_with(it.0)).filter(|_| named(DYED));
    dye.or_else(|| COLOURS.iter().find(|it| named(it.0))).map(|it| it.1)
}

pub(crate) fn colour(block: Block, biome: Biome) -> [u8; 3] {
    let colour = match plain_colour(block).unwrap_or(STONE) {
        GRASS if biome.name().contains("taiga") => 0x6c9c68,
        GRASS if biome.name().contains("forest") => 0x66a447,
        colour => colour,
    };
    [16, 8, 0].map(|shift| (colour >> shift) as u8)
}

/// Colours vertices. It keeps the colours that it has looked up.
#[derive(Default)]
pub struct Shader(FxHashMap<Block, [f32; 3]>);

impl Shader {
    /// The colours of a quad's vertices by day, in linear red, green and blue, with their light and
    /// the direction of their face baked in.
    pub fn quad(&mut self, quad: &[Vertex; 4]) -> [[f32; 3]; 4] {
        let (block, linear) = (quad[0].block(), |it: u8| (f32::from(it) / 255.0).powi(2));
        let colour =
            *self.0.entry(block).or_insert_with(|| colour(block, Biome::PLAINS).map(linear));
        let side = match quad[0].face() {
            Face::Up => 1.0,
            Face::North | Face::South => 0.65,
            Face::West | Face::East => 0.45,
            Face::Down => 0.3,
        };
        quad.map(|vertex| {
            let level = f32::from(vertex.sky_light().max(vertex.block_light())) / 15.0;
            colour.map(|channel| channel * side * (0.03 + 0.97 * level * level))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_has_a_colour() {
        let blocks = (0..).map_while(Block::from_any_id).chain([Block::foreign(0)]);
        let mut plain: Vec<_> =
            blocks.filter(|&it| plain_colour(it).is_none()).map(Block::name).collect();
        plain.dedup();
        assert_eq!(plain, ["unknown"]);
    }
}
