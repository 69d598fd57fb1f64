//! The timeline, in the Trace Event JSON format that Perfetto opens.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use chunkboard_board::WorkerId;
use chunkboard_worker::Site;
use chunkboard_worker::sys::clock;

pub struct Trace {
    file: BufWriter<File>,
    start: u64,
    /// How far each worker's spans have been copied.
    tails: Vec<u64>,
    /// The first failed write, after which nothing more is tried.
    result: io::Result<()>,
}

impl Trace {
    pub fn create(path: &Path, workers: usize) -> io::Result<Self> {
        let mut file = BufWriter::new(File::create(path)?);
        write!(
            file,
            r#"[{{"ph":"M","pid":1,"name":"process_name","args":{{"name":"chunkboard"}}}}"#
        )?;
        for worker in 0..workers {
            let (tid, name) = (worker + 1, format_args!(r#"{{"name":"worker {worker}"}}"#));
            write!(
                file,
                ",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{tid},\"name\":\"thread_name\",\"args\":{name}}}"
            )?;
        }
        Ok(Self { file, start: clock::now(), tails: vec![0; workers], result: Ok(()) })
    }

    /// Copies the spans that workers have recorded since the last call.
    pub fn collect(&mut self, site: &Site) {
        for (worker, tail) in self.tails.iter_mut().enumerate() {
            site.read_spans(WorkerId::new(worker), tail, |span| {
                if self.result.is_ok() {
                    self.result = write!(
                        self.file,
                        ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{},\"name\":{},\"cat\":\"{}\",\
                         \"ts\":{:.3},\"dur\":{:.3},\"args\":{{\"chunk\":\"{}\"}}}}",
                        worker + 1,
                        serde_json::Value::from(site.pipeline.stage_name(span.stage)),
                        span.band,
                        span.start.saturating_sub(self.start) as f64 / 1e3,
                        span.end.saturating_sub(span.start) as f64 / 1e3,
                        span.pos,
                    );
                }
            });
        }
    }

    pub fn finish(mut self, site: &Site) -> io::Result<()> {
        self.collect(site);
        self.result?;
        self.file.write_all(b"]\n")?;
        self.file.flush()
    }
}
