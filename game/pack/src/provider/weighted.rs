//! Lists in which some items are likelier than others.

use crate::document::At;
use crate::error::Result;
use crate::random::Bits;

/// Items, each with the sum of the weights up to it. The last sum is above zero.
#[derive(Clone, Debug)]
pub struct Weighted<T>(Vec<(i32, T)>);

impl<T> Weighted<T> {
    /// Reads a list of objects with a `weight` and a `data`.
    pub fn read<'a>(list: At<'a>, mut data: impl FnMut(At<'a>) -> Result<T>) -> Result<Self> {
        let mut sum = 0;
        let mut choices = Vec::new();
        for choice in list.list()? {
            sum += choice.get("weight")?.int_in(0..=i32::MAX - sum)?;
            choices.push((sum, data(choice.get("data")?)?));
        }
        if sum > 0 { Ok(Self(choices)) } else { Err(list.expected("some weight")) }
    }

    /// All of them, whatever their weight.
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, item)| item)
    }

    /// One item, by one draw.
    #[inline]
    pub fn draw(&self, random: &mut impl Bits) -> &T {
        let drawn = random.below(self.0[self.0.len() - 1].0);
        &self.0[self.0.partition_point(|(sum, _)| *sum <= drawn)].1
    }
}
