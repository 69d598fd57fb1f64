//! Features that only choose among others, or run them in turn.

mod no_op;
mod random_boolean_selector;
mod random_selector;
mod sequence;
mod simple_random_selector;
mod weighted_random_selector;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("no_op", no_op::read),
    ("random_boolean_selector", random_boolean_selector::read),
    ("random_selector", random_selector::read),
    ("sequence", sequence::read),
    ("simple_random_selector", simple_random_selector::read),
    ("weighted_random_selector", weighted_random_selector::read),
];
