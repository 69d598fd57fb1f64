use std::collections::BTreeMap;

use chunkboard::{Area, ChunkPos, Evaluator, Pipeline};
use chunkboard_voxel::{Block, Column, Digest};
use chunkboard_worldgen::{Generator, Settings, Stages};

pub const FLAT: &str = r#"flat.layers = [{ block = "bedrock" }, { block = "stone", height = 62 }, { block = "grass_block" }]"#;

pub fn block(name: &str) -> Block {
    name.parse().unwrap()
}

/// A world on the plain evaluator.
pub struct Land {
    pub generator: Generator,
    pub pipeline: Pipeline,
    pub stages: Stages,
    pub evaluator: Evaluator,
}

impl Land {
    pub fn new(generator: Generator, seed: i64) -> Self {
        let mut pipeline = Pipeline::builder("land");
        let stages = generator.add_stages(&mut pipeline);
        let pipeline = pipeline.build().unwrap();
        Self { evaluator: Evaluator::new(&pipeline, seed), generator, pipeline, stages }
    }

    #[track_caller]
    pub fn of(toml: &str) -> Self {
        Self::new(Generator::new(Settings::from_toml(toml).unwrap()).unwrap(), 7)
    }

    /// Its grass is at y = −1.
    #[track_caller]
    pub fn flat(toml: &str) -> Self {
        Self::of(&format!("{FLAT}\n{toml}"))
    }

    pub fn preset(seed: i64) -> Self {
        Self::new(Generator::new(Settings::default_preset()).unwrap(), seed)
    }

    pub fn chunk(&mut self, pos: impl Into<ChunkPos>) -> &Column {
        self.evaluator.get(self.stages.merge, pos).unwrap()
    }

    pub fn block(&mut self, at: [i32; 3]) -> Block {
        self.chunk(ChunkPos::of_block(at[0], at[2])).block(at)
    }

    /// Where the blocks are that are `wanted`, within `radius` chunks of the origin.
    pub fn find(
        &mut self,
        radius: u32,
        wanted: impl Fn(Block) -> bool,
    ) -> BTreeMap<[i32; 3], Block> {
        let mut found = Vec::new();
        for pos in Area::square((0, 0), radius).positions() {
            let chunk = self.chunk(pos);
            let top = chunk.heightmap(|it| !it.is_air()).into_iter().flatten().max().unwrap();
            for y in chunk.height().min_y()..i32::from(top) {
                let layer = (0..256).map(|at| [16 * pos.x + at % 16, y, 16 * pos.z + at / 16]);
                found.extend(layer.map(|at| (at, chunk.block(at))).filter(|it| wanted(it.1)));
            }
        }
        found.into_iter().collect()
    }

    pub fn named(&mut self, radius: u32, name: &str) -> Vec<[i32; 3]> {
        let states: Vec<bool> =
            (0..).map_while(Block::from_id).map(|it| it.name() == name).collect();
        self.find(radius, |it| states[usize::from(it.id())]).into_keys().collect()
    }

    pub fn digest(&mut self, area: impl Into<Area>) -> Digest {
        let one = |pos: ChunkPos| {
            let light = self.evaluator.get(self.stages.light, pos).unwrap().to_boxed();
            Digest::of([pos.x, pos.z], self.chunk(pos), &light)
        };
        area.into().positions().map(one).sum()
    }

    /// The ground along a long line.
    pub fn heights(&self) -> Vec<i32> {
        (-2000..2000).map(|x| self.generator.height_at(7, [x, x / 3])).collect()
    }
}

pub fn around([x, y, z]: [i32; 3]) -> [[i32; 3]; 6] {
    [[x - 1, y, z], [x + 1, y, z], [x, y, z - 1], [x, y, z + 1], [x, y + 1, z], [x, y - 1, z]]
}
