//! One pack's files, from a folder, a zip file or a jar.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::{DirEntry, WalkDir};
use zip::ZipArchive;

use crate::error::{Error, Result};
use crate::file::{File, MAX_FILE, limited};

pub(crate) const METADATA: &str = "pack.mcmeta";
/// Of the list of a pack's files. That of the client's jar takes about 3 MiB.
const MAX_INDEX: u64 = 16 << 20;
/// What a zip file's list takes for an entry, besides its name.
const INDEX_ENTRY: u64 = 46;
/// Of the jar within a server's jar, and of what is read from a zip file, whose entries may overlap.
const MAX_ZIPPED: u64 = 128 << 20;

trait Bytes: Read + Seek {}
impl<T: Read + Seek> Bytes for T {}

/// Fails once it has given as many bytes as it was allowed.
struct Metered {
    from: Box<dyn Bytes>,
    left: Rc<Cell<u64>>,
}

impl Read for Metered {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(io::Error::other("too much was read"));
        }
        let count = self.from.read(into)?;
        self.left.set(self.left.get().saturating_sub(count as u64));
        Ok(count)
    }
}

impl Seek for Metered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.from.seek(to)
    }
}

enum Store {
    Folder(PathBuf),
    Zip { zip: ZipArchive<Metered>, left: Rc<Cell<u64>> },
}

pub(crate) struct Archive {
    /// Its path, as errors give it.
    pub origin: String,
    /// With `/` between folders, and each one's place in a zip file.
    names: BTreeMap<String, usize>,
    store: Store,
    /// Whether it is the jar within a server's jar.
    pub is_from_bundle: bool,
}

impl Archive {
    /// A path may lead on into a zip file, as those of the game's built-in packs do.
    pub fn open(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let archive = if path.is_dir() {
            Self::folder(path, origin)?
        } else if let Some(zip) = path.ancestors().skip(1).find(|above| above.is_file()) {
            Self::open(zip)?.narrowed(path.strip_prefix(zip).unwrap_or(path))
        } else {
            let file = std::fs::File::open(path).map_err(|error| Error::input(&origin, error))?;
            Self::zip(Box::new(BufReader::new(file)), origin)?.unwrapped()?
        };
        archive.check_is_pack()?;
        Ok(archive)
    }

    fn folder(root: &Path, origin: String) -> Result<Self> {
        if root.join("level.dat").exists() && !root.join(METADATA).exists() {
            return Err(is_a_world(&origin));
        }
        // Overlays lie one folder down.
        let may_matter = |entry: &DirEntry| {
            let within = entry.path().strip_prefix(root).unwrap_or(entry.path());
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (entry.depth() < 3 || within.iter().take(2).any(|it| it == "data"))
        };
        let (mut names, mut index) = (BTreeMap::new(), 0);
        let walk = WalkDir::new(root).follow_links(true).min_depth(1);
        for entry in walk.into_iter().filter_entry(may_matter) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if is_dangling_link(&error) => continue,
                Err(error) => return Err(Error::input(origin, error)),
            };
            let within = entry.path().strip_prefix(root).unwrap_or(entry.path());
            index += INDEX_ENTRY + within.as_os_str().len() as u64;
            if index > MAX_INDEX {
                return Err(has_too_many_files(&origin));
            }
            if entry.file_type().is_file() {
                let parts: Vec<_> = within.iter().map(|it| it.to_string_lossy()).collect();
                names.insert(parts.join("/"), 0);
            }
        }
        Ok(Self { origin, names, store: Store::Folder(root.into()), is_from_bundle: false })
    }

    fn zip(from: Box<dyn Bytes>, origin: String) -> Result<Self> {
        let left = Rc::new(Cell::new(MAX_INDEX));
        let zip = match ZipArchive::new(Metered { from, left: left.clone() }) {
            Ok(zip) => zip,
            Err(_) if left.get() == 0 => {
                let cause = "it is no zip file, or its list of files is over the limit of 16 MiB";
                return Err(Error::unsupported(origin, cause));
            }
            Err(error) => {
                let cause = format!("a pack is a folder, a zip file or a jar: {error}");
                return Err(Error::input(origin, cause));
            }
        };
        left.set(MAX_ZIPPED);
        // Windows PowerShell writes backslashes.
        let names = zip.file_names_raw().map(|it| String::from_utf8_lossy(it).replace('\\', "/"));
        let is_litter = |name: &str| name.ends_with('/') || name.starts_with("__MACOSX/");
        let names = names.zip(0..).filter(|(name, _)| !is_litter(name)).collect();
        Ok(Self { origin, names, store: Store::Zip { zip, left }, is_from_bundle: false })
    }

    /// A server's jar wraps the one that has the game.
    fn unwrapped(mut self) -> Result<Self> {
        let inner = self.names_under("META-INF/versions/").find(|it| it.ends_with(".jar"));
        let Some(inner) = inner.map(String::from) else { return Ok(self) };
        let bytes = self.read_at_most(&inner, MAX_ZIPPED)?;
        let origin = self.origin_of(&inner);
        drop(self);
        Ok(Self { is_from_bundle: true, ..Self::zip(Box::new(Cursor::new(bytes)), origin)? })
    }

    /// The pack in one folder of a zip file.
    fn narrowed(mut self, folder: &Path) -> Self {
        let prefix: String = folder.iter().map(|part| part.to_string_lossy() + "/").collect();
        let within =
            |(name, place): (String, usize)| Some((name.strip_prefix(&prefix)?.into(), place));
        self.origin = self.origin_of(prefix.trim_end_matches('/'));
        self.names = self.names.into_iter().filter_map(within).collect();
        self
    }

    fn check_is_pack(&self) -> Result<()> {
        if self.has("level.dat") && !self.has(METADATA) {
            return Err(is_a_world(&self.origin));
        }
        if self.has(METADATA) || self.names_under("data/").next().is_some() {
            return Ok(());
        }
        let inner =
            self.names.keys().filter_map(|it| it.split_once('/')).find_map(|(first, rest)| {
                (rest == METADATA || rest.starts_with("data/")).then_some(first)
            });
        let hint = inner.map_or_else(String::new, |it| {
            format!("; the pack is its folder {it:?}, whose contents must be at the top")
        });
        Err(Error::input(
            &self.origin,
            format!("this is no data pack: it has no data folder{hint}"),
        ))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub fn names_under<'a>(&'a self, prefix: &str) -> impl Iterator<Item = &'a str> {
        let from = self.names.range(prefix.to_string()..).map(|(name, _)| name.as_str());
        from.take_while(move |name| name.starts_with(prefix))
    }

    pub fn origin_of(&self, name: &str) -> String {
        match &self.store {
            Store::Folder(root) => root.join(name).display().to_string(),
            Store::Zip { .. } => format!("{}/{name}", self.origin),
        }
    }

    /// One of its names.
    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        self.read_at_most(name, MAX_FILE)
    }

    pub fn file(&mut self, name: &str) -> Result<File> {
        Ok(File::new(self.origin_of(name), self.read(name)?))
    }

    fn read_at_most(&mut self, name: &str, most: u64) -> Result<Vec<u8>> {
        let origin = self.origin_of(name);
        match &mut self.store {
            Store::Folder(root) => {
                let file = std::fs::File::open(root.join(name));
                limited(file.map_err(|error| Error::input(&origin, error))?, &origin, most)
            }
            Store::Zip { zip, left } => {
                let entry = zip.by_index(self.names[name]);
                let entry = entry.map_err(|error| Error::input(&origin, error));
                entry.and_then(|it| limited(it, &origin, most)).map_err(|error| match left.get() {
                    0 => Error::unsupported(&origin, "the zip file is over the limit of 128 MiB"),
                    _ => error,
                })
            }
        }
    }
}

fn is_dangling_link(error: &walkdir::Error) -> bool {
    error.io_error().is_some_and(|it| it.kind() == io::ErrorKind::NotFound)
}

fn is_a_world(origin: &str) -> Error {
    Error::input(
        origin,
        "this is a world, and no data pack; name the packs in its datapacks folder",
    )
}

fn has_too_many_files(origin: &str) -> Error {
    Error::unsupported(origin, "its list of files is over the limit of 16 MiB")
}
