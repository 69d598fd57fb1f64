//! Which version of the game a pack is for, and which of its overlays apply.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::archive::{Archive, METADATA};
use crate::document::{At, Document};
use crate::error::Result;
use crate::filter::Filter;
use crate::json::MAX_VALUES;
use crate::mods;
use crate::warnings::Warnings;

/// The major and the minor number of the pack format of 26.2.
pub const FORMAT: [u32; 2] = [107, 1];
/// Where the game's jar says which version it is.
pub(crate) const JAR_VERSION: &str = "version.json";

/// The last that gave ranges without `min_format` and `max_format`.
const LAST_OLD_FORMAT: u32 = 81;
const LEFT_OUT: &str = "; the pack is read, but the game would leave it out";

type Formats = RangeInclusive<[u32; 2]>;

#[derive(Default)]
pub(crate) struct Metadata {
    /// The folders that apply, the lowest first.
    pub overlays: Vec<String>,
    pub filter: Option<Filter>,
}

impl Metadata {
    pub fn read(archive: &mut Archive, warnings: &mut Warnings) -> Result<Self> {
        // The game stops reading at the end of the object.
        let parse = |archive: &mut Archive, name| {
            Document::parse(&archive.file(name)?, false, &Cell::new(MAX_VALUES))
        };
        if archive.has(METADATA) {
            return Self::of_pack(parse(archive, METADATA)?.root(), warnings);
        }
        if archive.has(JAR_VERSION) {
            let document = parse(archive, JAR_VERSION)?;
            if let Some(at) = document.root().maybe("pack_version") {
                let major = at.maybe("data_major").or(at.maybe("data")).unwrap_or(at);
                check_format(at, majors(major), warnings);
            }
        }
        Ok(Self::default())
    }

    fn of_pack(root: At<'_>, warnings: &mut Warnings) -> Result<Self> {
        let pack = root.get("pack")?;
        check_format(pack, formats(pack, "supported_formats"), warnings);
        mods::check_keys(root, warnings);
        if pack.maybe("description").is_none() {
            warnings.add(|| format!("{}: \"description\" is missing{LEFT_OUT}", pack.place()));
        }
        let overlays = root.maybe("overlays").map(|it| overlays(it, warnings)).transpose()?;
        let filter = root.maybe("filter").map(Filter::read).transpose().unwrap_or_else(|error| {
            warnings
                .add(|| format!("{}; the filter is ignored, so it hides nothing", error.message()));
            None
        });
        Ok(Self { overlays: overlays.unwrap_or_default(), filter })
    }
}

fn overlays(section: At<'_>, warnings: &mut Warnings) -> Result<Vec<String>> {
    let has_range = |entry: &At<'_>| {
        ["formats", "min_format", "max_format"].iter().any(|it| entry.maybe(it).is_some())
    };
    let entries = section.get("entries")?.list()?.filter(has_range);
    let entries: Vec<_> =
        entries.map(|it| Ok((it, formats(it, "formats")?))).collect::<Result<_>>()?;
    let serves_old_games = entries.iter().any(|(_, range)| range.start()[0] <= LAST_OLD_FORMAT);
    let mut seen = BTreeSet::new();
    let mut folders = Vec::new();
    // Of one that is listed twice, the upper hides the lower.
    for (entry, range) in entries.into_iter().rev() {
        if let Some(fault) = overlay_fault(entry, &range, serves_old_games) {
            warnings.add(|| format!("{}: {fault}{LEFT_OUT}", entry.place()));
        }
        let folder = entry.get("directory")?.short_text()?;
        if range.contains(&FORMAT) && seen.insert(folder) {
            folders.push(folder.to_string());
        }
    }
    folders.reverse();
    Ok(folders)
}

/// What the game holds against an entry whose meaning is plain.
fn overlay_fault(entry: At<'_>, range: &Formats, serves_old_games: bool) -> Option<&'static str> {
    let has_pair = entry.maybe("min_format").is_some();
    match entry.maybe("formats").is_some() {
        _ if range.is_empty() => Some("its formats end before they begin"),
        false if serves_old_games => {
            Some("beside an overlay for format 81 or less, it needs \"formats\"")
        }
        true if !serves_old_games => {
            Some("\"formats\" may stand only beside an overlay for format 81 or less")
        }
        true if !has_pair && range.end()[0] > LAST_OLD_FORMAT => {
            Some("past format 81 it needs \"min_format\" and \"max_format\"")
        }
        _ => None,
    }
}

/// A number, or a list of the major and the minor one.
fn format(at: At<'_>, usual_minor: u32) -> Result<[u32; 2]> {
    let mut numbers = at.one_or_more().map(|it| it.int_in(0..=i32::MAX).map(|it| it as u32));
    let major = numbers.next().ok_or_else(|| at.expected("a number"))??;
    Ok([major, numbers.next().unwrap_or(Ok(usual_minor))?])
}

fn majors(at: At<'_>) -> Result<Formats> {
    let [least, most] = at.bounds(["min_inclusive", "max_inclusive"])?;
    Ok(format(least, 0)?..=format(most, u32::MAX)?)
}

/// `older` is the key that gave a range before `min_format` and `max_format` did.
fn formats(at: At<'_>, older: &str) -> Result<Formats> {
    match at.maybe(older).or(at.maybe("pack_format")) {
        Some(range) if at.maybe("min_format").is_none() => majors(range),
        _ => Ok(format(at.get("min_format")?, 0)?..=format(at.get("max_format")?, u32::MAX)?),
    }
}

/// A server loads a pack whatever its format, and fails only on a file that it cannot read.
fn check_format(at: At<'_>, formats: Result<Formats>, warnings: &mut Warnings) {
    let [ours, _] = FORMAT;
    let finding = match formats.map(RangeInclusive::into_inner) {
        Ok(([least, _], [most, _])) if (least..=most).contains(&ours) => return,
        Ok(([least, _], [most, _])) if least == most => {
            format!("{}: this is for pack format {least}", at.place())
        }
        Ok(([least, _], [most, _])) => {
            format!("{}: this is for pack formats {least} to {most}", at.place())
        }
        Err(error) => error.message().into(),
    };
    warnings.add(|| format!("{finding}; it is read as format {ours}, that of Minecraft 26.2"));
}
