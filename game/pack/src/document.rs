//! JSON values that know where they are, for errors.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use crate::error::{Error, Result};
use crate::file::File;
use crate::json::{Fault, Json, MAX_NESTING};
use crate::name::{MAX_NAME, full_name, hint, in_the_game};

/// A JSON file, parsed.
pub struct Document {
    pub(crate) origin: String,
    pub(crate) json: Json,
}

impl Document {
    /// See [`Json::parse`].
    pub(crate) fn parse(file: &File, is_whole: bool, values_left: &Cell<usize>) -> Result<Self> {
        let origin = &file.origin;
        let json = Json::parse(&file.text, is_whole, values_left).map_err(|fault| match fault {
            Fault::TooMany => Error::unsupported(
                origin,
                "with it, the files in use are over the limit of 1,500,000 keys and values",
            ),
            Fault::TooDeep => Error::invalid(
                origin,
                format!("it is nested over the limit of {MAX_NESTING} levels"),
            ),
            Fault::Syntax(_) if file.text.contains('\0') => {
                Error::invalid(origin, "it is not UTF-8 text; save it as that")
            }
            // Java takes such a number as infinite.
            Fault::Syntax(error) if error.to_string().starts_with("number out of range") => {
                Error::unsupported(origin, error)
            }
            Fault::Syntax(error) => {
                Error::invalid(origin, format!("it is not valid JSON: {error}"))
            }
        })?;
        Ok(Self { origin: origin.clone(), json })
    }

    /// Its outermost value.
    pub fn root(&self) -> At<'_> {
        At { json: &self.json, document: self }
    }
}

/// A value in a [`Document`]. It displays as JSON, the same however the file was formatted.
///
/// Its place is searched for when an error needs it, so make no errors only to drop them.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub(crate) json: &'a Json,
    document: &'a Document,
}

impl<'a> At<'a> {
    /// Its file, and the keys that lead to it.
    pub fn place(self) -> String {
        let Document { origin, json } = self.document;
        match json.path_to(self.json).unwrap_or_default().trim_start_matches('.') {
            "" => origin.clone(),
            path => format!("{origin}: {path}"),
        }
    }

    /// For what the game would refuse too.
    pub fn invalid(self, cause: impl Display) -> Error {
        Error::invalid(self.place(), cause)
    }

    /// For what the game may load.
    pub fn unsupported(self, cause: impl Display) -> Error {
        Error::unsupported(self.place(), cause)
    }

    /// For a value that is not `what` the game takes here.
    pub fn expected(self, what: impl Display) -> Error {
        self.invalid(format_args!("expected {what}, not {self:.60}"))
    }

    fn part(self, json: &'a Json) -> Self {
        Self { json, ..self }
    }

    /// The value of a key. As in the game, `null` is the same as none.
    pub fn maybe(self, key: &str) -> Option<Self> {
        self.json.get(key).filter(|it| !matches!(it, Json::Null)).map(|it| self.part(it))
    }

    /// The value of a key that must be there.
    pub fn get(self, key: &str) -> Result<Self> {
        self.maybe(key).ok_or_else(|| match self.is_object() {
            true => self.invalid(format_args!("{key:?} is missing")),
            false => self.expected(format_args!("an object with {key:?}")),
        })
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        matches!(self.json, Json::Object(_))
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        matches!(self.json, Json::List(_))
    }

    /// An object's keys, sorted, and their values; nothing for any other value.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = if let Json::Object(entries) = self.json { &entries[..] } else { &[] };
        entries.iter().map(move |(key, it)| (&**key, self.part(it)))
    }

    /// The items of a list.
    pub fn list(self) -> Result<impl ExactSizeIterator<Item = Self>> {
        if self.is_list() { Ok(self.one_or_more()) } else { Err(self.expected("a list")) }
    }

    /// The items of a list, or else the value itself.
    pub fn one_or_more(self) -> impl ExactSizeIterator<Item = Self> {
        let items = match self.json {
            Json::List(items) => &items[..],
            one => std::slice::from_ref(one),
        };
        items.iter().map(move |it| self.part(it))
    }

    /// Both ends of a range: one value, a list of two, or an object with these keys.
    pub fn bounds(self, [least, most]: [&str; 2]) -> Result<[Self; 2]> {
        match self.json {
            Json::Object(_) => Ok([self.get(least)?, self.get(most)?]),
            Json::List(items) => match &items[..] {
                [least, most] => Ok([self.part(least), self.part(most)]),
                _ => Err(self.expected("two numbers")),
            },
            _ => Ok([self; 2]),
        }
    }

    /// Its text, if it is text.
    pub fn as_text(self) -> Option<&'a str> {
        if let Json::Text(text) = self.json { Some(text) } else { None }
    }

    /// Its text.
    pub fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.expected("text"))
    }

    /// Its text as a name, with its namespace.
    pub fn name(self) -> Result<String> {
        self.short_text().map(full_name)
    }

    pub(crate) fn short_text(self) -> Result<&'a str> {
        Some(self.text()?).filter(|it| it.len() <= MAX_NAME).ok_or_else(|| {
            self.unsupported(format_args!("the name is over the limit of {MAX_NAME} bytes"))
        })
    }

    /// Its number.
    pub fn number(self) -> Result<f64> {
        let number = if let Json::Number(it) = self.json { it.as_f64() } else { None };
        number.ok_or_else(|| self.expected("a number"))
    }

    /// Its number, which the game takes only within `range`.
    pub fn number_in(self, range: RangeInclusive<f64>) -> Result<f64> {
        self.within(self.number()?, range)
    }

    /// Its number in 32 bits.
    pub fn float(self) -> Result<f32> {
        Ok(self.number()? as f32)
    }

    /// The same, which the game takes only within `range`.
    pub fn float_in(self, range: RangeInclusive<f32>) -> Result<f32> {
        self.within(self.float()?, range)
    }

    /// Its number as the game makes a whole one: without its fraction, and cut to 32 bits.
    pub fn int(self) -> Result<i32> {
        Ok(self.long()? as i32)
    }

    /// The same, cut to 64 bits.
    pub fn long(self) -> Result<i64> {
        let whole = if let Json::Number(it) = self.json { it.as_i128() } else { None };
        Ok(whole.unwrap_or((self.number()? % 2f64.powi(64)) as i128) as i64)
    }

    /// An [`int`](Self::int) that the game takes only within `range`.
    pub fn int_in(self, range: RangeInclusive<i32>) -> Result<i32> {
        self.within(self.int()?, range)
    }

    fn within<T: PartialOrd + Display>(self, value: T, range: RangeInclusive<T>) -> Result<T> {
        Some(value).filter(|it| range.contains(it)).ok_or_else(|| {
            self.expected(format_args!("a number from {} to {}", range.start(), range.end()))
        })
    }

    /// `true` or `false`.
    pub fn flag(self) -> Result<bool> {
        match self.json {
            Json::Bool(it) => Ok(*it),
            _ => Err(self.expected("true or false")),
        }
    }

    /// Its `type`, without the namespace if that is the game's.
    pub fn kind(self) -> Result<&'a str> {
        let name = self.get("type")?.text()?;
        Ok(in_the_game(name).unwrap_or(name))
    }

    /// For a `type` that is none of the words of `known`, which are all that the game has of `what`.
    pub fn unknown_kind(self, what: &str, known: &str) -> Error {
        self.maybe("type").unwrap_or(self).unknown(what, known.split_whitespace())
    }

    /// For a name that is none of `known`, which are all that the game has of `what`.
    pub fn unknown<'k>(self, what: &str, known: impl Iterator<Item = &'k str>) -> Error {
        match in_the_game(self.as_text().unwrap_or_default()) {
            Some(name) => {
                let shown: String = name.chars().take(80).collect();
                self.invalid(format!("unknown {what} {shown:?}{}", hint(name, known)))
            }
            None => self.unsupported(format_args!("the {what} {self:.80} needs a mod")).for_a_mod(),
        }
    }
}

impl Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json.fmt(f)
    }
}
