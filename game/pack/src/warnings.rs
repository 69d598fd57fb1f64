//! What a user should know of packs that load.

/// A pack cannot flood a log, nor spend time on more places than these.
pub(crate) const MAX_WARNINGS: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct Warnings {
    all: Vec<String>,
    offered: usize,
}

impl Warnings {
    /// The same words are kept once.
    pub fn add(&mut self, words: impl FnOnce() -> String) {
        self.offered += 1;
        if self.offered <= MAX_WARNINGS {
            let words = words();
            if !self.all.contains(&words) {
                self.all.push(words);
            }
        }
    }

    pub fn into_list(mut self) -> Vec<String> {
        if self.offered > MAX_WARNINGS {
            self.all.push(format!("{} more warnings are not shown", self.offered - MAX_WARNINGS));
        }
        self.all
    }
}

/// The first few of some names, and how many more there are.
pub(crate) fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|it| format!("{:.400}", it.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
