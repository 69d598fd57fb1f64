//! `--features`, `locate`, and the marks of `preview`.

use serde_json::Value;

use crate::common::*;

const WORLD: &str = "--pack isles --seed 7";

fn located(shell: &Shell, args: &str) -> Vec<Value> {
    shell.run(&format!("locate {WORLD} {args}"))["structures"].as_array().unwrap().clone()
}

/// The flags of a small area around a hamlet.
fn at_a_hamlet(shell: &Shell) -> String {
    let chunk = &located(shell, "--radius 30")[0]["chunk"];
    format!("{WORLD} --radius 2 --center {},{}", chunk[0], chunk[1])
}

#[test]
fn locate_lists_each_start_of_an_area_once_however_that_is_divided() {
    let shell = with_pack();
    let whole = located(&shell, "--area -70,-40,70,40");
    let halves = ["--area -70,-40,70,2", "--area -70,3,70,40 --structure hamlet"];
    assert_eq!(halves.map(|it| located(&shell, it)).concat(), whole);
    assert!(
        whole.len() > 10
            && located(&shell, "--radius 40 --shape circle").len()
                < located(&shell, "--radius 40").len()
    );
    for found in whole {
        let number = |key: &str, at: usize| found[key][at].as_i64().unwrap();
        assert_eq!(found["id"], "isles:hamlet");
        assert!((0..3).all(|it| {
            (number("box", it)..=number("box", it + 3)).contains(&number("position", it))
        }));
        assert!((number("position", 0) - 16 * number("chunk", 0)).abs() < 9);
    }
}

#[test]
fn what_cannot_be_searched_is_refused_with_the_cause() {
    let shell = with_pack();
    shell.fails("locate", 2, "--pack");
    shell.fails("generate --features", 2, "--features is for data packs");
    shell.fails("generate --pack isles --no-structures", 2, "--features");
    shell.fails("locate --pack isles --structure castle", 2, "it has isles:hamlet");
    shell.fails("locate --pack isles --radius 2049", 2, "4,097 chunks");
    let terrain = shell.run("generate --pack isles --radius 0")["digest"].clone();
    std::fs::write(shell.path("isles/data/isles/structure/hamlet/lamp.nbt"), "lamp").unwrap();
    shell.fails("locate --pack isles", 2, "lamp.nbt: the template is not a structure file");
    assert_eq!(shell.run("generate --pack isles --radius 0")["digest"], terrain);
}

#[test]
fn only_features_with_structures_bend_the_ground() {
    let shell = with_pack();
    let area = at_a_hamlet(&shell);
    let digest = |flags: &str| shell.run(&format!("generate {area} {flags}"))["digest"].clone();
    let (plain, bent) = (digest(""), digest("--features --workers 1 --transport threads"));
    assert_ne!(bent, plain);
    assert_eq!(digest("--features --workers 3 --simd off"), bent);
    assert_eq!(digest("--features --no-structures"), plain);
}

#[test]
fn a_saved_world_keeps_its_choice_of_features() {
    let shell = with_pack();
    let area = at_a_hamlet(&shell);
    let bent = shell.run(&format!("generate {area} --features"))["digest"].clone();
    shell.run(&format!("generate {} --features --out w", area.replace("--radius 2", "--radius 0")));
    assert_eq!(shell.run(&format!("generate {area} --out w"))["digest"], bent);
    shell.fails(
        &format!("generate {area} --features --no-structures --out w"),
        2,
        "made with features and structures",
    );
    shell.run(&format!("generate {area} --out plain"));
    shell.fails(&format!("generate {area} --features --out plain"), 2, "made without features");

    shell.run(&format!("generate {area} --features --no-structures --out bare"));
    let end = "generate --pack isles --dimension the_end --radius 0";
    shell.fails(&format!("{end} --features --no-structures --out w"), 2, "and structures, not");
    for (world, has_structures) in [("w", 1), ("plain", 1), ("bare", 0)] {
        let file = std::fs::File::open(
            shell.path(&format!("{world}/data/minecraft/world_gen_settings.dat")),
        );
        let settings: Value =
            fastnbt::from_reader(flate2::read::GzDecoder::new(file.unwrap())).unwrap();
        assert_eq!(settings["data"]["generate_structures"], has_structures, "{world}");
    }
}

#[test]
fn a_preview_with_features_marks_each_structure_where_locate_finds_it() {
    let shell = with_pack();
    let report = shell.run(&format!("preview {WORLD} --radius 24 --features"));
    let file = std::io::BufReader::new(std::fs::File::open(shell.path("preview.png")).unwrap());
    let mut png = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    let width = i64::from(png.next_frame(&mut pixels).unwrap().width);
    let (found, legend) = (located(&shell, "--radius 24"), &report["marks"]["isles:hamlet"]);
    assert!(!found.is_empty() && legend["count"] == found.len());
    for it in found {
        let pixel = |axis: usize| {
            let from_corner = it["position"][2 * axis].as_i64().unwrap()
                - report["corner"][axis].as_i64().unwrap();
            from_corner.max(0) / report["blocks_per_pixel"].as_i64().unwrap()
        };
        let [r, g, b] =
            [0, 1, 2].map(|channel| pixels[4 * (pixel(1) * width + pixel(0)) as usize + channel]);
        assert_eq!(legend["colour"], format!("#{r:02x}{g:02x}{b:02x}"));
    }
}
