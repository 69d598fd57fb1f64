//! Compression, at the level that `chunkboard-bench formats` shows to be the best trade.

use libdeflater::{CompressionLvl, Compressor};

pub(crate) struct Zlib(Compressor);

impl Default for Zlib {
    fn default() -> Self {
        Self(Compressor::new(CompressionLvl::new(1).expect("it is a level")))
    }
}

impl Zlib {
    pub fn append(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + self.0.zlib_compress_bound(bytes.len()), 0);
        let len = self.0.zlib_compress(bytes, &mut out[start..]).expect("the bound is enough");
        out.truncate(start + len);
    }

    pub fn gzip(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut out = vec![0; self.0.gzip_compress_bound(bytes.len())];
        let len = self.0.gzip_compress(bytes, &mut out).expect("the bound is enough");
        out[..len].into()
    }
}
