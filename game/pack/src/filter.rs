//! A pack's `filter`, which hides files of the packs below it.

use regex_lite::{Regex, RegexBuilder};

use crate::document::At;
use crate::error::{Error, Result};

const MAX_PATTERNS: usize = 2048;
/// In bytes, once compiled. That is some hundreds of states.
const MAX_PATTERN: usize = 16 << 10;
/// A search takes a step for each state of a pattern and byte of a name, at worst.
const MAX_STEPS: u64 = 1 << 28;

pub(crate) struct Filter {
    place: String,
    /// An absent pattern matches everything.
    namespaces: Vec<Option<Regex>>,
    paths: Vec<Option<Regex>>,
}

impl Filter {
    pub fn read(at: At<'_>) -> Result<Self> {
        let entries = at.get("block")?.list()?;
        if entries.len() > MAX_PATTERNS {
            return Err(at.unsupported("it is over the limit of 2,048 entries"));
        }
        let mut filter = Self { place: at.place(), namespaces: Vec::new(), paths: Vec::new() };
        for entry in entries {
            filter.namespaces.push(entry.maybe("namespace").map(pattern).transpose()?);
            filter.paths.push(entry.maybe("path").map(pattern).transpose()?);
        }
        Ok(filter)
    }

    /// Refuses a search of names of so many bytes that could take seconds. `steps` has those of
    /// earlier filters.
    pub fn charge(&self, bytes: usize, steps: &mut u64) -> Result<()> {
        let states = |pattern: &Regex| match pattern.as_str() {
            repeats if repeats.contains('{') => MAX_PATTERN / 32,
            plain => plain.len() + 1,
        };
        let states: usize = self.namespaces.iter().chain(&self.paths).flatten().map(states).sum();
        *steps += (states + self.paths.len()) as u64 * bytes as u64;
        match *steps > MAX_STEPS {
            true => {
                Err(Error::unsupported(&self.place, "it has too many patterns for so many files"))
            }
            false => Ok(()),
        }
    }

    /// For a file's path within `data`. As in the game, one entry may match its namespace and another
    /// the rest.
    pub fn hides(&self, path: &str) -> bool {
        let (namespace, path) = path.split_once('/').unwrap_or_default();
        let any_finds = |patterns: &[Option<Regex>], text| {
            patterns.iter().any(|it| it.as_ref().is_none_or(|pattern| pattern.is_match(text)))
        };
        any_finds(&self.namespaces, namespace) && any_finds(&self.paths, path)
    }
}

fn pattern(at: At<'_>) -> Result<Regex> {
    let built = RegexBuilder::new(at.short_text()?).size_limit(MAX_PATTERN).build();
    built.map_err(|error| at.unsupported(format_args!("the pattern cannot be read: {error}")))
}
