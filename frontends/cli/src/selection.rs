//! Which chunks of an area a run generates.

use std::collections::HashMap;
use std::str::FromStr;

use chunkboard::{Area, ChunkPos};

/// One of several runs that share an area by region file.
#[derive(Clone, Copy)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard =
            pair.map(|(index, count)| Self { index, count }).filter(|it| it.index < it.count);
        shard.ok_or("expected I/N with I from 0 to N-1, such as 0/4")
    }
}

impl Shard {
    /// Whether a chunk is in its band of an area's regions, which are counted row by row. With features a
    /// chunk needs much of what lies around it, so each shard's regions are kept together.
    pub fn has_in_band(self, area: Area, pos: ChunkPos) -> bool {
        let (number, last) = (region_number(area, pos), region_number(area, area.max()));
        number * i64::from(self.count) / (last + 1) == i64::from(self.index)
    }
}

/// Among an area's, row by row.
fn region_number(area: Area, pos: ChunkPos) -> i64 {
    let (min, max) = (area.min(), area.max());
    let regions = |from: i32, to: i32| i64::from((to >> 5) - (from >> 5));
    regions(min.z, pos.z) * (regions(min.x, max.x) + 1) + regions(min.x, pos.x)
}

/// With at least so many rings around it, and in the same shape.
pub fn grown(area: Area, rings: u32) -> Area {
    let (min, max, by) = (area.min(), area.max(), rings as i32);
    if area.contains(min) {
        return Area::between(min.offset((-by, -by)), max.offset((by, by)));
    }
    let radius = (max.x - min.x) / 2;
    Area::circle(min.offset((radius, radius)), radius as u32 + rings * 3 / 2)
}

/// An area, less other shards' regions and what is already saved.
pub struct Selection {
    pub area: Area,
    shard: Option<Shard>,
    /// By region, a word per row.
    saved: HashMap<[i32; 2], [u32; 32]>,
}

impl Selection {
    pub fn new(area: Area, shard: Option<Shard>) -> Self {
        Self { area, shard: shard.filter(|it| it.count > 1), saved: HashMap::new() }
    }

    /// Whether the chunk is this run's, saved or not. The area's regions are dealt out row by row.
    pub fn includes(&self, pos: ChunkPos) -> bool {
        let number = region_number(self.area, pos);
        self.area.contains(pos)
            && self.shard.is_none_or(|it| number % i64::from(it.count) == i64::from(it.index))
    }

    pub fn mark_saved(&mut self, pos: ChunkPos) {
        self.saved.entry([pos.x >> 5, pos.z >> 5]).or_default()[pos.z as usize & 31] |=
            1 << (pos.x & 31);
    }

    /// The stretches of row `z` that are yet to be generated.
    fn runs(&self, z: i32) -> Vec<(i32, i32)> {
        let (mut runs, (west, east)) = (Vec::<(i32, i32)>::new(), self.area.row(z).into_inner());
        for region in (west >> 5..=east >> 5).filter(|_| west <= east) {
            let xs = west.max(32 * region)..=east.min(32 * region + 31);
            if self.includes(ChunkPos::new(*xs.start(), z)) {
                let saved =
                    self.saved.get(&[region, z >> 5]).map_or(0, |rows| rows[z as usize & 31]);
                let mut add = |from, to| match runs.last_mut() {
                    Some(run) if run.1 + 1 == from => run.1 = to,
                    _ => runs.push((from, to)),
                };
                match saved {
                    0 => add(*xs.start(), *xs.end()),
                    _ => xs.filter(|x| saved >> (x & 31) & 1 == 0).for_each(|x| add(x, x)),
                }
            }
        }
        runs
    }

    /// How many chunks are yet to be generated.
    pub fn count(&self) -> u64 {
        self.pieces().map(|piece| piece.count()).sum()
    }

    /// About how many are this run's, at once however many that is.
    pub fn share(&self) -> u64 {
        self.area.count() / self.shard.map_or(1, |it| it.count.into())
    }

    /// Those chunks, as few large areas.
    pub fn pieces(&self) -> Box<dyn Iterator<Item = Area> + '_> {
        if self.shard.is_none() && self.saved.is_empty() {
            return Box::new([self.area].into_iter());
        }
        // Each stretch of the last row, and the row in which it began.
        let mut open = HashMap::new();
        let rows =
            (self.area.min().z..=self.area.max().z + 1).take_while(|_| !crate::interrupted());
        Box::new(rows.flat_map(move |z| {
            let going_on =
                self.runs(z).into_iter().map(|run| (run, open.remove(&run).unwrap_or(z))).collect();
            let mut ended: Vec<((i32, i32), i32)> =
                std::mem::replace(&mut open, going_on).into_iter().collect();
            ended.sort_unstable();
            ended
                .into_iter()
                .map(move |((west, east), north)| Area::between((west, north), (east, z - 1)))
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_and_saved_chunks_split_an_area_exactly() {
        let (area, mut rng) = (Area::circle((-20, 7), 50), fastrand::Rng::with_seed(1));
        let mut all = Vec::new();
        for index in 0..3 {
            let mut selection = Selection::new(area, Some(Shard { index, count: 3 }));
            let saved: Vec<_> =
                area.positions().filter(|&it| selection.includes(it) && rng.u8(..) < 9).collect();
            saved.iter().for_each(|&pos| selection.mark_saved(pos));
            all.extend(selection.pieces().flat_map(Area::positions).chain(saved));
        }
        all.sort_by_key(|pos| (pos.z, pos.x));
        assert_eq!(all, area.positions().collect::<Vec<_>>());
    }
}
