//! Reads the data packs of Java Edition 26.2 as the game does. Not part of chunkboard's stable API.
//!
//! A [`Stack`] holds the files of some packs, with their overlays and filters applied. A [`Library`]
//! looks them up by name, resolves tags, and remembers what was used. Its values are [`At`]s, which
//! know their place, so that an [`Error`] can name it. Only this crate knows a format's number.
//!
//! ```no_run
//! use chunkboard_pack::{Library, Stack};
//!
//! let stack = Stack::open(["server.jar", "my-pack"], &["worldgen/biome"])?;
//! let plains = Library::new(&stack).find("worldgen/biome", "plains")?.expect("the game has it");
//! println!("{}", plains.root().get("temperature")?.float()?);
//! # Ok::<(), chunkboard_pack::Error>(())
//! ```
//!
//! Whatever a pack can make grow has a limit, at which it is refused.

mod archive;
mod blocks;
mod dimension;
mod document;
mod draws;
mod error;
mod file;
mod filter;
mod game;
mod json;
mod library;
mod metadata;
mod mods;
mod name;
pub mod provider;
pub mod random;
mod report;
mod stack;
mod tags;
mod warnings;

pub use blocks::BlockSet;
pub use dimension::Dimension;
pub use document::{At, Document};
pub use error::{Error, ErrorKind, Result};
pub use file::Blob;
pub use game::Game;
pub use library::{Library, Used};
pub use metadata::FORMAT;
pub use name::full_name;
pub use report::REPORT;
pub use stack::{Source, Stack};
pub use tags::{Member, Registry};
