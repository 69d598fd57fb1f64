//! Root placers, of which the game has one.

mod mangrove;

pub use mangrove::Mangrove;

use crate::prelude::*;

const TYPES: &str = "mangrove_root_placer";

pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Mangrove> {
    match at.kind()? {
        "mangrove_root_placer" => Mangrove::read(reader, at),
        _ => Err(at.unknown_kind("root placer", TYPES)),
    }
}
