//! Every type of feature, in a folder for each family.

mod caves;
mod choices;
mod end;
mod growths;
mod land;
mod marks;
mod nether;
mod ores;
mod plants;
mod stray;
mod templates;
mod trees;

use crate::reader::Kinds;

pub(crate) const FAMILIES: &[Kinds] = &[
    caves::KINDS,
    choices::KINDS,
    end::KINDS,
    growths::KINDS,
    land::KINDS,
    nether::KINDS,
    ores::KINDS,
    plants::KINDS,
    templates::KINDS,
    trees::KINDS,
];
