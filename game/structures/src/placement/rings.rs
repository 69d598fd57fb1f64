//! `concentric_rings`: a fixed number of chunks on rings around the origin, as strongholds have.
//!
//! Each is then moved to a preferred biome nearby. That search samples 3,249 biomes, and has a
//! generator of its own, so it is run only for the places that are asked about.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use chunkboard_density::ground::Probe;
use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_pack::{At, Result};

use super::chunks::Chunks;
use crate::random::Seed;
use crate::reader::Reader;
use crate::world::Biomes;

/// How far the search goes, in blocks.
const SEARCH: i32 = 112;
/// How many seeds' rings are kept.
const SEEDS: usize = 16;

struct Place {
    on_ring: [i32; 2],
    search_seed: i64,
    moved: OnceLock<[i32; 2]>,
}

pub(super) struct Rings {
    distance: i32,
    /// How many the first ring has.
    spread: i32,
    count: i32,
    preferred: Biomes,
    is_flat: bool,
    has_fixed_biome: bool,
    /// By seed, the latest last.
    kept: Mutex<Vec<(i64, Arc<[Place]>)>>,
}

impl Rings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            distance: at.get("distance")?.int_in(0..=1023)?,
            spread: at.get("spread")?.int_in(0..=1023)?,
            count: at.get("count")?.int_in(1..=4095)?,
            preferred: reader.biomes(at.get("preferred_biomes")?)?,
            is_flat: reader.world.is_flat,
            has_fixed_biome: reader.world.has_fixed_biome,
            kept: Mutex::default(),
        })
    }

    pub fn count(&self) -> u64 {
        self.count as u64
    }

    /// All that lie within the rectangle and some beside it, each once.
    pub fn near(&self, seed: Seed, probe: &mut Probe, within: Chunks) -> Vec<[i32; 2]> {
        let (places, around) = (self.places(seed.world), within.grown(SEARCH / 16));
        let mut near = Vec::new();
        for place in places.iter().filter(|it| around.contains(it.on_ring)) {
            let moved = place.moved.get().copied().unwrap_or_else(|| self.search(probe, place));
            near.push(*place.moved.get_or_init(|| moved));
        }
        near.sort_unstable();
        near.dedup();
        near
    }

    fn places(&self, seed: i64) -> Arc<[Place]> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, places)) = kept().iter().rfind(|(of, _)| *of == seed) {
            return places.clone();
        }
        let places: Arc<[Place]> = self.draw(if self.is_flat { 0 } else { seed }).into();
        let mut kept = kept();
        if kept.len() == SEEDS {
            kept.remove(0);
        }
        kept.push((seed, places.clone()));
        places
    }

    fn draw(&self, seed: i64) -> Vec<Place> {
        let (mut random, mut places) = (Legacy::new(seed), Vec::new());
        let mut angle = random.double() * PI * 2.0;
        let (mut ring, mut capacity, mut in_ring) = (0, self.spread, 0);
        for nth in 0..self.count {
            let wobble = (random.double() - 0.5) * (f64::from(self.distance) * 2.5);
            let radius = f64::from(4 * self.distance + 6 * self.distance * ring) + wobble;
            let along = |part: f64| (part * radius + 0.5).floor() as i32;
            let on_ring = [along(libm::cos(angle)), along(libm::sin(angle))];
            places.push(Place { on_ring, search_seed: random.long(), moved: OnceLock::new() });
            angle += 2.0 * PI / f64::from(capacity);
            in_ring += 1;
            if in_ring == capacity {
                (ring, in_ring) = (ring + 1, 0);
                capacity = (capacity + 2 * capacity / (ring + 1)).min(self.count - nth);
                angle += random.double() * PI * 2.0;
            }
        }
        places
    }

    /// One of the preferred quarts around it, each as likely as any other.
    fn search(&self, probe: &mut Probe, place: &Place) -> [i32; 2] {
        let mut random = Legacy::new(place.search_seed);
        let [x, z] = place.on_ring.map(|it| 16 * it + 8);
        if self.has_fixed_biome {
            return match self.preferred.has(0) {
                true => [x, z].map(|it| (it - SEARCH + random.below(2 * SEARCH + 1)) >> 4),
                false => place.on_ring,
            };
        }
        let offsets = || (-SEARCH..=SEARCH).step_by(4);
        let columns: Vec<_> =
            offsets().flat_map(|dz| offsets().map(move |dx| [x + dx, z + dz])).collect();
        let (mut chosen, mut matches) = (place.on_ring, 0);
        for (column, biome) in columns.iter().zip(probe.biomes_in_turn(&columns, 0)) {
            if self.preferred.has(biome) {
                matches += 1;
                if matches == 1 || random.below(matches) == 0 {
                    chosen = column.map(|it| it >> 4);
                }
            }
        }
        chosen
    }
}
