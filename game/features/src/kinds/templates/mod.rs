//! Features that are made from templates.

mod fossil;
mod surveyed;
mod template;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[("fossil", fossil::read), ("template", template::read)];
