//! Servers' folders to test with. Their game is the example pack, with presets of our own.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use chunkboard::{Evaluator, Pipeline};
use chunkboard_builtin::{Choices, Code, Recipe, Server};
use chunkboard_voxel::{Column, ColumnBuf};
use serde_json::{Value, json};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub const EXAMPLE_PACK: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../game/density/example-pack");
pub const METADATA: &str = r#"{"pack": {"description": "", "min_format": 107, "max_format": 107}}"#;

pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn of_server(properties: impl AsRef<[u8]>) -> Self {
        let folder = Self::empty();
        folder.write("server.properties", properties);
        folder.write("server.jar", bundle("26.2"));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), bytes).unwrap();
    }

    /// A pack whose overworld is one layer of a block.
    pub fn write_pack(&self, name: &str, block: &str) {
        self.write(&format!("{name}/pack.mcmeta"), METADATA);
        self.write(
            &format!("{name}/data/minecraft/dimension/overworld.json"),
            flat(block).to_string(),
        );
    }

    /// Replaces some bytes of a level file.
    pub fn patch(&self, name: &str, old: &[u8], new: &[u8]) {
        let mut nbt = self.unpacked(name);
        let at = nbt.windows(old.len()).position(|bytes| bytes == old).unwrap();
        nbt.splice(at..at + old.len(), new.iter().copied());
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&nbt).unwrap();
        self.write(name, packed.finish().unwrap());
    }

    pub fn unpacked(&self, name: &str) -> Vec<u8> {
        let mut nbt = Vec::new();
        let file = fs::File::open(self.join(name)).unwrap();
        flate2::read::GzDecoder::new(file).read_to_end(&mut nbt).unwrap();
        nbt
    }

    pub fn find(&self) -> Server {
        Server::find(self.path(), &Choices::default(), None).unwrap()
    }

    /// Creates the world, and leaves only what the game would have written.
    pub fn played(self) -> Self {
        self.find().prepare().unwrap();
        fs::remove_file(self.join("world/chunkboard.json")).unwrap();
        self
    }

    pub fn assert_refused(&self, choices: &Choices, seed: Option<i64>, code: Code, words: &str) {
        let before = files_in(self.path());
        let error = Server::find(self.path(), choices, seed).unwrap_err();
        assert!(error.message.contains(words), "{error}");
        assert_eq!(error.code, code);
        assert!(files_in(self.path()) == before);
    }
}

pub fn files_in(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            let inner = files_in(&path).into_iter();
            files.extend(inner.map(|(below, bytes)| (format!("{name}/{below}"), bytes)));
        } else {
            files.insert(name.into(), fs::read(&path).unwrap());
        }
    }
    files
}

pub fn zipped(files: Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn flat(block: &str) -> Value {
    let settings = json!({ "biome": "plains", "layers": [{ "block": block, "height": 1 }] });
    json!({ "type": "overworld", "generator": { "type": "flat", "settings": settings } })
}

/// The jar that has the game's data. Its usual overworld is gravel, and its Nether needs a report.
pub fn game(version: &str) -> Vec<u8> {
    let mut files = files_in(EXAMPLE_PACK.as_ref());
    files.retain(|name, _| name != "pack.mcmeta" && !name.contains("/dimension/"));
    let kind = files["data/isles/dimension_type/open.json"].clone();
    files.insert("data/minecraft/dimension_type/overworld.json".into(), kind);
    let mut add =
        |name: &str, contents: Value| files.insert(name.into(), contents.to_string().into());
    let source = json!({ "type": "multi_noise", "preset": "nether" });
    let generator = json!({ "type": "noise", "settings": "isles:isles", "biome_source": source });
    let nether = json!({ "type": "isles:open", "generator": generator });
    let source = json!({ "type": "fixed", "biome": "plains" });
    let generator = json!({ "type": "noise", "settings": "isles:isles", "biome_source": source });
    let hills = json!({ "type": "overworld", "generator": generator });
    for (preset, overworld) in
        [("normal", flat("gravel")), ("flat", flat("dirt")), ("large_biomes", hills)]
    {
        let dimensions =
            json!({ "overworld": overworld, "the_nether": nether, "the_end": flat("end_stone") });
        add(
            &format!("data/minecraft/worldgen/world_preset/{preset}.json"),
            json!({ "dimensions": dimensions }),
        );
    }
    add(
        "data/minecraft/worldgen/multi_noise_biome_source_parameter_list/nether.json",
        json!({ "preset": "nether" }),
    );
    add("data/minecraft/datapacks/trade_rebalance/pack.mcmeta", METADATA.parse().unwrap());
    add(
        "data/minecraft/datapacks/trade_rebalance/data/minecraft/dimension/the_end.json",
        flat("emerald_block"),
    );
    add("version.json", json!({ "id": version }));
    zipped(files)
}

/// A server's jar, which wraps that.
pub fn bundle(version: &str) -> Vec<u8> {
    zipped([(format!("META-INF/versions/{version}/server-{version}.jar"), game(version))].into())
}

/// As a worker process would make it, from the recipe alone.
pub fn chunk(server: &Server, dimension: &str, pos: (i32, i32)) -> Box<Column> {
    let sent = serde_json::to_string(&server.recipe(dimension).unwrap()).unwrap();
    let source = serde_json::from_str::<Recipe>(&sent).unwrap().source().unwrap();
    let mut pipeline = Pipeline::builder("test");
    let blocks = source.add_stages(&mut pipeline).unwrap().blocks;
    let mut evaluator = Evaluator::new(&pipeline.build().unwrap(), server.seed());
    ColumnBuf::from(evaluator.get(blocks, pos).unwrap()).to_column()
}

/// The name of the lowest block.
pub fn floor(server: &Server, dimension: &str) -> &'static str {
    let chunk = chunk(server, dimension, (0, 0));
    chunk.block([0, chunk.height().min_y(), 0]).name()
}

/// All that a dimension is made from.
pub fn spec(server: &Server, dimension: &str) -> Value {
    let recipe = server.recipe(dimension).unwrap();
    json!(recipe.packs.unwrap().spec(server.seed(), recipe.game_version).unwrap())
}
