//! The ground around structures.

use chunkboard::{Area, Evaluator, Pipeline};
use chunkboard_density::{Generator, Optimisation};
use chunkboard_structures::Structures;
use chunkboard_voxel::Column;
use serde_json::json;

use crate::common::*;

fn noise(structures: &Structures, area: Area) -> Vec<Vec<u64>> {
    let (pipeline, stages) = pipeline(structures);
    let mut evaluator = Evaluator::new(&pipeline, 7);
    area.positions()
        .map(|pos| evaluator.get(stages.terrain.noise, pos).map(Column::as_words).unwrap().to_vec())
        .collect()
}

fn unbent(terrain: &Generator, area: Area) -> Vec<Vec<u64>> {
    let mut pipeline = Pipeline::builder("terrain");
    let noise = terrain.add_stages(&mut pipeline).noise;
    let mut evaluator = Evaluator::new(&pipeline.build().unwrap(), 7);
    area.positions()
        .map(|pos| evaluator.get(noise, pos).map(Column::as_words).unwrap().to_vec())
        .collect()
}

#[test]
fn skipping_cells_changes_no_bent_block() {
    for (adaptation, above) in
        [("beard_thin", 6), ("beard_box", -20), ("bury", 2), ("encapsulate", 30)]
    {
        let keys = json!({"terrain_adaptation": adaptation, "start_height": {"absolute": above}});
        let structures = layered(vec![changed(HAMLET, keys)]).unwrap();
        let home = sites(&structures, 7, 30)[0].chunk();
        let area = Area::between(home.offset((-1, 0)), home);
        let interpreted = structures.terrain().without(Optimisation::Compiling).unwrap();
        let plain = Structures::new(structures.packs(), &interpreted).unwrap();
        let bent = noise(&structures, area);
        assert!(bent == noise(&plain, area), "{adaptation}");
        assert!(bent != unbent(structures.terrain(), area), "{adaptation} bends nothing");
    }
}

#[test]
fn only_ground_within_12_blocks_of_a_piece_changes() {
    let structures = example();
    let area = Area::square(sites(&structures, 7, 30)[0].chunk(), 4);
    let (bent, plain) = (noise(&structures, area), unbent(structures.terrain(), area));
    let (mut planner, mut changed) = (structures.planner(7), 0);
    for (pos, (bent, plain)) in
        area.positions().zip(bent.iter().zip(&plain)).filter(|(_, (a, b))| a != b)
    {
        let starts = planner.reaching(pos).unwrap();
        let [bent, plain] = [bent, plain].map(|it| Column::from_words(it));
        for at in (0..256 * 256)
            .map(|it| [16 * pos.x + it % 16, it / 256 - 64, 16 * pos.z + it / 16 % 16])
        {
            if bent.block(at) != plain.block(at) {
                let near = chunkboard_structures::Bounds {
                    min: at.map(|it| it - 13),
                    max: at.map(|it| it + 13),
                };
                assert!(
                    starts.iter().flat_map(|it| it.pieces()).any(|it| it.bounds().meets(near)),
                    "{at:?}"
                );
                changed += 1;
            }
        }
    }
    assert!(changed > 20, "{changed}");
}

#[test]
fn a_structure_that_does_not_adapt_leaves_the_ground_alone() {
    let structures = layered(vec![changed(HAMLET, json!({"terrain_adaptation": "none"}))]).unwrap();
    let area = Area::square(sites(&structures, 7, 30)[0].chunk(), 1);
    assert!(noise(&structures, area) == unbent(structures.terrain(), area));
}
