//! Which version of the game a pack is for, and which of its overlays apply.

use std::ops::RangeInclusive;

use super::file::{Files, JAR_VERSION, METADATA};
use super::json::{At, Document};
use crate::error::Result;

/// That of 26.2.
const FORMAT: i32 = 107;

fn major(at: At<'_>) -> Result<i32> {
    at.one_or_more().first().unwrap_or(&at).int(0..=i32::MAX)
}

/// `older` is the key that gave a range before `min_format` and `max_format` did.
fn formats(at: &At<'_>, older: &str) -> Result<RangeInclusive<i32>> {
    if let Some(least) = at.maybe("min_format") {
        return Ok(major(least)?..=major(at.get("max_format")?)?);
    }
    let range = at.maybe(older).map_or_else(|| at.get("pack_format"), Ok)?;
    let [least, most] = range.bounds(["min_inclusive", "max_inclusive"])?;
    Ok(major(least)?..=major(most)?)
}

fn require(at: &At<'_>, formats: RangeInclusive<i32>) -> Result<()> {
    let shown = match formats.clone().into_inner() {
        _ if formats.contains(&FORMAT) => return Ok(()),
        (least, most) if least == most => format!("pack format {least}"),
        (least, most) => format!("pack formats {least} to {most}"),
    };
    Err(at
        .error(format_args!("this is for {shown}; only {FORMAT}, that of Minecraft 26.2, is read")))
}

/// The folders whose `data` counts, the lowest first. The game's own pack has no metadata.
pub(super) fn roots(files: &Files) -> Result<Vec<String>> {
    let mut roots = vec![String::new()];
    if let Some(file) = files.get(METADATA) {
        let document = Document::parse(file)?;
        let (root, pack) = (document.root(), document.root().get("pack")?);
        require(&pack, formats(&pack, "supported_formats")?)?;
        if root.maybe("filter").is_some() {
            tracing::warn!(
                "{}: its filter is ignored, so it hides no other pack's files",
                file.origin
            );
        }
        if let Some(overlays) = root.maybe("overlays") {
            for entry in overlays.get("entries")?.list()? {
                if formats(&entry, "formats")?.contains(&FORMAT) {
                    roots.push(format!("{}/", entry.get("directory")?.text()?));
                }
            }
        }
    } else if let Some(file) = files.get(JAR_VERSION) {
        let document = Document::parse(file)?;
        let version = document.root().get("pack_version")?;
        let format = major(
            version.maybe("data_major").or(version.maybe("data")).unwrap_or(version.clone()),
        )?;
        require(&version, format..=format)?;
    }
    Ok(roots)
}
