//! Links the addon as Node expects.

fn main() {
    // On Windows it finds Node's functions when it is loaded.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_none() {
        napi_build::setup();
    }
}
