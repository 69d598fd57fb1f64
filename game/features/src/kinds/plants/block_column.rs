//! A straight run of layers, such as a cactus or a cave vine, cut short where it has no room. It draws
//! all the layers' heights, and then the states from the origin on.

use crate::prelude::*;

const MAX_LAYERS: usize = 64;
/// Of one layer.
const MAX_HEIGHT: i32 = 4096;

struct BlockColumn {
    layers: Vec<Layer>,
    direction: Direction,
    allowed: Predicate,
    /// Whether it is the first layers that are cut.
    keeps_tip: bool,
}

struct Layer {
    height: Ints,
    provider: Provider,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let layers = limited_list(config.get("layers")?, MAX_LAYERS, "layers")?;
    Ok(Box::new(BlockColumn {
        layers: layers.map(|layer| Layer::read(reader, layer)).collect::<Result<_>>()?,
        direction: direction(config.get("direction")?)?,
        allowed: Predicate::read(reader, config.get("allowed_placement")?)?,
        keeps_tip: config.get("prioritize_tip")?.flag()?,
    }))
}

impl Layer {
    fn read(reader: &mut Reader<'_>, layer: At<'_>) -> Result<Self> {
        let at = layer.get("height")?;
        let height = Ints::read_in(at, 0..=i32::MAX)?;
        if height.most() > MAX_HEIGHT {
            return Err(over_limit(at, MAX_HEIGHT, "blocks"));
        }
        Ok(Self { height, provider: Provider::read(reader, layer.get("provider")?)? })
    }
}

impl Feature for BlockColumn {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut heights = [0; MAX_LAYERS];
        for (height, layer) in heights.iter_mut().zip(&self.layers) {
            *height = layer.height.draw(random);
        }
        let heights = &heights[..self.layers.len()];
        let total: i32 = heights.iter().sum();
        // As in the game, a block needs room in the one after it, and the origin is never tested.
        let is_blocked =
            |nth: &i32| !self.allowed.test(level, origin.towards(self.direction, nth + 1));
        let room = (0..total).find(is_blocked).unwrap_or(total);

        let cut = if self.keeps_tip { total - room } else { 0 };
        let layers = self.layers.iter().zip(heights);
        let whole = layers.flat_map(|(layer, height)| std::iter::repeat_n(layer, *height as usize));
        for (nth, layer) in (0..room).zip(whole.skip(cut as usize)) {
            let at = origin.towards(self.direction, nth);
            let state = layer.provider.state(level, random, at);
            level.set(at, state);
        }
        total > 0
    }

    fn footprint(&self) -> Footprint {
        let length: i32 = self.layers.iter().map(|layer| layer.height.most()).sum();
        let across = if self.direction.axis() == Axis::Y { 0 } else { length };
        let sights = self.layers.iter().map(|layer| layer.provider.reach());
        Footprint::new(across, across + sights.fold(self.allowed.reach(), i32::max), 2)
            .times(length)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_column_that_is_cut_short_keeps_its_tip() {
        let bed = Bed::new(&[("stone", 64), ("air", 4), ("stone", 1)]);
        for run in bed.runs("sample:block_column", ORIGIN) {
            let names: Vec<_> = run.writes.values().map(|state| state.name()).collect();
            assert_eq!(names, ["basalt", "basalt", "shroomlight"]);
        }
    }
}
