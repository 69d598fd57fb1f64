//! Sets, which a pack gives as one element, a list of them, or a `#tag`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::document::{At, Document};
use crate::error::{Error, Result};
use crate::file::key;
use crate::library::Library;
use crate::name::full_name;

/// Of a registry, counted each time that a tag is used or included. The game's terrain has 300.
const MAX_MEMBERS: usize = 2_000_000;

/// The things of one kind, such as blocks or biomes, and their tags, for one [`Library`].
pub struct Registry {
    folder: &'static str,
    is_built_in: fn(&str) -> bool,
    /// `None` while one is being resolved.
    tags: HashMap<String, Option<Rc<Tag>>>,
    members_left: usize,
}

/// An element of a set.
pub struct Member<'a> {
    /// With its namespace. `None` if `at` is the element itself, written out.
    pub name: Option<Rc<str>>,
    /// The element, its name, or the tag that has it.
    pub at: At<'a>,
}

#[derive(Default)]
struct Tag {
    /// Each once, in the order in which they were first named.
    names: Vec<Rc<str>>,
    /// The game drops a tag that cannot be read, or needs a tag which is missing or contains it.
    broken: Option<Rc<Error>>,
    /// It also drops one that needs a missing element. A mod may add that, so here it is a warning.
    lacking: Option<Rc<Error>>,
}

/// A line of a tag's file.
struct Entry<'a> {
    name: &'a str,
    is_required: bool,
    at: At<'a>,
}

impl Registry {
    /// `folder` is that of its tags within `tags`, such as `block` or `worldgen/biome`. An element
    /// exists if it has a file in that folder, or if `is_built_in` says so of its full name.
    pub fn new(folder: &'static str, is_built_in: fn(&str) -> bool) -> Self {
        Self { folder, is_built_in, tags: HashMap::new(), members_left: MAX_MEMBERS }
    }

    /// The elements of the set at `at`, in the game's order. Those of a tag exist; the others are as
    /// the pack has them, repeats included.
    pub fn set<'a>(&mut self, library: &mut Library<'_>, at: At<'a>) -> Result<Vec<Member<'a>>> {
        if !at.as_text().is_some_and(|it| it.starts_with('#')) {
            return at.one_or_more().map(member).collect();
        }
        self.tagged(library, &full_name(&at.short_text()?[1..]), at)
    }

    /// The elements of the tag with this full name, which the value `at` needs.
    pub fn tagged<'a>(
        &mut self,
        library: &mut Library<'_>,
        name: &str,
        at: At<'a>,
    ) -> Result<Vec<Member<'a>>> {
        let tag = self.tag(library, name, at, 0)?;
        let tag = tag.ok_or_else(|| library.missing(&self.tag_folder(), name, at))?;
        if let Some(error) = &tag.broken {
            return Err(Error::clone(error));
        }
        if let Some(error) = &tag.lacking {
            library.pass_over(error);
        }
        self.spend(tag.names.len(), at)?;
        Ok(tag.names.iter().map(|name| Member { name: Some(name.clone()), at }).collect())
    }

    fn tag_folder(&self) -> String {
        format!("tags/{}", self.folder)
    }

    fn spend(&mut self, members: usize, at: At<'_>) -> Result<()> {
        self.members_left = self.members_left.checked_sub(members).ok_or_else(|| {
            at.unsupported("with it, the tags in use are over the limit of 2,000,000 elements")
        })?;
        Ok(())
    }

    /// `None` if no pack has it, or if it is being resolved.
    fn tag(
        &mut self,
        library: &mut Library<'_>,
        name: &str,
        from: At<'_>,
        depth: usize,
    ) -> Result<Option<Rc<Tag>>> {
        if let Some(known) = self.tags.get(name) {
            return Ok(known.clone());
        }
        Library::check_depth(depth, from)?;
        let shown = library.layers(&self.tag_folder(), name)?.iter().filter(|it| !it.is_hidden);
        let documents: Vec<_> = shown.map(|it| it.document.clone()).collect();
        let Some(entries) = entries(library, &key(&self.tag_folder(), name), &documents) else {
            let fault = library.fault_in(&self.tag_folder(), name).cloned();
            let tag = fault.map(|it| Rc::new(Tag { broken: Some(it.into()), ..Tag::default() }));
            self.tags.extend(tag.clone().map(|it| (name.into(), Some(it))));
            return Ok(tag);
        };
        self.tags.insert(name.into(), None);
        let mut tag = Tag::default();
        for entry in &entries {
            match entry.name.strip_prefix('#') {
                Some(inner) => self.include(library, &full_name(inner), entry, depth, &mut tag)?,
                None => self.add(library, entry, &mut tag),
            }
        }
        let mut seen = HashSet::new();
        tag.names.retain(|it| seen.insert(it.clone()));
        let tag = Some(Rc::new(tag));
        self.tags.insert(name.into(), tag.clone());
        Ok(tag)
    }

    fn add(&self, library: &mut Library<'_>, entry: &Entry<'_>, tag: &mut Tag) {
        let name = full_name(entry.name);
        if (self.is_built_in)(&name) || library.has(self.folder, &name) {
            tag.names.push(name.into());
        } else if entry.is_required && tag.lacking.is_none() {
            let cause =
                format!("there is no {} {name}", self.folder.trim_start_matches("worldgen/"));
            tag.lacking = Some(entry.at.invalid(cause).into());
        }
    }

    fn include(
        &mut self,
        library: &mut Library<'_>,
        name: &str,
        entry: &Entry<'_>,
        depth: usize,
        tag: &mut Tag,
    ) -> Result<()> {
        match self.tag(library, name, entry.at, depth + 1)? {
            Some(inner)
                if entry.is_required || inner.broken.is_none() && inner.lacking.is_none() =>
            {
                self.spend(inner.names.len(), entry.at)?;
                tag.names.extend_from_slice(&inner.names);
                tag.broken = tag.broken.take().or_else(|| inner.broken.clone());
                tag.lacking = tag.lacking.take().or_else(|| inner.lacking.clone());
            }
            None if entry.is_required && tag.broken.is_none() => {
                let cause = match self.tags.contains_key(name) {
                    true => format!("#{name} contains this tag, and so they form a cycle"),
                    false => format!("no pack has the tag #{name}"),
                };
                tag.broken = Some(entry.at.invalid(cause).into());
            }
            _ => {}
        }
        Ok(())
    }
}

fn member(at: At<'_>) -> Result<Member<'_>> {
    match at.as_text() {
        Some(name) if name.starts_with('#') => Err(at.invalid("a tag cannot stand in a list")),
        Some(_) => Ok(Member { name: Some(at.name()?.into()), at }),
        None => Ok(Member { name: None, at }),
    }
}

/// Those of a tag's files, from the last that replaces the ones before. `None` if none can be read.
fn entries<'a>(
    library: &mut Library<'_>,
    key: &str,
    documents: &'a [Rc<Document>],
) -> Option<Vec<Entry<'a>>> {
    let mut all = None;
    for document in documents {
        if let Some(removed) = document.root().maybe("remove") {
            library.warn(
                removed,
                "only a mod loader reads this; a server with one may make other land",
            );
        }
        match read(document.root()) {
            Ok((true, entries)) => all = Some(entries),
            Ok((false, entries)) => all.get_or_insert_default().extend(entries),
            Err(error) => library.skip_tag_file(key.into(), error),
        }
    }
    all
}

/// Whether the file replaces, and its entries.
fn read(root: At<'_>) -> Result<(bool, Vec<Entry<'_>>)> {
    let mut entries = Vec::new();
    for at in root.get("values")?.list()? {
        let name = at.maybe("id").unwrap_or(at).short_text()?;
        let is_required = at.maybe("required").map_or(Ok(true), At::flag)?;
        entries.push(Entry { name, is_required, at });
    }
    Ok((root.maybe("replace").map_or(Ok(false), At::flag)?, entries))
}
