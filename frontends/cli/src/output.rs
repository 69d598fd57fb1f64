//! Results, messages and files, on streams that may be closed and disks that may be full.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use anyhow::anyhow;

/// Writes a line to stderr, if that is still there.
macro_rules! say {
    ($($words:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($words)*);
    }};
}
pub(crate) use say;

/// Prints a result. A reader that has gone is no error.
pub fn print(result: &impl std::fmt::Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{result}").and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow!("cannot print the result: {error}"))
        }
        _ => Ok(()),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file so that an older one stays whole until the new one is.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 20, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let target = path.canonicalize().unwrap_or(path.into());
    let written = if target.exists() && !target.is_file() {
        File::create(path).and_then(|device| fill(&device))
    } else {
        tempfile::Builder::new().make_in(folder_of(&target), |it| File::create_new(it)).and_then(
            |draft| {
                fill(draft.as_file())?;
                draft.as_file().sync_data()?;
                Ok(draft.persist(&target).map(drop)?)
            },
        )
    };
    written.map_err(|error| anyhow!("cannot write {}: {error}", path.display()))
}
