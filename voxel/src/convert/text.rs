//! Formatted text, which files hold as JSON in a string before 1.21.5, and as NBT since.

use serde_json::{Map, Value as Json, json};

use crate::nbt::{Tag, Value, Writer};

/// The keys that JSON text has, and what NBT text calls them.
const KEYS: [(&str, &str); 2] = [("clickEvent", "click_event"), ("value", "command")];

pub(super) fn read(value: Value<'_>, is_nbt: bool) -> Json {
    match value.tag() {
        Tag::String => {
            let text = value.text().unwrap_or_default();
            let parsed = if is_nbt { None } else { serde_json::from_str::<Json>(&text).ok() };
            parsed
                .filter(|it| it.is_string() || it.is_object() || it.is_array())
                .unwrap_or(text.into())
        }
        Tag::List => value.items().map(|it| read(it, true)).collect(),
        Tag::Compound => value.get("").map(|it| read(it, true)).unwrap_or_else(|| {
            let entry = |(key, value)| {
                let key = String::from_utf8_lossy(key);
                let key = KEYS.iter().find(|it| it.1 == key).map_or(&*key, |it| it.0);
                (key.to_owned(), read(value, true))
            };
            value.entries().map(entry).collect()
        }),
        Tag::Byte => (value.int() != Some(0)).into(),
        _ => value.int().into(),
    }
}

pub(super) fn write(out: &mut Writer, name: &str, text: &Json, as_nbt: bool) {
    match text {
        _ if !as_nbt => _ = out.string(name, &text.to_string()),
        Json::String(text) => _ = out.string(name, text),
        Json::Bool(flag) => _ = out.byte(name, (*flag).into()),
        Json::Number(number) => _ = out.int(name, number.as_f64().unwrap_or(0.0) as i32),
        Json::Array(parts) => write_all(out, name, parts, true),
        Json::Object(entries) => compound(out.compound(name), entries),
        Json::Null => {}
    }
}

/// An NBT list has one type, so if any part is formatted, all are written so.
pub(super) fn write_all(out: &mut Writer, name: &str, parts: &[Json], as_nbt: bool) {
    let are_strings = !as_nbt || parts.iter().all(Json::is_string);
    out.list(name, if are_strings { Tag::String } else { Tag::Compound }, parts.len());
    for part in parts {
        match part {
            _ if !as_nbt => _ = out.text(&part.to_string()),
            Json::String(text) if are_strings => _ = out.text(text),
            Json::Object(entries) => compound(out, entries),
            Json::Array(extra) if !extra.is_empty() => {
                wrap(out, json!({ "text": "", "extra": extra }))
            }
            _ => wrap(out, json!({ "text": part.as_str().unwrap_or_default() })),
        }
    }
}

fn wrap(out: &mut Writer, object: Json) {
    object.as_object().into_iter().for_each(|it| compound(out, it));
}

fn compound(out: &mut Writer, entries: &Map<String, Json>) {
    for (key, value) in entries {
        write(out, KEYS.iter().find(|it| it.0 == key).map_or(key, |it| it.1), value, true);
    }
    out.end();
}
