//! Finding the game's report of biome parameters, asking for it, and keeping it.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chunkboard_pack::{Game, Stack};
use serde_json::Value;

use super::VERSION;
use super::folders::{Folders, parent_of};
use crate::{Code, Error};

/// The game clears other files out of the folder that it reports to, so that is one of our own.
const OWN_FOLDER: &str = "chunkboard-reports";
/// Where the game reports to unless it is told.
const USUAL_FOLDER: &str = "generated";
const LISTS: &str = "reports/biome_parameters/minecraft";
/// The presets that the game has lists for.
const NAMES: [&str; 2] = ["nether", "overworld"];
/// No report of an earlier version has it.
const NEWEST_BIOME: &str = "minecraft:sulfur_caves";

#[derive(Debug)]
pub(super) struct Report {
    path: Option<PathBuf>,
    /// The folder for its lists, unless later runs find it anyway.
    copy_to: Option<PathBuf>,
    /// How to make it.
    advice: String,
}

impl Report {
    /// Adds the `given` report to `stack`, or else the first that is in or beside the world, or beside
    /// the jar.
    pub fn add(
        stack: &mut Stack,
        given: Option<&Path>,
        folders: &Folders,
        game: Option<&Game>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let beside_jar = game.and_then(|game| parent_of(&game.path));
        let own: Vec<_> =
            [&folders.named, &folders.world].into_iter().chain(&folders.server).collect();
        let homes = own.iter().copied().chain(&beside_jar);
        let places = homes.flat_map(|home| [OWN_FOLDER, USUAL_FOLDER].map(|name| home.join(name)));
        let mut places: Vec<_> = places.filter(|place| has_lists(place)).collect();
        places.dedup();
        let is_current = |place: &PathBuf| {
            let list = fs::read_to_string(list_in(&place.join(LISTS), "overworld"));
            let is_old = list.is_ok_and(|list| is_old(stack, &list));
            if is_old {
                warnings.push(format!(
                    "{} is of a version before {VERSION}, and is not used",
                    place.display()
                ));
            }
            !is_old
        };
        let path = given.map(PathBuf::from).or_else(|| places.into_iter().find(is_current));
        if let Some(path) = &path {
            stack.add_report(path).map_err(Error::invalid)?;
            if stack.report("overworld").is_some_and(|list| is_old(stack, list)) {
                return Err(Error::invalid(format_args!(
                    "{}: these biome parameters are of a version before {VERSION}: they lack {NEWEST_BIOME}",
                    path.display()
                )));
            }
        }
        let is_at_home = |path: &PathBuf| own.iter().any(|home| path.parent() == Some(home));
        let is_from_elsewhere = given.is_some() || !path.iter().all(is_at_home);
        // A new world's folder must stay empty.
        let existing_world = Some(&folders.world).filter(|world| world.join("level.dat").exists());
        let home = folders.server.as_ref().or(existing_world).or(beside_jar.as_ref());
        Ok(Self {
            path,
            copy_to: is_from_elsewhere.then(|| folders.named.join(OWN_FOLDER).join(LISTS)),
            advice: advice(game, &home.unwrap_or(&folders.named).join(OWN_FOLDER)),
        })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Fails if a dimension of this definition needs a list that `stack` lacks.
    pub fn require_for(&self, definition: &Value, stack: &Stack) -> Result<(), Error> {
        let source = &definition["generator"]["biome_source"];
        let has_own_list = source["biomes"].as_array().is_some_and(|rows| !rows.is_empty());
        let preset = source["preset"].as_str().and_then(|name| name.strip_prefix("minecraft:"));
        match preset.filter(|name| NAMES.contains(name) && !has_own_list) {
            Some(name) if stack.report(name).is_none() => Err(Error::invalid(&self.advice)),
            _ => Ok(()),
        }
    }

    /// Copies it into the folder that the user named, if it came from elsewhere.
    pub fn remember(&self, stack: &Stack) -> Result<(), Error> {
        let Some(folder) = &self.copy_to else { return Ok(()) };
        for name in NAMES {
            let path = list_in(folder, name);
            if let Some(list) = stack.report(name)
                && !fs::read(&path).is_ok_and(|old| old == list.as_bytes())
            {
                fs::create_dir_all(folder).and_then(|()| write_whole(&path, list)).map_err(
                    |error| Error::new(Code::System, format_args!("{}: {error}", path.display())),
                )?;
            }
        }
        Ok(())
    }
}

fn list_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.json"))
}

fn has_lists(place: &Path) -> bool {
    NAMES.iter().any(|name| list_in(&place.join(LISTS), name).is_file())
}

fn is_old(stack: &Stack, overworld: &str) -> bool {
    !overworld.contains(NEWEST_BIOME.trim_start_matches("minecraft:"))
        && stack.names("worldgen/biome").any(|name| name == NEWEST_BIOME)
}

fn advice(game: Option<&Game>, output: &Path) -> String {
    let (jar, whence) = match game.filter(|game| game.is_bundle) {
        Some(game) => (quoted(&game.path), String::new()),
        None => (
            "server.jar".into(),
            format!(", with the server's jar of {VERSION} from minecraft.net"),
        ),
    };
    format!(
        "the tables that say which climate has which biome are not in the game's jar. Have the game write them once{whence}, and then try again:\n\n    java -DbundlerMainClass=net.minecraft.data.Main -jar {jar} --reports --output {}\n",
        quoted(output)
    )
}

/// As one word of a command.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = |letter: char| {
        letter.is_alphanumeric() || "._-+/:".contains(letter) || letter == std::path::MAIN_SEPARATOR
    };
    match text.chars().all(is_plain) {
        true => text,
        false if cfg!(windows) => format!("\"{text}\""),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// Other shards may be writing or reading the same file.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let draft =
        path.with_extension(format!("{:x}.chunkboard-draft", RandomState::new().hash_one(())));
    let written = fs::File::create(&draft).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(&draft, path)
    });
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}
