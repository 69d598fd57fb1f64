use crate::common::*;

#[test]
fn every_way_of_running_gives_one_digest() {
    let shell = Shell::new();
    let first = shell.run("generate --seed Glacier --radius 4 --center -9,2");
    assert_eq!(
        (&first["chunks"], &first["seed"], &first["tasks"]["terrain"]),
        (&81.into(), &1772835215.into(), &225.into())
    );
    assert!(
        first["seconds"].is_f64()
            && first["cpu_seconds"].is_f64()
            && first["reruns"] == 0
            && first["worker_deaths"] == 0
    );
    assert_eq!(shell.run("init")["file"], "world.toml");
    std::fs::write(
        shell.path("seeded.toml"),
        format!(
            "seed = \"Glacier\"\n{}",
            std::fs::read_to_string(shell.path("world.toml")).unwrap()
        ),
    )
    .unwrap();
    for flags in [
        "--seed 1772835215 --transport threads --workers 3",
        "--seed Glacier --workers 16 --grouping each --memory 32MiB",
        "--seed Glacier --workers 1 --grouping all --simd off --trace t.json",
        "--seed Glacier --config world.toml",
        "--config seeded.toml",
    ] {
        assert_eq!(
            shell.run(&format!("generate --area -5,-2,-13,6 {flags}"))["digest"],
            first["digest"],
            "{flags}"
        );
    }
    assert_ne!(
        shell.run("generate --area -5,-2,-13,6 --config seeded.toml --seed -5")["digest"],
        first["digest"]
    );
    assert!(
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(shell.path("t.json")).unwrap())
            .is_ok()
    );
    assert_eq!(shell.run("generate --radius 3 --shape circle")["chunks"], 29);
}

#[test]
fn the_map_shows_sea_and_land_and_is_the_same_from_a_saved_world() {
    let shell = Shell::new();
    shell.run("generate --seed 42 --area -3,-9,6,2 --map a.png --out w");
    shell.run("map w --map b.png");
    let file = std::fs::read(shell.path("a.png")).unwrap();
    assert!(file == std::fs::read(shell.path("b.png")).unwrap());
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((info.width, info.height), (160, 192));
    let mostly = |channel: usize| {
        pixels.chunks(4).filter(|it| it[..3].iter().max() == Some(&it[channel])).count()
    };
    assert!(mostly(1) > 1000 && mostly(2) > 1000);
}

#[test]
fn bad_input_is_refused_by_name() {
    let shell = Shell::new();
    std::fs::write(shell.path("bad.toml"), "[noise]\nstone = \"stoen\"").unwrap();
    std::fs::write(shell.path("tall.toml"), "height = 512").unwrap();
    for (args, words) in [
        ("generate --workers 0", "1 to 1022 workers"),
        ("generate --radius -1", "--radius"),
        ("generate --center 1875000,0", "out of range"),
        ("generate --radius 4000000000", "out of range"),
        ("generate --area 1,2,3", "4 whole numbers"),
        ("generate --area 0,0,1,1 --radius 2", "cannot be used with"),
        ("generate --memory 1MiB", "it needs at least"),
        ("generate --memory lots", "such as 256MiB"),
        ("generate --shard 4/4", "I from 0 to N-1"),
        ("generate --game-version 1.20", "1.21.1 and 1.21.11"),
        ("generate --map no/such/folder.png", "cannot write no/such/folder.png"),
        (
            "generate --config bad.toml",
            r#"bad.toml:2: unknown block "stoen"; did you mean "stone"?"#,
        ),
        ("generate --config none.toml", "none.toml: cannot be read"),
        ("generate --config tall.toml --out w", "y = -64 to 319"),
        ("generate --radius 1000000 --out w", "a radius counts chunks"),
        ("init bad.toml", "cannot create bad.toml"),
        ("digest nowhere", "no such folder"),
    ] {
        shell.fails(args, 2, words);
    }
    assert!(!shell.path("w").exists());
}
