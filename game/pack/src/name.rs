//! Names such as `minecraft:plains`.

/// In bytes. Names are copied and compared often, and no file system takes one so long.
pub(crate) const MAX_NAME: usize = 512;
/// A hint is looked for among so many names.
const MAX_CANDIDATES: usize = 5000;

/// A name with its namespace.
pub fn full_name(name: &str) -> String {
    match name.split_once(':') {
        None => format!("minecraft:{name}"),
        Some(("", path)) => format!("minecraft:{path}"),
        Some(_) => name.into(),
    }
}

/// The part after the namespace, if that is the game's.
pub(crate) fn in_the_game(name: &str) -> Option<&str> {
    match name.split_once(':') {
        None => Some(name),
        Some(("" | "minecraft", path)) => Some(path),
        Some(_) => None,
    }
}

/// Whether the game takes a file of this path within `data`. It passes over the others.
pub(crate) fn is_legal(path: &str) -> bool {
    path.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'/'))
}

/// `; did you mean "…"?` if `name` looks like a slip for one of `known`, and otherwise nothing.
pub(crate) fn hint(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let path = name.rsplit(':').next().unwrap_or(name);
    let slips = (path.len() / 3).clamp(1, 3);
    let name = name.to_lowercase();
    let nearest = known
        .into_iter()
        .filter(|it| name.len() < 128 && it.as_ref().len().abs_diff(name.len()) <= slips)
        .take(MAX_CANDIDATES)
        .map(|it| (strsim::osa_distance(&name, it.as_ref()), it))
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance);
    nearest.map_or_else(String::new, |(_, it)| format!("; did you mean {:?}?", it.as_ref()))
}
