use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// The command, to be run in `folder`.
pub fn command(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chunkboard"));
    command
        .current_dir(folder)
        .args(args.split_whitespace())
        .arg("--json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

#[track_caller]
pub fn result(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub struct Shell(pub tempfile::TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn run(&self, args: &str) -> Value {
        result(command(self.0.path(), args).output().unwrap())
    }

    #[track_caller]
    pub fn fails(&self, args: &str, code: i32, words: &str) {
        let output = command(self.0.path(), args).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && stderr.contains(words),
            "{args}: {}: {stderr}",
            output.status
        );
    }

    /// Every file beneath a folder, with its bytes.
    pub fn snapshot(&self, name: &str) -> std::collections::BTreeMap<std::path::PathBuf, Vec<u8>> {
        let files = [name, &format!("{name}/region")]
            .map(|it| std::fs::read_dir(self.path(it)))
            .into_iter()
            .flatten()
            .flatten()
            .flatten();
        files.filter_map(|file| Some((file.path(), std::fs::read(file.path()).ok()?))).collect()
    }
}

/// A shell in which `isles` is the example pack.
pub fn with_pack() -> Shell {
    let (shell, example) =
        (Shell::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../game/density/example-pack"));
    crate::files::copy(Path::new(example), &shell.path("isles"));
    shell
}

/// The flags of a world with features that is quick to make, in a shell [`with_features`].
pub const GROVE: &str = "--pack isles --pack sample --pack grove --seed 7 --transport threads";

/// A shell that also has `sample`, with every type of feature, and `grove`.
pub fn with_features() -> Shell {
    let (shell, here) = (with_pack(), Path::new(env!("CARGO_MANIFEST_DIR")));
    crate::files::copy(&here.join("../../game/features/sample-pack"), &shell.path("sample"));
    crate::files::copy(&here.join("tests/grove"), &shell.path("grove"));
    shell
}
