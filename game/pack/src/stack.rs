//! Data packs, layered.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::archive::{Archive, METADATA};
use crate::error::{Error, Result};
use crate::file::{Blob, File, is_tag, key, within};
use crate::filter::Filter;
use crate::game::is_game;
use crate::metadata::Metadata;
use crate::mods;
use crate::name::{full_name, hint, is_legal};
use crate::report::{self, REPORT};
use crate::warnings::{Warnings, some_of};

/// Of the wanted files of all packs together. The game's terrain has under 2 MiB.
const MAX_BYTES: usize = 64 << 20;
/// What keeping a file takes, besides its bytes and its names.
const FILE_OVERHEAD: usize = 256;
pub(crate) const PRESETS: &str = "worldgen/world_preset";
const USUAL_PRESET: &str = "minecraft:normal";

/// One of the packs that were opened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// As it was given.
    pub path: PathBuf,
    /// Whether it is the game's jar, or the data from it.
    pub is_game: bool,
    /// Whether it has a `pack.mcmeta`, without which the game passes over a world's pack.
    pub has_metadata: bool,
}

/// The files of some data packs, in memory, and the preset that a world of them is made with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stack {
    /// JSON, by [`key`]. A tag has every pack's file, the lowest first.
    pub(crate) files: BTreeMap<String, Vec<File>>,
    /// All other files, by key, with their extension.
    #[serde(default)]
    pub(crate) blobs: BTreeMap<String, Blob>,
    /// In a stack of used files: those of which it only mattered that they exist.
    #[serde(default)]
    pub(crate) present: BTreeSet<String>,
    #[serde(default)]
    pub(crate) preset: Option<String>,
    #[serde(skip)]
    sources: Vec<Source>,
    #[serde(skip)]
    pub(crate) warnings: Warnings,
}

/// What the packs have cost so far.
#[derive(Default)]
struct Spent {
    bytes: usize,
    filter_steps: u64,
}

impl Spent {
    fn keep(&mut self, origin: &str, bytes: usize) -> Result<()> {
        self.bytes += bytes + 2 * origin.len() + FILE_OVERHEAD;
        match self.bytes > MAX_BYTES {
            true => {
                Err(Error::unsupported(origin, "with it, the packs are over the limit of 64 MiB"))
            }
            false => Ok(()),
        }
    }
}

impl Stack {
    /// Reads folders, zip files and the game's client or server jar, the lowest pack first. Of each it
    /// keeps the files under `data/<namespace>/<folder>` for these `folders`, such as `tags/block`.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        folders: &[&str],
    ) -> Result<Self> {
        let mut stack = Self::default();
        let mut spent = Spent::default();
        for path in paths {
            stack.add(path.as_ref(), folders, &mut spent)?;
        }
        Ok(stack)
    }

    fn add(&mut self, path: &Path, folders: &[&str], spent: &mut Spent) -> Result<()> {
        let mut archive = Archive::open(path)?;
        let metadata = Metadata::read(&mut archive, &mut self.warnings)?;
        if let Some(filter) = &metadata.filter {
            self.hide(filter, spent)?;
        }
        let mut found = data_of(&archive, &metadata.overlays);
        mods::check_files(&archive, found.keys(), &mut self.warnings);
        found.retain(|path, _| folders.iter().any(|folder| within(folder, path).is_some()));
        self.check_names(&archive, found.keys());
        for (path, names) in found {
            self.take(&mut archive, path, &names, spent)?;
        }
        let has_metadata = archive.has(METADATA);
        self.sources.push(Source { path: path.into(), is_game: is_game(&archive), has_metadata });
        Ok(())
    }

    /// `names` are the pack's own file of this path and its overlays', of which the last counts.
    fn take(
        &mut self,
        archive: &mut Archive,
        path: String,
        names: &[String],
        spent: &mut Spent,
    ) -> Result<()> {
        let Some((top, below)) = names.split_last() else { return Ok(()) };
        let Some(key) = path.strip_suffix(".json") else {
            let bytes = archive.read(top)?;
            let origin = archive.origin_of(top);
            spent.keep(&origin, bytes.len())?;
            self.blobs.insert(path, Blob { origin, bytes: bytes.into() });
            return Ok(());
        };
        let layers = self.files.entry(key.into()).or_default();
        if !is_tag(key) {
            layers.clear();
        }
        for name in below.iter().filter(|_| is_tag(key)).chain([top]) {
            let file = File { is_hidden: name != top, ..archive.file(name)? };
            spent.keep(&file.origin, file.text.len())?;
            layers.push(file);
        }
        Ok(())
    }

    fn hide(&mut self, filter: &Filter, spent: &mut Spent) -> Result<()> {
        let bytes = self.files.keys().chain(self.blobs.keys()).map(String::len).sum();
        filter.charge(bytes, &mut spent.filter_steps)?;
        self.blobs.retain(|path, _| !filter.hides(path));
        self.files.retain(|key, layers| {
            let is_hidden = filter.hides(&format!("{key}.json"));
            layers.iter_mut().for_each(|it| it.is_hidden |= is_hidden);
            !is_hidden || is_tag(key)
        });
        Ok(())
    }

    fn check_names<'a>(&mut self, archive: &Archive, paths: impl Iterator<Item = &'a String>) {
        let illegal = paths.filter(|it| it.ends_with(".json") && !is_legal(it));
        let illegal: Vec<_> = illegal.map(|it| format!("data/{it}")).collect();
        if !illegal.is_empty() {
            self.warnings.add(|| {
                format!(
                    "{}: the game passes over files whose names have more than a-z, 0-9, _, - and .: {}",
                    archive.origin,
                    some_of(&illegal)
                )
            });
        }
    }

    /// Adds the game's report of biome parameters, as files in the folder [`REPORT`].
    pub fn add_report(&mut self, path: &Path) -> Result<()> {
        for (preset, file) in report::read(path)? {
            self.files.insert(key(REPORT, &preset), vec![file]);
        }
        Ok(())
    }

    /// One list of that report, such as `nether`, as the game writes it.
    pub fn report(&self, preset: &str) -> Option<&str> {
        Some(&self.files.get(&key(REPORT, preset))?.last()?.text)
    }

    /// Chooses the world preset. That must exist, unless it is the usual one.
    pub fn set_preset(&mut self, name: &str) -> Result<()> {
        let name = full_name(name);
        let known = self.presets();
        if name != USUAL_PRESET && !known.contains(&name) {
            let cause = match &known[..] {
                [] => "no pack has it; give the game's jar first".into(),
                _ => format!("the packs have only {}{}", some_of(&known), hint(&name, &known)),
            };
            return Err(Error::input(format_args!("preset {name}"), cause));
        }
        self.preset = Some(name).filter(|it| it != USUAL_PRESET);
        Ok(())
    }

    /// The name of the chosen preset.
    pub fn preset(&self) -> &str {
        self.preset.as_deref().unwrap_or(USUAL_PRESET)
    }

    /// The names of all presets.
    pub fn presets(&self) -> Vec<String> {
        self.names(PRESETS).collect()
    }

    /// The names of the JSON files in a folder, as the game lists them.
    pub fn names(&self, folder: &str) -> impl Iterator<Item = String> {
        let shown = self.files.keys().filter(|key| is_legal(key) && self.has(key));
        let names = shown.filter_map(move |key| within(folder, key));
        names.map(|(namespace, path)| format!("{namespace}:{path}"))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        let top = self.files.get(key).and_then(|layers| layers.last());
        top.is_some_and(|it| !it.is_hidden) || self.present.contains(key)
    }

    pub(crate) fn has_namespace(&self, namespace: &str) -> bool {
        self.files.range(format!("{namespace}/")..format!("{namespace}0")).next().is_some()
    }

    /// The packs that were opened, in order.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub(crate) fn has_game(&self) -> bool {
        self.sources.iter().any(|it| it.is_game)
    }
}

impl std::fmt::Debug for Stack {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Packs({} files)", self.files.len() + self.blobs.len())
    }
}

/// For each path within `data`, the names of the pack's own file and of its overlays'.
fn data_of(archive: &Archive, overlays: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    let roots = overlays.iter().filter(|it| !it.contains('/')).map(|it| format!("{it}/data/"));
    for root in ["data/".into()].into_iter().chain(roots) {
        for name in archive.names_under(&root) {
            found.entry(name[root.len()..].into()).or_default().push(name.into());
        }
    }
    found
}
