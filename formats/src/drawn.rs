//! The part of a block entity's data that a client needs to draw it. The rest, such as what a chest
//! holds, is not for players to see.

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::{BlockEntity, Column, Release};

/// By type, the paths to what is kept. A path leads through lists too.
const DRAWN: [(&str, &str); 12] = [
    ("sign hanging_sign", "front_text back_text is_waxed"),
    ("skull", "profile"),
    ("banner", "patterns"),
    ("mob_spawner", "SpawnData.entity.id"),
    ("trial_spawner", "spawn_data.entity.id"),
    ("campfire", "Items.Slot Items.id Items.count"),
    ("shelf", "Items.Slot Items.id Items.count align_items_to_bottom"),
    ("decorated_pot", "sherds"),
    ("conduit", "Target"),
    ("end_gateway", "Age"),
    ("vault", "shared_data.display_item.id shared_data.display_item.count"),
    ("piston", "blockState facing progress extending source"),
];

/// The payload of a compound, for a client of this release.
pub(crate) fn data(entity: BlockEntity<'_>, column: &Column, client: Release) -> Vec<u8> {
    let id = entity.id.trim_start_matches("minecraft:");
    let kept = DRAWN.iter().find(|it| it.0.split(' ').any(|kind| kind == id));
    let Some((kept, data)) = kept.zip(Value::compound(entity.data).ok()) else {
        return BlockEntity::NO_DATA.into();
    };
    let from = column.data_version().unwrap_or(Release::default().data_version());
    let converted = entity.converted(from, client.data_version()).data;
    let mut out = Writer::default();
    keep(
        &mut out,
        Value::compound(&converted).unwrap_or(data),
        &kept.1.split(' ').collect::<Vec<_>>(),
    );
    out.0
}

fn keep(out: &mut Writer, compound: Value<'_>, paths: &[&str]) {
    for (key, value) in compound.entries() {
        let name = str::from_utf8(key).unwrap_or_default();
        let below: Vec<_> =
            paths.iter().filter_map(|it| it.strip_prefix(name)?.strip_prefix('.')).collect();
        let items = || value.items().filter(|it| it.tag() == Tag::Compound);
        match value.tag() {
            _ if paths.contains(&name) => _ = out.copy(key, value),
            Tag::Compound if !below.is_empty() => keep(out.compound(name), value, &below),
            Tag::List if !below.is_empty() => {
                out.list(name, Tag::Compound, items().count());
                items().for_each(|item| keep(out, item, &below));
            }
            _ => {}
        }
    }
    out.end();
}
