//! Templates that an older game saved.

use chunkboard_voxel::nbt::{self, Tag, Writer};

use crate::What;
use crate::testing::*;

const JSON_NAME: &str = r#""Rex""#;

/// A chest and a pig, each with a name.
fn template(version: i32) -> Vec<u8> {
    let mut out = Writer::default();
    out.compound("").int("DataVersion", version);
    out.list("size", Tag::Int, 3).raw([1; 3].map(i32::to_be_bytes).as_flattened());
    out.list("palette", Tag::Compound, 1).string("Name", "minecraft:chest").end();
    out.list("blocks", Tag::Compound, 1).int("state", 0).list("pos", Tag::Int, 3).raw(&[0; 12]);
    out.compound("nbt").string("CustomName", JSON_NAME).end().end();
    out.list("entities", Tag::Compound, 1).list("blockPos", Tag::Int, 3).raw(&[0; 12]);
    out.list("pos", Tag::Double, 3).raw(&[0; 24]);
    out.compound("nbt").string("id", "minecraft:pig").string("CustomName", JSON_NAME).end().end();
    out.end();
    out.0
}

fn names(version: i32) -> Vec<String> {
    let choice = json!({"weight": 1, "data": {"id": "test:it"}});
    let feature = json!({"type": "template", "config": {"templates": [choice]}});
    let bed = Bed::default().file("test/structure/it.nbt", template(version));
    let mut names = Vec::new();
    for event in bed.runs(feature, ORIGIN).remove(0).events {
        if let What::BlockEntity(_, data) | What::Entity(data) = event.what {
            let name = nbt::Value::compound(&data).unwrap().get("CustomName").unwrap();
            names.push(name.text().unwrap().into_owned());
        }
    }
    names
}

#[test]
fn names_that_were_json_become_text_and_those_of_this_version_stay() {
    assert_eq!(names(3955), ["Rex"; 2]);
    assert_eq!(names(4903), [JSON_NAME; 2]);
}
