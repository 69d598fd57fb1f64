//! Looking files up by name, and remembering which were used.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use xxhash_rust::xxh3::Xxh3;

use crate::document::{At, Document};
use crate::error::{Error, ErrorKind, Result};
use crate::file::{Blob, File, decode, is_tag, key};
use crate::json::{MAX_VALUES, hash_bytes};
use crate::mods;
use crate::name::{full_name, hint, in_the_game};
use crate::stack::Stack;
use crate::warnings::{MAX_WARNINGS, Warnings, some_of};

/// Within a file and through references together.
const MAX_DEPTH: usize = 512;

/// One pack's file of some name.
#[derive(Clone)]
pub(crate) struct Layer {
    pub document: Rc<Document>,
    pub is_hidden: bool,
}

/// Reads what one job needs from a [`Stack`]. Each file is parsed once.
pub struct Library<'a> {
    pub(crate) stack: &'a Stack,
    parsed: BTreeMap<String, Vec<Layer>>,
    /// The other files that were used.
    kept: Stack,
    values_left: Cell<usize>,
    /// The names that are being read, the outermost first.
    open: Vec<String>,
    warnings: Warnings,
    /// By the key of a tag, why one of its files was left out.
    skipped: BTreeMap<String, Error>,
    /// The places that lack what only the game needs, each with those keys.
    incomplete: Vec<String>,
}

/// What a [`Library`] was asked for.
#[non_exhaustive]
pub struct Used {
    /// Those files alone. They give the same answers.
    pub stack: Stack,
    /// Of what they say, however they were packed or formatted.
    pub hash: u128,
    /// Of the packs as a whole, and then of those files.
    pub warnings: Vec<String>,
}

impl<'a> Library<'a> {
    /// With nothing used yet.
    pub fn new(stack: &'a Stack) -> Self {
        Self {
            stack,
            parsed: BTreeMap::new(),
            kept: Stack::default(),
            values_left: Cell::new(MAX_VALUES),
            open: Vec::new(),
            warnings: stack.warnings.clone(),
            skipped: BTreeMap::new(),
            incomplete: Vec::new(),
        }
    }

    /// What it reads from.
    pub fn stack(&self) -> &'a Stack {
        self.stack
    }

    /// The topmost pack's file; of a tag, every pack's, the lowest first.
    pub(crate) fn layers(&mut self, folder: &str, name: &str) -> Result<&[Layer]> {
        let key = key(folder, name);
        let Some(files) = self.stack.files.get(&key) else { return Ok(&[]) };
        if !self.parsed.contains_key(&key) {
            let hidden = if is_tag(&key) { 0 } else { files.len().saturating_sub(1) };
            let mut layers = Vec::new();
            for file in &files[hidden..] {
                layers.extend(self.parse(file, &key)?);
            }
            self.parsed.insert(key.clone(), layers);
        }
        Ok(&self.parsed[&key])
    }

    fn parse(&mut self, file: &File, key: &str) -> Result<Option<Layer>> {
        match Document::parse(file, true, &self.values_left) {
            Ok(document) => {
                mods::check_keys(document.root(), &mut self.warnings);
                Ok(Some(Layer { document: document.into(), is_hidden: file.is_hidden }))
            }
            Err(error) if is_tag(key) && error.kind() == ErrorKind::Invalid => {
                self.skip_tag_file(key.into(), error);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The JSON file of this name in a folder such as `worldgen/noise`, if some pack has it.
    pub fn find(&mut self, folder: &str, name: &str) -> Result<Option<Rc<Document>>> {
        Ok(self.layers(folder, name)?.last().map(|it| it.document.clone()))
    }

    /// The same, for a file that the value `from` needs.
    pub fn get(&mut self, folder: &str, name: &str, from: At<'_>) -> Result<Rc<Document>> {
        self.find(folder, name)?.ok_or_else(|| self.missing(folder, name, from))
    }

    pub(crate) fn missing(&self, folder: &str, name: &str, from: At<'_>) -> Error {
        let hint = hint(&full_name(name), self.stack.names(folder));
        let cause = format!("no pack has data/{}.json{hint}", key(folder, name).escape_debug());
        if hint.is_empty() && in_the_game(name).is_some() && !self.stack.has_game() {
            return Error::input(from.place(), cause + "; if the game has it, give its jar first");
        }
        let namespace = name.split_once(':').map_or("", |it| it.0);
        if folder.ends_with("_feature")
            && in_the_game(name).is_none()
            && !self.stack.has_namespace(namespace)
        {
            return from.unsupported(cause + ", so it needs a mod").for_a_mod();
        }
        from.invalid(cause)
    }

    /// Whether some pack has such a JSON file. What it says does not count as used.
    pub fn has(&mut self, folder: &str, name: &str) -> bool {
        let key = key(folder, name);
        let exists = self.stack.has(&key);
        self.kept.present.extend(exists.then_some(key));
        exists
    }

    /// The same, for a file that the value `from` needs.
    pub fn require(&mut self, folder: &str, name: &str, from: At<'_>) -> Result<()> {
        if self.has(folder, name) { Ok(()) } else { Err(self.missing(folder, name, from)) }
    }

    /// A file that is not JSON, such as `bytes("structure", "igloo/top", "nbt")`.
    pub fn bytes(&mut self, folder: &str, name: &str, extension: &str) -> Option<&'a [u8]> {
        self.blob(folder, name, extension).map(|it| &*it.bytes)
    }

    /// The same with its path.
    pub fn blob(&mut self, folder: &str, name: &str, extension: &str) -> Option<&'a Blob> {
        let key = format!("{}.{extension}", key(folder, name));
        let blob = self.stack.blobs.get(&key)?;
        self.kept.blobs.entry(key).or_insert_with(|| blob.clone());
        Some(blob)
    }

    /// The same as text, without a byte order mark.
    pub fn text(&mut self, folder: &str, name: &str, extension: &str) -> Option<String> {
        let bytes = self.bytes(folder, name, extension)?;
        Some(decode(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).into()))
    }

    /// Hands `read` the value at `at`, or the file that it names.
    pub fn follow<T>(
        &mut self,
        folder: &str,
        at: At<'_>,
        read: impl FnOnce(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<T> {
        if at.as_text().is_none() {
            return read(self, at);
        }
        let document = self.get(folder, &at.name()?, at)?;
        read(self, document.root())
    }

    /// Notes that `name` is being read, until [`leave`](Self::leave), and refuses a cycle.
    pub fn enter(&mut self, name: &str, from: At<'_>) -> Result<()> {
        if let Some(first) = self.open.iter().position(|it| it == name) {
            let cycle = self.open[first..].join(" -> ");
            let cause = format!("these refer to each other in a cycle: {cycle} -> {name}");
            return Err(from.invalid(cause));
        }
        self.open.push(name.into());
        Self::check_depth(self.open.len(), from)
    }

    /// Ends the last [`enter`](Self::enter).
    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// Refuses a value that lies so deep that recursion could run out of stack.
    pub fn check_depth(depth: usize, at: At<'_>) -> Result<()> {
        if depth > MAX_DEPTH {
            let cause = format!("it is nested over the limit of {MAX_DEPTH} levels");
            return Err(at.unsupported(cause));
        }
        Ok(())
    }

    /// Tells the user of something that loads, but maybe not as its author meant.
    pub fn warn(&mut self, at: At<'_>, words: impl Display) {
        self.warnings.add(|| format!("{}: {words}", at.place()));
    }

    /// The same for what is not in a JSON file. The words must name the place.
    pub fn warn_of(&mut self, words: impl Display) {
        self.warnings.add(|| words.to_string());
    }

    /// Tells the user of a fault that stops the game, but changes no block.
    pub fn pass_over(&mut self, error: &Error) {
        self.warnings
            .add(|| format!("{}; it is left out, but the game would refuse it", error.message()));
    }

    /// Why a file of this tag could not be read, if one could not.
    pub(crate) fn fault_in(&self, folder: &str, name: &str) -> Option<&Error> {
        self.skipped.get(&key(folder, name))
    }

    pub(crate) fn skip_tag_file(&mut self, key: String, error: Error) {
        self.warnings.add(|| format!("{}; as in the game, the file is left out", error.message()));
        self.skipped.insert(key, error);
    }

    /// Tells the user if `at` lacks some of the words of `keys`, which only the game needs.
    pub fn note_missing(&mut self, at: At<'_>, keys: &str) {
        let missing: Vec<_> = keys.split_whitespace().filter(|it| at.maybe(it).is_none()).collect();
        if !missing.is_empty() && self.incomplete.len() < MAX_WARNINGS {
            let others = if missing.len() > 1 { " and more" } else { "" };
            self.incomplete.push(format!("{} ({}{others})", at.place(), missing[0]));
        }
    }

    /// What was used.
    pub fn close(mut self) -> Used {
        if !self.incomplete.is_empty() {
            self.warnings.add(|| {
                let places = some_of(&self.incomplete);
                format!("the game would not open a world with these packs, which lack keys that terrain does not need: {places}")
            });
        }
        let mut stack = self.kept;
        let mut hash = Xxh3::new();
        for (key, layers) in self.parsed {
            hash_bytes(&mut hash, key.as_bytes());
            let mut files = Vec::new();
            for Layer { document, is_hidden } in layers {
                document.json.hash(&mut hash);
                let text = document.json.to_string();
                files.push(File { origin: document.origin.clone(), text, is_hidden });
            }
            stack.files.insert(key, files);
        }
        for (key, Blob { bytes, .. }) in &stack.blobs {
            hash_bytes(&mut hash, key.as_bytes());
            hash_bytes(&mut hash, bytes);
        }
        stack.preset.clone_from(&self.stack.preset);
        Used { stack, hash: hash.digest128(), warnings: self.warnings.into_list() }
    }
}
