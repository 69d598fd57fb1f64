//! Feature sizes: the room that a tree needs around its trunk.

use crate::prelude::*;

const TYPES: &str = "two_layers_feature_size three_layers_feature_size";

/// Half the widths of three layers. Two layers are three whose upper two are alike.
pub struct Size {
    lower: i32,
    middle: i32,
    upper: i32,
    /// The height of the lower layer.
    limit: i32,
    /// How far below the tree's top the upper layer starts.
    upper_limit: i32,
    /// The least height to which an obstacle may cut the tree down.
    pub min_clipped_height: Option<i32>,
}

impl Size {
    pub fn read(at: At<'_>) -> Result<Self> {
        let number = |key, usual, most| at.or(key, usual, |value| value.int_in(0..=most));
        let kind = at.kind()?;
        let clipped = at.maybe("min_clipped_height").map(|value| value.int_in(0..=80));
        let upper = number("upper_size", 1, 16)?;
        let two_layers = Self {
            lower: number("lower_size", 0, 16)?,
            middle: upper,
            upper,
            limit: number("limit", 1, 81)?,
            upper_limit: 0,
            min_clipped_height: clipped.transpose()?,
        };
        match kind {
            "two_layers_feature_size" => Ok(two_layers),
            "three_layers_feature_size" => Ok(Self {
                middle: number("middle_size", 1, 16)?,
                limit: number("limit", 1, 80)?,
                upper_limit: number("upper_limit", 1, 80)?,
                ..two_layers
            }),
            _ => Err(at.unknown_kind("feature size", TYPES)),
        }
    }

    /// At `y` above the base of a tree of this height.
    pub fn radius(&self, height: i32, y: i32) -> i32 {
        if y < self.limit {
            self.lower
        } else if y >= height - self.upper_limit {
            self.upper
        } else {
            self.middle
        }
    }

    pub fn widest(&self) -> i32 {
        self.lower.max(self.middle).max(self.upper)
    }
}
