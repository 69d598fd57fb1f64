//! The header is what the source says.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap());
    let bindings = builder.with_src(folder.join("src/lib.rs")).generate().unwrap();
    let changed = bindings.write_to_file(folder.join("include/chunkboard.h"));
    assert!(!changed, "include/chunkboard.h was out of date and has been rewritten: commit it");
}
