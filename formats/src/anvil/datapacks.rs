//! A world's `datapacks` folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use walkdir::WalkDir;

use super::{DRAFT, DimensionName, Error, write_whole};

pub(super) const FOLDER: &str = "datapacks";
/// The pack that holds what a level file must not.
pub(super) const OWN_PACK: &str = "chunkboard-dimensions";

/// What a world must tell the game about the data packs that it is made from.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PackSetup {
    /// The user's packs, the lowest first. They are copied into the world and enabled.
    pub packs: Vec<PathBuf>,
    /// Whether the game's own pack lies beneath those.
    pub needs_game_pack: bool,
    /// The world preset, if one was chosen.
    pub preset: Option<String>,
    /// Each dimension's `type` and `generator`, as in a pack's `dimension` file.
    pub dimensions: Vec<(DimensionName, Json)>,
    /// The major and minor number of the packs' format.
    pub format: [u32; 2],
    /// Whether the saved dimension has sky light.
    pub has_sky: bool,
    /// Whether it has a roof.
    pub has_ceiling: bool,
    /// What a new world lists before `packs` are enabled.
    pub initial: PackLists,
    /// Whether a new world is in hardcore mode, which a server cannot set later.
    pub is_hardcore: bool,
}

/// A world's lists of packs, by the game's names: `vanilla`, `file/` and a name in its `datapacks`
/// folder, or that of a built-in pack or of a mod's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackLists {
    /// The lowest first.
    pub enabled: Vec<String>,
    /// The game enables any other that it finds.
    pub disabled: Vec<String>,
    /// The feature flags that built-in packs need, such as `minecraft:trade_rebalance`.
    pub experiments: Vec<String>,
}

/// The names of the packs that the game would find, sorted.
pub(super) fn present(world: &Path) -> Vec<String> {
    let is_pack = |path: &PathBuf| match path.is_dir() {
        true => path.join("pack.mcmeta").exists(),
        false => path.extension().is_some_and(|it| it == "zip"),
    };
    let entries = fs::read_dir(world.join(FOLDER)).into_iter().flatten().flatten();
    let packs = entries.map(|it| it.path()).filter(is_pack);
    let mut names: Vec<String> =
        packs.filter_map(|it| Some(it.file_name()?.to_str()?.into())).collect();
    names.sort_unstable();
    names
}

/// Copies a pack into the world, unless it is there, and returns its name there. No pack that the
/// world has is ever changed.
pub(super) fn install(world: &Path, pack: &Path) -> Result<String, Error> {
    let world = &world.canonicalize().map_err(Error::io(world))?;
    let source = pack.canonicalize().map_err(Error::io(pack))?;
    let files = files_of(&source, world).map_err(Error::io(pack))?;
    // The game takes only archives whose names end so.
    let (stem, ending) = match source.is_dir() {
        true => (pack.file_name().or(source.file_name()), ""),
        false => (pack.file_stem(), ".zip"),
    };
    let stem = stem.map_or("pack".into(), |it| it.to_string_lossy());
    for number in 1.. {
        let name = if number == 1 {
            format!("{stem}{ending}")
        } else {
            format!("{stem}-{number}{ending}")
        };
        let target = world.join(FOLDER).join(&name);
        if target.symlink_metadata().is_err() {
            let draft = world.join(format!("pack.{DRAFT}"));
            let copied = copy(&source, &files, &draft, &target);
            return copied
                .inspect_err(|_| remove(&draft))
                .map(|()| name)
                .map_err(Error::io(&target));
        } else if is_same(&source, &files, &target, world).unwrap_or(false) {
            return Ok(name);
        }
    }
    unreachable!("some name is free")
}

/// `copy` lies in a world's folder of packs.
pub(super) fn is_copy(pack: &Path, copy: &Path) -> io::Result<bool> {
    let world = copy.ancestors().nth(2).unwrap_or(copy).canonicalize()?;
    let source = pack.canonicalize()?;
    is_same(&source, &files_of(&source, &world)?, copy, &world)
}

/// Within the pack, without hidden files and without the world, should that lie in it. An archive is
/// one file, whose path is empty.
fn files_of(pack: &Path, world: &Path) -> io::Result<Vec<PathBuf>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !is_hidden && entry.path() != world
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(pack)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        let leads_nowhere = |error: &walkdir::Error| {
            error.depth() > 0
                && error.io_error().is_some_and(|it| it.kind() == io::ErrorKind::NotFound)
        };
        if entry.as_ref().is_err_and(leads_nowhere) {
            continue;
        }
        let entry = entry?;
        if entry.file_type().is_file() {
            files.extend(entry.path().strip_prefix(pack).map(PathBuf::from));
        }
    }
    Ok(files)
}

/// Unlike `join`, it adds no slash for an empty path.
fn within(pack: &Path, file: &Path) -> PathBuf {
    pack.components().chain(file.components()).collect()
}

fn is_same(source: &Path, files: &[PathBuf], target: &Path, world: &Path) -> io::Result<bool> {
    if files_of(target, world)? != files {
        return Ok(false);
    }
    for file in files {
        let mut one = BufReader::new(File::open(within(source, file))?);
        let mut other = BufReader::new(File::open(within(target, file))?);
        loop {
            let (left, right) = (one.fill_buf()?, other.fill_buf()?);
            let len = left.len().min(right.len());
            if left[..len] != right[..len] || left.is_empty() != right.is_empty() {
                return Ok(false);
            } else if len == 0 {
                break;
            }
            one.consume(len);
            other.consume(len);
        }
    }
    Ok(true)
}

fn remove(draft: &Path) {
    let _ = fs::remove_dir_all(draft).or_else(|_| fs::remove_file(draft));
}

/// The pack gets its name only once it is whole.
fn copy(source: &Path, files: &[PathBuf], draft: &Path, target: &Path) -> io::Result<()> {
    remove(draft);
    for file in files {
        let to = within(draft, file);
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut out = File::create(to)?;
        io::copy(&mut File::open(within(source, file))?, &mut out)?;
        out.sync_data()?;
    }
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::rename(draft, target)
}

/// Adds files to [`OWN_PACK`], by their paths under `data`.
pub(super) fn add_own(
    world: &Path,
    format: [u32; 2],
    files: &BTreeMap<String, Json>,
) -> Result<(), Error> {
    let pack = world.join(FOLDER).join(OWN_PACK);
    let description = "The settings that this world's packs give inline";
    let metadata = json!({ "pack": { "description": description, "min_format": format, "max_format": format[0] } });
    let files = files.iter().map(|(path, contents)| (pack.join("data").join(path), contents));
    for (path, contents) in files.chain([(pack.join("pack.mcmeta"), &metadata)]) {
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io(&path))?;
        write_whole(&path, format!("{contents}\n").as_bytes())?;
    }
    Ok(())
}
