//! Settings files, as people save and mistype them.

use chunkboard_worldgen::settings::DEFAULT_PRESET;
use chunkboard_worldgen::{Generator, Settings, Template};

fn from_bytes(bytes: &[u8]) -> Result<Settings, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.toml");
    std::fs::write(&path, bytes).unwrap();
    Settings::from_file(&path)
        .map_err(|error| error.to_string().rsplit_once("world.toml").unwrap().1.into())
}

#[test]
fn encodings_line_ends_letter_case_and_prefixes_change_nothing() {
    let windows = format!("\u{feff}{}", DEFAULT_PRESET.replace('\n', "\r\n"));
    let wide = |text: &str, order: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    let shouted = DEFAULT_PRESET.to_uppercase().replace("TRUE", "true");
    let prefixed = DEFAULT_PRESET
        .replace("block = \"", "block = \"minecraft:")
        .replace("name = \"", "name = \"Minecraft:");
    for bytes in [
        wide(&windows, u16::to_le_bytes),
        wide(&windows, u16::to_be_bytes),
        wide(DEFAULT_PRESET, u16::to_le_bytes),
        windows.into(),
        shouted.into(),
        prefixed.into(),
    ] {
        assert_eq!(from_bytes(&bytes), Ok(Settings::default_preset()));
    }
    assert_eq!(
        ["SEED = \"Glacier\"", "seed = -7", "seed = \"-7\""]
            .map(|it| Settings::from_toml(it).unwrap().seed),
        [1772835215, -7, -7].map(Some)
    );
    assert_eq!(Settings::from_toml(""), Ok(Settings::default()));
}

#[test]
fn the_presets_commented_examples_work() {
    let (_, example) = DEFAULT_PRESET.split_once("one placed by hand:\n").unwrap();
    let settings = Settings::from_toml(&example.replace("# ", "").replace('#', "")).unwrap();
    assert_eq!(Generator::new(settings).unwrap().structures_at(0, (6, -2)).len(), 1);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let ore = "[[ores]]\nid = \"a\"\nblock = \"stone\"\n";
    let fill = |to| {
        format!(
            "[templates]\nbig = [\n{{ fill = {{ from = [0, 0, 0], to = {to}, block = \"stone\" }} }}]"
        )
    };
    for (text, expected) in [
        ("\n[noise]\nsea_levle = 3", r#":3: unknown key "sea_levle"; did you mean "sea_level"?"#),
        ("[cavez]", r#":1: unknown key "cavez"; did you mean "caves"?"#),
        ("[noise]\n\nstone = \"stoen\"", r#":3: unknown block "stoen"; did you mean "stone"?"#),
        (
            "biome = \"dessert\"",
            r#":1: biome names an unknown biome "dessert"; did you mean "desert"?"#,
        ),
        ("trees.species = [\"oka\"]", r#":1: unknown name "oka"; did you mean "oak"?"#),
        ("[noise]\namplitude = nan", ":2: noise.amplitude must be from 0 to 4096, not NaN"),
        (
            &format!("{ore}min_y = 9\nmax_y = 3"),
            ":4: min_y in row 1 of ores is 9, above max_y, which is 3",
        ),
        (
            "[[biomes]]\nname = \"plains\"\nhumidity = [0.5, 0]",
            ":3: humidity in row 1 of biomes is reversed",
        ),
        (
            &format!("{ore}{}", ore.replace("\"a\"", "\"A\"")),
            r#":5: id in row 2 of ores is a duplicate: "a" is taken"#,
        ),
        (
            "[[structures]]\nid = \"a\"\ntemplate = \"well\"\nspacing = 64\nseparation = 64",
            ":5: separation in row 1 of structures is 64; it must be from 0 to below spacing",
        ),
        (
            "[[placements]]\ntemplate = \"cabbin\"",
            r#"unknown template "cabbin"; did you mean "cabin"?"#,
        ),
        (
            &fill("[1000, 1000, 1000]"),
            r#":3: template "big" is over the limit of 2,097,152 blocks"#,
        ),
        (&fill("[2147483647, 0, 0]"), "over the limit of 1,024 blocks from its origin"),
        ("templates.a = [{ add = { template = \"a\" } }]", "in a circle"),
        ("templates.a = [{ file = \"none.nbt\" }]", "none.nbt: cannot be read"),
        ("templates.a = [{ cabin = { width = 60000, depth = 5 } }]", "over the limit"),
        ("height = 100", ":1: height must be a positive multiple of 16"),
        ("[flat]\n[noise]", "flat and noise cannot both be given"),
        ("min_y = 0\nMin_Y = 0", "given twice"),
        ("seed = = 3", ":1: "),
        (&"#".repeat((1 << 20) + 1), ": is over the limit of 1 MiB"),
    ] {
        let error = from_bytes(text.as_bytes()).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let mut settings = Settings::default();
    settings.templates.insert("far".into(), Template::new().set([0, 0, -1025], Default::default()));
    assert!(
        Generator::new(settings).unwrap_err().to_string().starts_with("templates.far reaches over")
    );
}
