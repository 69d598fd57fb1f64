//! The four ways in which the game stores a chunk's NBT.

use flate2::{Decompress, FlushDecompress, Status};

/// The most bytes of one chunk, packed or unpacked.
pub(super) const MAX_CHUNK: usize = 16 << 20;
pub(super) const ZLIB: u8 = 2;
const TOO_LARGE: &str = "unpacks to over the limit of 16 MiB";

/// The NBT in a record: a byte for the compression, then the data.
pub(super) fn unpack(record: &[u8]) -> Result<Vec<u8>, String> {
    match record.split_first().ok_or("is empty")? {
        (1, data) => inflate(data, Decompress::new_gzip(15)),
        (&ZLIB, data) => inflate(data, Decompress::new(true)),
        (3, data) => Ok(data.into()),
        (4, data) => lz4_blocks(data),
        (127, _) => Err("uses a custom compression; gzip, zlib, LZ4 and none can be read".into()),
        (other, _) => Err(format!("has the unknown compression {other}")),
    }
}

fn inflate(data: &[u8], mut stream: Decompress) -> Result<Vec<u8>, String> {
    let mut out = Vec::new();
    for room in [128 << 10, 1 << 20, MAX_CHUNK] {
        out.reserve_exact(room - out.len());
        match stream.decompress_vec(
            &data[stream.total_in() as usize..],
            &mut out,
            FlushDecompress::None,
        ) {
            Ok(Status::StreamEnd) => return Ok(out),
            Ok(_) if out.len() >= room => {}
            _ => return Err("is damaged: it does not decompress".into()),
        }
    }
    Err(TOO_LARGE.into())
}

/// lz4-java's block stream. Each block has a magic, a method, its two lengths and a checksum; an
/// empty one ends the stream.
fn lz4_blocks(mut data: &[u8]) -> Result<Vec<u8>, String> {
    const DAMAGED: &str = "is damaged: its LZ4 blocks do not decompress";
    let mut out = Vec::new();
    while !data.is_empty() {
        let header =
            data.split_off(..21).and_then(|it| it.strip_prefix(b"LZ4Block")).ok_or(DAMAGED)?;
        let [packed, len, checksum] =
            bytemuck::pod_read_unaligned::<[u32; 3]>(&header[1..]).map(|it| it as usize);
        let (block, start) = (data.split_off(..packed).ok_or(DAMAGED)?, out.len());
        if len == 0 {
            break;
        } else if len > MAX_CHUNK - start {
            return Err(TOO_LARGE.into());
        }
        out.resize(start + len, 0);
        match header[0] & 0xf0 {
            0x10 if packed == len => out[start..].copy_from_slice(block),
            0x20 if lz4_flex::block::decompress_into(block, &mut out[start..]).ok()
                == Some(len) => {}
            _ => return Err(DAMAGED.into()),
        }
        if xxhash_rust::xxh32::xxh32(&out[start..], 0x9747_b28c) as usize & 0x0fff_ffff != checksum
        {
            return Err(DAMAGED.into());
        }
    }
    Ok(out)
}
