//! One plain colour for each block, for maps and for meshes without textures.

use chunkboard_voxel::mesh::{Face, Vertex};
use chunkboard_voxel::{Biome, Block};
use rustc_hash::FxHashMap;

/// The first entry with a word that a block's name contains gives its colour.
const COLOURS: [(&str, u32); 24] = [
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
    ("grass fern moss daisy", 0x7fb356),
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
];

pub(crate) fn colour(block: Block, biome: Biome) -> [u8; 3] {
    let named = |words: &str| words.split(' ').any(|word| block.name().contains(word));
    let colour = match COLOURS.iter().find(|it| named(it.0)).map_or(0x7d7d7d, |it| it.1) {
        0x7fb356 if biome.name().contains("taiga") => 0x6c9c68,
        0x7fb356 if biome.name().contains("forest") => 0x66a447,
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
