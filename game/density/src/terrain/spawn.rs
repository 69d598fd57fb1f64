//! Where the game starts to look for a spawn: the place near the origin whose climate suits best.

use std::f64::consts::TAU;

use super::nearest::DEPTH;
use super::site::Site;
use crate::compile::CLIMATE;
use crate::compile::machine::Machine;
use crate::noise::LANES;

/// The step between rings and the widest ring: around the origin, and then around the best of those.
const SEARCHES: [[i32; 2]; 2] = [[512, 2048], [32, 512]];
/// A ten-thousandth of climate weighs as much as so many blocks from the origin.
const CLIMATE_WEIGHT: i64 = 2048;

/// Its x and z.
pub fn search(site: &Site<'_>, machine: &mut Machine) -> [i32; 2] {
    if site.model.spawn_targets.is_empty() {
        return [0, 0];
    }
    SEARCHES.into_iter().fold([0, 0], |middle, [step, widest]| {
        let mut places = vec![middle];
        for radius in (step..=widest).step_by(step as usize) {
            places.extend(ring(middle, radius as f32, step as f32));
        }
        let costs: Vec<_> = places.chunks(LANES).flat_map(|it| costs(site, machine, it)).collect();
        // Of equals, the first.
        places.into_iter().zip(costs).min_by_key(|(_, cost)| *cost).map_or(middle, |(at, _)| at)
    })
}

fn ring([x, z]: [i32; 2], radius: f32, step: f32) -> impl Iterator<Item = [i32; 2]> {
    let angles = std::iter::successors(Some(0f32), move |angle| Some(angle + step / radius));
    let along = move |part: f64| (part * f64::from(radius)) as i32;
    let within_a_turn = angles.map(f64::from).take_while(|angle| *angle <= TAU);
    within_a_turn.map(move |angle| [x + along(libm::sin(angle)), z + along(libm::cos(angle))])
}

fn costs(site: &Site<'_>, machine: &mut Machine, places: &[[i32; 2]]) -> Vec<i64> {
    let quarts: Vec<_> = places.iter().map(|at| at.map(|it| it & !3)).collect();
    let measures = site.in_columns(machine, (&site.programs.climate, CLIMATE), &quarts, &[0]);
    let cost = |(nth, &[x, z]): (usize, &[i32; 2])| {
        let mut climate = [0; 7];
        for (value, all) in climate.iter_mut().zip(&measures) {
            *value = (all[nth] as f32 * 10_000.0) as i32;
        }
        climate[DEPTH] = 0;
        let distances = site.model.spawn_targets.iter().map(|target| {
            let gaps = climate.iter().zip(target).map(|(&value, &[least, most])| {
                (i64::from(value) - i64::from(value.clamp(least, most))).pow(2)
            });
            gaps.fold(0, i64::saturating_add)
        });
        let distance = distances.min().unwrap_or(0).saturating_mul(CLIMATE_WEIGHT.pow(2));
        distance.saturating_add(i64::from(x).pow(2) + i64::from(z).pow(2))
    };
    places.iter().enumerate().map(cost).collect()
}
