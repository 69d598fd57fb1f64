//! Reading settings as people save and type them.

use std::ops::Range;
use std::path::Path;

use chunkboard_voxel::{NameError, plain_name};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::Fault;
use super::limited::read_limited;
use super::{Settings, SettingsError, parts};

const MAX_FILE: u64 = 1 << 20;
/// Keys whose text is taken as it is. All other text is a name, in any letter case.
const VERBATIM: [&str; 3] = ["seed", "file", "text"];

impl Settings {
    /// Reads a TOML file of up to 1 MiB, in UTF-8 or UTF-16. The files that it names are read too,
    /// from its folder.
    ///
    /// # Errors
    /// Here and below: for the first thing that is wrong, with its line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let path = path.as_ref();
        let text =
            read_limited(path, MAX_FILE).map(|bytes| decode(&bytes)).map_err(SettingsError::new);
        text.and_then(|text| parse(&text, path.parent().unwrap_or(path)))
            .map_err(|error| SettingsError { file: Some(path.into()), ..error })
    }

    /// Reads TOML text. The files that it names are read from the working directory.
    pub fn from_toml(text: &str) -> Result<Self, SettingsError> {
        parse(text.trim_start_matches('\u{feff}'), Path::new(""))
    }
}

fn decode(bytes: &[u8]) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>(),
        )
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => wide(u16::from_be_bytes),
        // What is not UTF-8 is most likely a Western code page, which agrees with Latin-1 on letters.
        _ => str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().map(|&it| char::from(it)).collect(), String::from),
    };
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn parse(text: &str, folder: &Path) -> Result<Settings, SettingsError> {
    let read = || -> Result<Settings, Fault> {
        let table = DeTable::parse(text).map_err(explain)?;
        let mut root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        normalise(root.get_mut())?;
        let mut rest = root.clone();
        let templates = match rest.get_mut() {
            DeValue::Table(table) => table.remove("templates"),
            _ => None,
        };
        let mut settings: Settings = read_value(rest)?;
        if let Some(templates) = templates {
            settings.templates = parts::build(read_value(templates)?, folder)?;
        }
        settings
            .check()
            .map_err(|problem| (Some(locate(&root, &problem.0)), problem.to_string()))?;
        Ok(settings)
    };
    read().map_err(|(span, message)| {
        let line =
            span.map(|span| 1 + text.bytes().take(span.start).filter(|&it| it == b'\n').count());
        SettingsError { file: None, line, message }
    })
}

fn read_value<'a, T: Deserialize<'a>>(value: Spanned<DeValue<'a>>) -> Result<T, Fault> {
    T::deserialize(toml::de::ValueDeserializer::from(value)).map_err(explain)
}

/// Puts keys and names in lower case, without a `minecraft:` prefix.
fn normalise(value: &mut DeValue<'_>) -> Result<(), Fault> {
    match value {
        DeValue::String(text) => *text = plain_name(text).into(),
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| normalise(item.get_mut()))?,
        DeValue::Table(table) => {
            for (key, mut value) in std::mem::take(table) {
                let name = plain_name(key.get_ref());
                if !(VERBATIM.contains(&name.as_str()) && value.get_ref().is_str()) {
                    normalise(value.get_mut())?;
                }
                if table.insert(Spanned::new(key.span(), name.clone().into()), value).is_some() {
                    return Err((
                        Some(key.span()),
                        format!("\"{name}\" is given twice, in different letter case"),
                    ));
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// The place of the value at a dotted path, or of the nearest table above it.
fn locate(root: &Spanned<DeValue<'_>>, path: &str) -> Range<usize> {
    let mut value = root;
    for part in path.split('.') {
        let row = part.parse::<usize>().ok().and_then(|row| value.get_ref().get(row));
        let Some(inner) = row.or_else(|| value.get_ref().get(part)) else { break };
        value = inner;
    }
    value.span()
}

/// Turns serde's list of every known name into a suggestion.
fn explain(error: toml::de::Error) -> Fault {
    let message = error.message();
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = [("unknown field", "key"), ("unknown variant", "name")]
        .into_iter()
        .find(|it| message.starts_with(it.0));
    match what.zip(quoted.next()) {
        Some(((_, what), name)) => {
            (error.span(), NameError::unknown(what, name, quoted).to_string())
        }
        None => (error.span(), message.into()),
    }
}
