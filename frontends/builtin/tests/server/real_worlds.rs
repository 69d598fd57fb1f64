//! Worlds that the game has made. `scripts/check-game` sets the variables.

use std::path::PathBuf;

use chunkboard_builtin::{Choices, Server};

use crate::folder::Folder;

#[test]
#[ignore = "needs GAME_PACK, GAME_HASHES and GAME_WORLDS; see scripts/check-game"]
fn a_new_world_gets_the_spawn_that_the_game_chose_for_its_seed() {
    let path = |name| PathBuf::from(std::env::var_os(name).expect(name));
    let mut choices = Choices::default();
    choices.packs = vec![path("GAME_PACK")];
    choices.biome_parameters =
        Some(path("GAME_HASHES").join("multi_noise_biome_source_parameters.json"));
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for world in path("GAME_WORLDS").read_dir().unwrap() {
        let real = Server::find(&world.unwrap().path(), &choices, None).unwrap();
        let new = Server::find(Folder::empty().path(), &choices, Some(real.seed())).unwrap();
        println!("{real}\n{:#?}", real.warnings());
        new.recipe("overworld").unwrap();
        theirs.push(real.spawn());
        ours.push(new.spawn());
    }
    assert!(!theirs.is_empty());
    assert_eq!(ours, theirs);
}
