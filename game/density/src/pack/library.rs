//! Looking files up by name, and remembering which were used.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chunkboard_voxel::NameError;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::Packs;
use super::file::{File, full_name, key};
use super::json::{At, Document};
use crate::error::Result;

/// Within a file and through references together.
const MAX_DEPTH: usize = 512;

pub(crate) struct Library<'a> {
    packs: &'a Packs,
    used: BTreeMap<String, Vec<Rc<Document>>>,
    /// The names that are being read, the outermost first.
    open: Vec<String>,
}

impl<'a> Library<'a> {
    pub fn new(packs: &'a Packs) -> Self {
        Self { packs, used: BTreeMap::new(), open: Vec::new() }
    }

    /// The topmost pack's file; of a tag, every pack's.
    fn layers(&mut self, kind: &str, name: &str) -> Result<&[Rc<Document>]> {
        let key = key(kind, name);
        let Some(files) = self.packs.files.get(&key) else { return Ok(&[]) };
        if !self.used.contains_key(&key) {
            let hidden = if kind.starts_with("tags/") { 0 } else { files.len().saturating_sub(1) };
            let parsed = files[hidden..].iter().map(|it| Document::parse(it).map(Rc::new));
            self.used.insert(key.clone(), parsed.collect::<Result<_>>()?);
        }
        Ok(&self.used[&key])
    }

    pub fn find(&mut self, kind: &str, name: &str) -> Result<Option<Rc<Document>>> {
        Ok(self.layers(kind, name)?.last().cloned())
    }

    /// The file that the value `from` needs.
    pub fn get(&mut self, kind: &str, name: &str, from: &At<'_>) -> Result<Rc<Document>> {
        self.find(kind, name)?.ok_or_else(|| {
            let infix = format!("/{kind}/");
            let known = self.packs.files.keys().filter(|it| it.contains(&infix));
            let known: Vec<_> = known.map(|it| it.replacen(&infix, ":", 1)).collect();
            let unknown =
                NameError::unknown("name", &full_name(name), known.iter().map(|it| &**it));
            from.error(format_args!("no pack has data/{}.json: {unknown}", key(kind, name)))
        })
    }

    /// Hands `read` the value at `at`, or the file that it names.
    pub fn follow<T>(
        &mut self,
        kind: &str,
        at: &At<'_>,
        read: impl FnOnce(&mut Self, At<'_>) -> Result<T>,
    ) -> Result<T> {
        match at.value {
            Value::String(name) => {
                let document = self.get(kind, name, at)?;
                read(self, document.root())
            }
            _ => read(self, at.clone()),
        }
    }

    /// Notes that `name` is being read, until [`leave`](Self::leave).
    pub fn enter(&mut self, name: &str, from: &At<'_>) -> Result<()> {
        if let Some(first) = self.open.iter().position(|it| it == name) {
            let cycle = self.open[first..].join(" -> ");
            return Err(
                from.error(format_args!("these refer to each other in a cycle: {cycle} -> {name}"))
            );
        }
        self.open.push(name.into());
        Self::check_depth(self.open.len(), from)
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    pub fn check_depth(depth: usize, at: &At<'_>) -> Result<()> {
        match depth > MAX_DEPTH {
            true => {
                Err(at.error(format_args!("it is nested over the limit of {MAX_DEPTH} levels")))
            }
            false => Ok(()),
        }
    }

    /// The names in one name, a list of names, or a `#tag` under `tags`.
    pub fn names(&mut self, tags: &str, at: &At<'_>) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for item in at.one_or_more() {
            self.add_names(tags, &item, &mut names)?;
        }
        names.retain(|it| !it.starts_with('#'));
        Ok(names)
    }

    fn add_names(&mut self, tags: &str, at: &At<'_>, names: &mut BTreeSet<String>) -> Result<()> {
        let name = at.maybe("id").unwrap_or(at.clone()).text()?;
        let Some(tag) = name.strip_prefix('#') else {
            names.insert(full_name(name));
            return Ok(());
        };
        if at.value["required"] != false {
            self.get(tags, tag, at)?;
        }
        let name = format!("#{}", full_name(tag));
        self.enter(&name, at)?;
        if names.insert(name) {
            let layers = self.layers(tags, tag)?.to_vec();
            let first = layers.iter().rposition(|it| it.value["replace"] == true).unwrap_or(0);
            for layer in &layers[first..] {
                for item in layer.root().get("values")?.list()? {
                    self.add_names(tags, &item, names)?;
                }
            }
        }
        self.leave();
        Ok(())
    }

    /// The files that were used, and a hash of their meaning, which worlds record.
    pub fn close(self) -> (Packs, u128) {
        let (mut packs, mut hash) = (Packs::default(), Xxh3::new());
        for (key, layers) in self.used {
            hash_text(&mut hash, &key);
            layers.iter().for_each(|it| hash_value(&mut hash, &it.value));
            let file =
                |it: &Rc<Document>| File { origin: it.origin.clone(), text: it.value.to_string() };
            packs.files.insert(key, layers.iter().map(file).collect());
        }
        (packs, hash.digest128())
    }
}

fn hash_text(hash: &mut Xxh3, text: &str) {
    hash.update(&(text.len() as u32).to_le_bytes());
    hash.update(text.as_bytes());
}

/// Spacing, the order of keys and the spelling of numbers make no difference.
fn hash_value(hash: &mut Xxh3, value: &Value) {
    match value {
        Value::Null => hash.update(b"n"),
        Value::Bool(it) => hash.update(if *it { b"t" } else { b"f" }),
        Value::Number(it) => {
            hash.update(b"#");
            hash.update(&it.as_f64().unwrap_or_default().to_le_bytes());
        }
        Value::String(it) => {
            hash.update(b"\"");
            hash_text(hash, it);
        }
        Value::Array(items) => {
            hash.update(b"[");
            items.iter().for_each(|it| hash_value(hash, it));
            hash.update(b"]");
        }
        Value::Object(entries) => {
            for (key, it) in entries.iter().collect::<BTreeMap<_, _>>() {
                hash.update(b":");
                hash_text(hash, key);
                hash_value(hash, it);
            }
            hash.update(b"}");
        }
    }
}
