//! Whether a folder is a server's or a world's, and where the other is.

use std::path::{Path, PathBuf};

use chunkboard_formats::anvil::{AnvilWorld, WorldSpec};
use chunkboard_voxel::Height;
use serde::de::IgnoredAny;

use super::properties::{self, Properties};
use crate::{Code, Error};

/// One of these makes a folder a server's.
const SERVER_FILES: [&str; 3] = [properties::FILE, "eula.txt", "server.jar"];

#[derive(Debug)]
pub(super) struct Folders {
    /// The one that the user named.
    pub named: PathBuf,
    pub server: Option<PathBuf>,
    pub world: PathBuf,
    /// The server's, if they are about this world.
    pub properties: Properties,
}

impl Folders {
    pub fn find(dir: &Path) -> Result<Self, Error> {
        if dir.exists() && !dir.is_dir() {
            let why = "this is a file; name a server's folder or a world's";
            return Err(Error::invalid(format_args!("{}: {why}", dir.display())));
        }
        let named = PathBuf::from(dir);
        let has_level = dir.join("level.dat").exists();
        if is_server(dir) || !has_level && !jars_in(dir).is_empty() {
            let properties = Properties::read(dir)?;
            let world = if has_level { named.clone() } else { dir.join(properties.level_name()) };
            return Ok(Self { server: Some(named.clone()), named, world, properties });
        }
        let server = parent_of(dir).filter(|parent| is_server(parent));
        let mut properties = Properties::default();
        if let Some(server) = server.as_deref().filter(|_| !has_level) {
            let servers = Properties::read(server)?;
            if Path::new(servers.level_name()).file_name() == dir.file_name() {
                properties = servers;
            }
        }
        Ok(Self { world: named.clone(), named, server, properties })
    }

    /// Refuses a folder for a new world that holds more than packs, or what a run has begun there.
    pub fn require_vacant_world(&self) -> Result<(), Error> {
        let any_world = WorldSpec::new(0, Height::OVERWORLD, ());
        // In this order, as another shard may begin the world meanwhile.
        if AnvilWorld::check(&self.world, &any_world).is_ok()
            || WorldSpec::<IgnoredAny>::read_any(&self.world)?.is_some()
        {
            return Ok(());
        }
        let why = match self.world == self.named {
            true => {
                "this folder is not empty, and is neither a server's nor a world's: it has no server.properties, no jar and no level.dat"
            }
            false => {
                "the server's world should be here, but this is not an empty folder and has no level.dat"
            }
        };
        Err(Error::new(Code::Refused, format_args!("{}: {why}", self.world.display())))
    }
}

fn is_server(folder: &Path) -> bool {
    SERVER_FILES.iter().any(|name| folder.join(name).is_file())
}

/// Also of `.`, and of a bare name.
pub(super) fn parent_of(path: &Path) -> Option<PathBuf> {
    match path.file_name().and(path.parent()) {
        Some(parent) if parent.as_os_str().is_empty() => Some(".".into()),
        Some(parent) => Some(parent.into()),
        None => path.canonicalize().ok()?.parent().map(PathBuf::from),
    }
}

/// What a folder holds, sorted; nothing if it cannot be listed.
pub(super) fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths
}

pub(super) fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = entries_of(folder);
    paths.retain(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jar")));
    paths
}
