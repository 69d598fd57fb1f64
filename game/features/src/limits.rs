//! Bounds of our own, on settings that the game leaves open.

use std::fmt::Display;

use chunkboard_pack::{At, Error, Result};

/// For a value that has more than `limit` of some `things`.
pub fn over_limit(at: At<'_>, limit: impl Display, things: &str) -> Error {
    at.unsupported(format_args!("it is over the limit of {limit} {things}"))
}

/// A number that the game takes from `least` up, and we up to `limit`.
pub fn limited(at: At<'_>, least: i32, limit: i32) -> Result<i32> {
    match at.int_in(least..=i32::MAX)? {
        number if number <= limit => Ok(number),
        number => Err(at.unsupported(format_args!("{number} is over the limit of {limit}"))),
    }
}

/// A number of which the game takes any, and we those within `limit` of zero.
pub fn limited_either_way(at: At<'_>, limit: i32) -> Result<i32> {
    match at.int()? {
        number if (-limit..=limit).contains(&number) => Ok(number),
        number => Err(at.unsupported(format_args!("{number} is beyond the limit of ±{limit}"))),
    }
}

/// The items of a list of at most `limit` of some `things`.
pub fn limited_list<'a>(
    at: At<'a>,
    limit: usize,
    things: &str,
) -> Result<impl Iterator<Item = At<'a>> + use<'a>> {
    let items = at.list()?;
    if items.len() > limit { Err(over_limit(at, limit, things)) } else { Ok(items) }
}
