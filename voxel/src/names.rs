//! Names as people type them.

/// A name that stands for nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NameError(pub(crate) String);

impl NameError {
    /// Says that `name` is not a `what`, and suggests the nearest of `known`.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let shown: String = name.chars().take(80).collect();
        let nearest = known.into_iter().min_by_key(|it| strsim::damerau_levenshtein(&shown, it));
        let hint = nearest.map(|it| format!("; did you mean \"{it}\"?")).unwrap_or_default();
        Self(format!("unknown {what} {shown:?}{hint}"))
    }
}

/// `name` in lower case, without surrounding space or a `minecraft:` prefix.
pub fn plain_name(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_prefix("minecraft:").map_or(name.clone(), String::from)
}

/// The rows of a bundled table.
pub(crate) fn rows(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.starts_with('#'))
}
