//! The game's jar, and its report of biome parameters.

use std::fs;

use chunkboard_builtin::{Choices, Code, Server};
use serde_json::json;

use crate::folder::{Folder, bundle, floor, game, spec, zipped};

/// Paper's says which version it fetches.
fn launcher() -> Vec<u8> {
    zipped([("version.json".into(), br#"{"id": "26.2"}"#.into())].into())
}

fn nether_list() -> String {
    let parameters = json!({
        "temperature": 0, "humidity": 0, "continentalness": 0, "erosion": 0, "depth": 0,
        "weirdness": 0, "offset": 0,
    });
    json!({ "biomes": [{ "biome": "plains", "parameters": parameters }] }).to_string()
}

#[test]
fn the_game_is_found_behind_a_launcher_and_beside_older_versions() {
    for (place, jar) in [
        ("minecraft.jar", bundle("26.2")),
        ("cache/mojang_26.2.jar", bundle("26.2")),
        (".fabric/server/26.2-server.jar", bundle("26.2")),
        ("versions/26.2/paper-26.2.jar", game("26.2")),
    ] {
        let folder = Folder::empty();
        folder.write("server.jar", launcher());
        folder.assert_refused(&Choices::default(), None, Code::Invalid, "no jar of Minecraft 26.2");
        folder.write("versions/26.1/server-26.1.jar", game("26.1"));
        folder.write(place, jar);
        let server = folder.find();
        assert_eq!(floor(&server, "overworld"), "gravel");
        assert!(server.warnings().is_empty());
    }
}

#[test]
fn another_version_is_refused_unless_the_right_one_is_given() {
    let folder = Folder::empty();
    folder.write("server.jar", bundle("26.3"));
    folder.write("downloads/client.jar", game("26.2"));
    let mut choices = Choices::default();
    folder.assert_refused(&choices, None, Code::Refused, "server.jar is Minecraft 26.3");
    choices.packs = vec![folder.join("server.jar")];
    folder.assert_refused(&choices, None, Code::Refused, "server.jar is Minecraft 26.3");
    choices.packs = vec![folder.join("downloads/client.jar")];
    let server = Server::find(folder.path(), &choices, None).unwrap();
    assert_eq!(floor(&server, "overworld"), "gravel");
}

#[test]
fn the_report_is_found_where_the_printed_command_puts_it() {
    let folder = Folder::of_server("");
    let message = folder.find().recipe("the_nether").unwrap_err().message;
    let start = "java -DbundlerMainClass=net.minecraft.data.Main -jar ";
    let command = message.lines().find_map(|line| line.trim().strip_prefix(start)).unwrap();
    let (jar, output) = command.split_once(" --reports --output ").unwrap();
    let unquoted = |word: &str| std::path::PathBuf::from(word.trim_matches(['\'', '"']));
    assert_eq!(unquoted(jar), folder.join("server.jar"));

    let lists = unquoted(output).join("reports/biome_parameters/minecraft");
    fs::create_dir_all(&lists).unwrap();
    fs::write(lists.join("nether.json"), nether_list()).unwrap();
    assert!(folder.find().recipe("the_nether").is_ok());
    fs::rename(unquoted(output), folder.join("generated")).unwrap();
    assert!(folder.find().recipe("the_nether").is_ok());
}

#[test]
fn a_given_report_is_remembered() {
    let elsewhere = Folder::empty();
    elsewhere.write("lists.json", format!(r#"{{"nether": {}}}"#, nether_list()));
    let folder = Folder::of_server("");
    let mut choices = Choices::default();
    choices.biome_parameters = Some(elsewhere.join("lists.json"));
    let first = Server::find(folder.path(), &choices, None).unwrap();
    assert!(folder.find().recipe("the_nether").is_err());
    first.prepare().unwrap();
    drop(elsewhere);
    assert_eq!(spec(&folder.find(), "the_nether"), spec(&first, "the_nether"));
}
