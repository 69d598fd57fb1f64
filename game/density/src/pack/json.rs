//! JSON values that know where they are, for errors.

use std::fmt::Display;
use std::ops::RangeInclusive;

use chunkboard_voxel::{Block, NameError};
use serde_json::Value;

use super::file::File;
use crate::error::{PackError, Result};

pub(crate) struct Document {
    pub(super) origin: String,
    pub(super) value: Value,
}

impl Document {
    pub(super) fn parse(file: &File) -> Result<Self> {
        let value =
            serde_json::from_str(file.text.trim_start_matches('\u{feff}')).map_err(|error| {
                let cause = match error.to_string() {
                    _ if file.text.contains('\0') => "it is not UTF-8 text; save it as that".into(),
                    it if it.starts_with("recursion") => {
                        "it is nested over the limit of 128 levels".into()
                    }
                    it => format!("it is not valid JSON: {it}"),
                };
                PackError::new(&file.origin, cause)
            })?;
        Ok(Self { origin: file.origin.clone(), value })
    }

    pub fn root(&self) -> At<'_> {
        At { value: &self.value, origin: &self.origin, path: String::new() }
    }
}

#[derive(Clone)]
pub(crate) struct At<'a> {
    pub value: &'a Value,
    origin: &'a str,
    path: String,
}

impl<'a> At<'a> {
    pub fn place(&self) -> String {
        match self.path.trim_start_matches('.') {
            "" => self.origin.into(),
            path => format!("{}: {path}", self.origin),
        }
    }

    pub fn error(&self, cause: impl Display) -> PackError {
        PackError::new(self.place(), cause)
    }

    pub fn expected(&self, what: impl Display) -> PackError {
        self.error(format_args!("expected {what}, not {:.60}", self.value.to_string()))
    }

    pub fn maybe(&self, key: &str) -> Option<Self> {
        let value = self.value.get(key).filter(|it| !it.is_null())?;
        Some(Self { value, origin: self.origin, path: [&self.path, ".", key].concat() })
    }

    pub fn get(&self, key: &str) -> Result<Self> {
        self.maybe(key).ok_or_else(|| match self.value {
            Value::Object(_) => self.error(format_args!("{key:?} is missing")),
            _ => self.expected(format_args!("an object with {key:?}")),
        })
    }

    pub fn list(&self) -> Result<Vec<Self>> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        let item = |(index, value)| Self {
            value,
            origin: self.origin,
            path: format!("{}[{index}]", self.path),
        };
        Ok(items.iter().enumerate().map(item).collect())
    }

    pub fn one_or_more(&self) -> Vec<Self> {
        if self.value.is_array() { self.list().unwrap_or_default() } else { vec![self.clone()] }
    }

    /// Both ends of a range: one value, a list of two, or an object with these keys.
    pub fn bounds(&self, [least, most]: [&str; 2]) -> Result<[Self; 2]> {
        match self.value {
            Value::Object(_) => Ok([self.get(least)?, self.get(most)?]),
            Value::Array(_) => self.list()?.try_into().map_err(|_| self.expected("two numbers")),
            _ => Ok([self.clone(), self.clone()]),
        }
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text"))
    }

    pub fn number(&self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.expected("a number"))
    }

    pub fn number_in(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let expected =
            || self.expected(format_args!("a number from {} to {}", range.start(), range.end()));
        self.value.as_f64().filter(|it| range.contains(it)).ok_or_else(expected)
    }

    pub fn float(&self) -> Result<f32> {
        Ok(self.number()? as f32)
    }

    /// The game drops a fraction.
    pub fn int(&self, range: RangeInclusive<i32>) -> Result<i32> {
        Ok(self.number_in(f64::from(*range.start())..=f64::from(*range.end()))? as i32)
    }

    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    /// Its `type`, which must be among the words of `known`.
    pub fn kind(&self, what: &str, known: &'static str) -> Result<&'a str> {
        let at = self.get("type")?;
        let name = at.text()?.trim_start_matches("minecraft:");
        match known.split(' ').any(|it| it == name) {
            true => Ok(name),
            false => Err(at.error(NameError::unknown(what, name, known.split(' ')))),
        }
    }

    pub fn block(&self) -> Result<Block> {
        let properties = self.maybe("Properties").and_then(|it| it.value.as_object());
        let pair = |(key, value): (&String, &Value)| {
            format!("{key}={}", value.to_string().trim_matches('"'))
        };
        let pairs: Vec<_> = properties.into_iter().flatten().map(pair).collect();
        let text = format!("{}[{}]", self.get("Name")?.text()?, pairs.join(","));
        text.parse().map_err(|error| self.error(error))
    }
}
