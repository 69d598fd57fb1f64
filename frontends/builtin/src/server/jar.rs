//! Finding the game among a server's jars.

use std::path::{Path, PathBuf};

use chunkboard_pack::Game;

use super::VERSION;
use super::folders::{Folders, entries_of, jars_in};
use crate::{Code, Error};

/// Where Paper, Fabric, Forge and the game itself keep it, there or one folder down. Those that can run
/// by themselves come first.
const PLACES: [&str; 5] = [
    "cache",
    ".fabric/server",
    "libraries/net/minecraft/server",
    "versions",
    ".fabric/remappedJars",
];

/// The game, from among the `given` packs or else from the server's folder, and the other given packs.
pub(super) fn choose(
    folders: &Folders,
    given: &[PathBuf],
    warnings: &mut Vec<String>,
) -> Result<(Option<Game>, Vec<PathBuf>), Error> {
    let mut game = None;
    let mut others = Vec::new();
    for path in given {
        match Game::at(path) {
            Some(found) if !is_right(&found) => return Err(wrong_version(&found)),
            Some(found) => game = Some(found),
            None => others.push(path.clone()),
        }
    }
    if game.is_none() {
        game = search(folders.server.as_ref().unwrap_or(&folders.named), warnings)?;
    }
    Ok((game, others))
}

fn search(server: &Path, warnings: &mut Vec<String>) -> Result<Option<Game>, Error> {
    let mut jars = jars_in(server);
    jars.sort_by_key(|jar| !jar.ends_with("server.jar"));
    for place in PLACES.map(|place| server.join(place)) {
        jars.extend(jars_in(&place));
        jars.extend(entries_of(&place).iter().flat_map(|folder| jars_in(folder)));
    }
    let mut other: Option<Game> = None;
    for game in jars.iter().filter_map(|jar| Game::at(jar)) {
        if !is_right(&game) {
            other.get_or_insert(game);
            continue;
        }
        if let Some(other) = other.filter(|other| other.path == server.join("server.jar")) {
            warnings.push(format!(
                "{}, so {} is used; a server of another version goes on with other terrain",
                version_in_words(&other),
                game.path.display()
            ));
        }
        return Ok(Some(game));
    }
    other.map_or(Ok(None), |other| Err(wrong_version(&other)))
}

fn is_right(game: &Game) -> bool {
    game.version.as_ref().is_none_or(|version| *version == VERSION.to_string())
}

fn version_in_words(game: &Game) -> String {
    format!("{} is Minecraft {}", game.path.display(), game.version.as_deref().unwrap_or_default())
}

fn wrong_version(game: &Game) -> Error {
    let found = version_in_words(game);
    Error::new(
        Code::Refused,
        format_args!("{found}, and only worlds of {VERSION} can be generated"),
    )
}

pub(super) fn missing(folders: &Folders) -> Error {
    let advice = match folders.server {
        Some(_) => {
            "put the server's jar from minecraft.net there, or give it as a pack; a launcher, such as Paper's or Fabric's, fetches it when it first runs"
        }
        None => {
            "give the server's jar from minecraft.net as a pack, or name a server's folder that has it"
        }
    };
    let folder = folders.server.as_ref().unwrap_or(&folders.named).display();
    Error::invalid(format_args!("{folder}: there is no jar of Minecraft {VERSION}; {advice}"))
}
