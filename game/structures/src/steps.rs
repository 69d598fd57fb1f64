//! When a chunk places each structure, and which number seeds its draws.

use std::sync::Arc;

use chunkboard_pack::{Library, Result};
use chunkboard_stepper::Step;
use rustc_hash::FxHashMap;

use crate::name::sort_as_the_game_does;
use crate::structure::{self, Structure, read_step};

const STEPS: usize = Step::ALL.len();

#[derive(Default)]
pub(crate) struct Steps {
    /// By a structure's number, its place among all that the packs have in its step.
    indices: Vec<usize>,
    has_pieces: [bool; STEPS],
}

impl Steps {
    /// The structures of other dimensions count too, so each file is read, and is among those that a
    /// worker gets. `structures` are the dimension's, by number.
    pub fn read(library: &mut Library<'_>, structures: &[Arc<Structure>]) -> Self {
        let mut steps = Self { indices: vec![0; structures.len()], ..Self::default() };
        let placed = structures.iter().filter(|structure| structure.has_pieces());
        let placed: FxHashMap<_, _> =
            placed.map(|structure| (&*structure.name, structure)).collect();
        if placed.is_empty() {
            return steps;
        }
        let mut names: Vec<_> = library.stack().names(structure::FOLDER).collect();
        sort_as_the_game_does(&mut names);
        let mut counts = [0; STEPS];
        for name in names {
            match step_of(library, &name) {
                Ok(Some(step)) => {
                    if let Some(structure) = placed.get(&*name) {
                        steps.indices[structure.number] = counts[step as usize];
                        steps.has_pieces[step as usize] = true;
                    }
                    counts[step as usize] += 1;
                }
                Ok(None) => {}
                Err(error) => library.pass_over(&error),
            }
        }
        steps
    }

    /// Whether the dimension can have anything to place in a step.
    pub fn has_pieces(&self, step: Step) -> bool {
        self.has_pieces[step as usize]
    }

    /// A chunk places the structures of a step in the order of these.
    pub fn index(&self, structure: &Structure) -> usize {
        self.indices[structure.number]
    }
}

fn step_of(library: &mut Library<'_>, name: &str) -> Result<Option<Step>> {
    library.find(structure::FOLDER, name)?.map(|file| read_step(file.root())).transpose()
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_worker_too_counts_the_structures_of_other_dimensions() {
        let whole = Bed::new(json!({"type": "buried_treasure"}), "bricks", "").structures;
        let workers = crate::Structures::new(whole.packs(), whole.terrain()).unwrap();
        for structures in [whole, workers] {
            let catalogue = &structures.shared.catalogue;
            let ours = catalogue.structures.iter().find(|structure| structure.name == "t:it");
            assert_eq!(catalogue.steps.index(ours.unwrap()), 1);
        }
    }
}
