//! Compression, with the library and level that `chunkboard-bench formats` shows to be the best
//! trade: level 1 is twice as fast, but pushes most chunks into a second sector.

use flate2::{Compress, Compression, FlushCompress};

const LEVEL: Compression = Compression::new(2);

pub(crate) struct Zlib(Compress);

impl Default for Zlib {
    fn default() -> Self {
        Self(Compress::new(LEVEL, true))
    }
}

impl Zlib {
    pub fn gzip() -> Self {
        Self(Compress::new_gzip(LEVEL, 15))
    }

    pub fn append(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        // What does not compress grows by far less than this.
        out.reserve(bytes.len() + bytes.len() / 4 + 128);
        self.0.compress_vec(bytes, out, FlushCompress::Finish).expect("the stream is new");
        self.0.reset();
    }
}
