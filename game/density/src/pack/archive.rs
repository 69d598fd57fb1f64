//! One pack's files, from a folder, a zip file or a jar.

use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use super::file::{File, Files, JAR_VERSION, METADATA, key_of, limited};
use crate::error::{PackError, Result};

const MAX_PACK: u64 = 256 << 20;

#[derive(Default)]
struct Found {
    files: Files,
    bytes: u64,
    /// A folder within it that looks like a pack.
    inner: Option<String>,
    has_data: bool,
}

impl Found {
    fn offer(&mut self, name: &str, read: impl FnOnce() -> Result<File>) -> Result<()> {
        let (first, rest) = name.split_once('/').unwrap_or_default();
        self.has_data |= first == "data";
        if rest == METADATA || rest.starts_with("data/") {
            self.inner.get_or_insert(first.into());
        }
        // One folder down lie the overlays.
        let is_terrain = [name, rest].iter().any(|it| key_of("", it).is_some());
        if is_terrain || name == METADATA || name == JAR_VERSION {
            let file = read()?;
            self.bytes += file.text.len() as u64 + 256;
            if self.bytes > MAX_PACK {
                return Err(PackError::new(file.origin, "the pack is over the limit of 256 MiB"));
            }
            self.files.insert(name.into(), file);
        }
        Ok(())
    }

    fn folder(&mut self, path: &Path) -> Result<()> {
        let is_shown =
            |it: &walkdir::DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
        let is_data = |it: &walkdir::DirEntry| {
            let within = it.path().strip_prefix(path).unwrap_or(it.path());
            it.depth() < 3 || within.iter().take(2).any(|it| it == "data")
        };
        let walk = walkdir::WalkDir::new(path).follow_links(true).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|it| is_shown(it) && is_data(it)) {
            let entry = entry.map_err(|error| PackError::new(path.display(), error))?;
            if entry.file_type().is_file() {
                let within = entry.path().strip_prefix(path).unwrap_or(entry.path());
                let parts: Vec<_> = within.iter().map(|it| it.to_string_lossy()).collect();
                self.offer(&parts.join("/"), || File::open(entry.path()))?;
            }
        }
        Ok(())
    }

    /// Returns the name and bytes of the jar that a server's jar wraps.
    fn zip(&mut self, from: impl Read + Seek, origin: &str) -> Result<Option<(String, Vec<u8>)>> {
        let mut zip = ZipArchive::new(from).map_err(|error| {
            PackError::new(origin, format_args!("a pack is a folder, a zip file or a jar: {error}"))
        })?;
        let mut wrapped = None;
        for index in 0..zip.len() {
            let entry = zip.by_index(index).map_err(|error| PackError::new(origin, error))?;
            // Windows PowerShell writes backslashes.
            let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let origin = format!("{origin}/{name}");
            if name.starts_with("META-INF/versions/") && name.ends_with(".jar") && wrapped.is_none()
            {
                wrapped = Some((origin.clone(), limited(entry, &origin, MAX_PACK)?));
            } else if !name.starts_with("__MACOSX/") {
                self.offer(&name, || File::read(entry, origin))?;
            }
        }
        Ok(wrapped)
    }
}

pub(super) fn read(path: &Path) -> Result<Files> {
    let (mut found, origin) = (Found::default(), path.display().to_string());
    if path.is_dir() {
        found.folder(path)?;
    } else {
        let file = std::fs::File::open(path).map_err(|error| PackError::new(&origin, error))?;
        if let Some((origin, bytes)) = found.zip(BufReader::new(file), &origin)? {
            found.zip(Cursor::new(bytes), &origin)?;
        }
    }
    if found.has_data || found.files.contains_key(METADATA) {
        return Ok(found.files);
    }
    let hint = found
        .inner
        .map(|it| format!("; the pack is its folder {it:?}, whose contents must be at the top"));
    let hint = hint.unwrap_or_default();
    Err(PackError::new(origin, format_args!("this is no data pack: it has no data folder{hint}")))
}
