//! What the files of features are read with.

use std::any::Any;
use std::sync::Arc;

use chunkboard_density::Generator;
use chunkboard_pack::{At, Library, Registry, Result};
use chunkboard_voxel::Block;
use rustc_hash::FxHashMap;

use crate::blocks::BlockRules;
use crate::feature::Feature;
use crate::state::Blocks;
use crate::tags::Tags;
use crate::world::World;

pub const BIOMES: &str = "worldgen/biome";
pub const CONFIGURED: &str = "worldgen/configured_feature";
pub const PLACED: &str = "worldgen/placed_feature";
/// How many features may lie within each other. Placing them recurses as deep.
const MAX_DEPTH: usize = 64;

/// Reads one type of feature from its `config`.
pub type ReadKind = fn(&mut Reader<'_>, At<'_>) -> Result<Box<dyn Feature>>;
/// The types of one family, by name.
pub type Kinds = &'static [(&'static str, ReadKind)];

pub struct Reader<'a> {
    pub library: Library<'a>,
    pub world: Arc<World>,
    pub(crate) families: &'static [Kinds],
    tags: Tags,
    /// By folder and name.
    files: FxHashMap<(&'static str, String), Arc<dyn Any + Send + Sync>>,
    registries: FxHashMap<&'static str, Registry>,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn of_families(
        mut library: Library<'a>,
        terrain: &Generator,
        families: &'static [Kinds],
    ) -> Result<Self> {
        let mut biomes = Vec::new();
        for (name, _) in terrain.biomes() {
            biomes.push(library.find(BIOMES, name)?.ok_or_else(|| {
                chunkboard_pack::Error::input(name, "the terrain was made from other packs")
            })?);
        }
        let is_wet = |biome: At<'_>| biome.maybe("has_precipitation").map_or(Ok(true), At::flag);
        let wet = biomes.iter().map(|biome| is_wet(biome.root())).collect::<Result<_>>()?;
        let mut tags = Tags::default();
        let rules = BlockRules::read(&mut library, &mut tags, biomes[0].root())?;
        Ok(Self {
            library,
            world: World::new(terrain, wet, rules).into(),
            families,
            tags,
            files: FxHashMap::default(),
            registries: FxHashMap::default(),
            depth: 0,
        })
    }

    /// From `Name` and `Properties`.
    pub fn state(&mut self, at: At<'_>) -> Result<Block> {
        at.block_state(&mut self.library)
    }

    /// From a name, a list of names, or a `#tag`.
    pub fn blocks(&mut self, at: At<'_>) -> Result<Blocks> {
        self.tags.set(&mut self.library, at)
    }

    /// The tag of blocks with this name, which has no `#`. It is empty if no pack has it. Errors name
    /// `from`.
    pub fn tag(&mut self, name: &str, from: At<'_>) -> Result<Blocks> {
        self.tags.named(&mut self.library, name, from)
    }

    /// What `read` makes of the value at `at`, or of the file of `folder` that it names. A file is read
    /// once, and may not lead back to itself.
    pub fn shared<T: Any + Send + Sync>(
        &mut self,
        folder: &'static str,
        at: At<'_>,
        read: impl FnOnce(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<Arc<T>> {
        match at.as_text() {
            Some(_) => self.file(folder, &at.name()?, at, read),
            None => self.deeper(at, read).map(Arc::new),
        }
    }

    /// The same for a file by its full name, which the value `from` needs.
    pub fn file<T: Any + Send + Sync>(
        &mut self,
        folder: &'static str,
        name: &str,
        from: At<'_>,
        read: impl FnOnce(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<Arc<T>> {
        self.once(folder, name, |reader| {
            let document = reader.library.get(folder, name, from)?;
            reader.library.enter(&format!("{folder}/{name}"), from)?;
            let value = reader.deeper(document.root(), read);
            reader.library.leave();
            value
        })
    }

    /// What `make` gives, the first time that this folder and name are asked for.
    pub fn once<T: Any + Send + Sync>(
        &mut self,
        folder: &'static str,
        name: &str,
        make: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (folder, name.to_owned());
        if let Some(known) = self.files.get(&key).and_then(|it| it.clone().downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make(self)?);
        self.files.insert(key, made.clone());
        Ok(made)
    }

    /// [`shared`](Self::shared) for each element of one, of a list, or of a `#tag`, with its name if it
    /// has one.
    pub fn set<T: Any + Send + Sync>(
        &mut self,
        folder: &'static str,
        at: At<'_>,
        read: impl Fn(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<Vec<(Option<String>, Arc<T>)>> {
        self.set_with(folder, at, read, |value| value)
    }

    /// The same, and `judge` says what becomes of each element, or of its error.
    pub(crate) fn set_with<T: Any + Send + Sync, U>(
        &mut self,
        folder: &'static str,
        at: At<'_>,
        read: impl Fn(&mut Self, At<'_>) -> Result<T>,
        judge: impl Fn(Result<Arc<T>>) -> Result<U>,
    ) -> Result<Vec<(Option<String>, U)>> {
        let registry =
            self.registries.entry(folder).or_insert_with(|| Registry::new(folder, |_| false));
        let mut all = Vec::new();
        for member in registry.set(&mut self.library, at)? {
            let value = match &member.name {
                Some(name) => self.file(folder, name, member.at, &read),
                None => self.shared(folder, member.at, &read),
            };
            all.push((member.name.as_deref().map(String::from), judge(value)?));
        }
        Ok(all)
    }

    fn deeper<T>(
        &mut self,
        at: At<'_>,
        read: impl FnOnce(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.depth == 2 * MAX_DEPTH {
            return Err(at.unsupported(format_args!(
                "features are nested over the limit of {MAX_DEPTH} levels"
            )));
        }
        self.depth += 1;
        let value = read(self, at);
        self.depth -= 1;
        value
    }
}

/// Keys that a file may leave out.
pub trait Optional<'a>: Sized {
    /// What `read` makes of a key's value, or else `usual`.
    fn or<T>(self, key: &str, usual: T, read: impl FnOnce(At<'a>) -> Result<T>) -> Result<T>;
}

impl<'a> Optional<'a> for At<'a> {
    fn or<T>(self, key: &str, usual: T, read: impl FnOnce(At<'a>) -> Result<T>) -> Result<T> {
        self.maybe(key).map_or(Ok(usual), read)
    }
}
