//! Binary glTF 2.0: a node for each chunk, with light baked into its vertices' colours.
//!
//! Workers encode each chunk's piece. The [`Writer`] keeps pieces in a scratch file and puts them in
//! order at the end, so the result does not depend on the order in which they came.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use bytemuck::{Pod, Zeroable};
use chunkboard_stepper::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_voxel::mesh::{Mesh, Part};
use serde_json::{Value, json};

use crate::colours::Shader;

/// In the order of their materials.
const PARTS: [Part; 2] = [Part::Solid, Part::Fluid];

// The numbers that glTF takes from OpenGL.
const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    colour: [u8; 4],
}

/// A piece starts with one of these for each part. Their vertices follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extent {
    quads: u32,
    min: [i32; 3],
    max: [i32; 3],
}

type Head = [Extent; PARTS.len()];

/// Adds a stage called `gltf`, whose outputs are pieces for a [`Writer`].
pub fn add_stage(pipeline: &mut PipelineBuilder, meshes: Stage<Mesh>) -> Stage<[u8]> {
    let most = size_of::<Head>() + Mesh::MAX_QUADS * size_of::<[Vertex; 4]>();
    pipeline.stage("gltf").reads(meshes, 0).bytes(most, move |task, out| {
        let (mesh, mut shader) = (task.input(meshes, (0, 0))?, task.scratch(Shader::default));
        for quads in PARTS.map(|part| mesh.quads(part)) {
            let mut extent =
                Extent { quads: quads.len() as u32, min: [i32::MAX; 3], max: [i32::MIN; 3] };
            for position in quads.as_flattened().iter().map(|it| it.position()) {
                extent.min = std::array::from_fn(|axis| extent.min[axis].min(position[axis]));
                extent.max = std::array::from_fn(|axis| extent.max[axis].max(position[axis]));
            }
            out.extend_from_slice(bytemuck::bytes_of(&extent))?;
        }
        PARTS.iter().flat_map(|&part| mesh.quads(part)).try_for_each(|quad| {
            let colours = shader
                .quad(quad)
                .map(|[r, g, b]| [r, g, b, 1.0].map(|it| (255.0 * it + 0.5) as u8));
            let vertices: [Vertex; 4] = std::array::from_fn(|at| Vertex {
                position: quad[at].position().map(|it| it as f32),
                colour: colours[at],
            });
            out.extend_from_slice(bytemuck::bytes_of(&vertices))
        })
    })
}

/// Gathers chunks into one file, of up to 4 GiB.
pub struct Writer<S> {
    scratch: S,
    len: u64,
    origin: ChunkPos,
    /// By z and x: where in `scratch` its vertices start.
    pieces: BTreeMap<(i32, i32), (u64, Head)>,
}

fn too_large() -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        "a glTF file holds 4 GiB at most; export a smaller area",
    )
}

fn quads_of(head: &Head) -> u64 {
    head.iter().map(|it| u64::from(it.quads)).sum()
}

impl<S: Read + Write + Seek> Writer<S> {
    /// `scratch` is empty, and grows as large as the file. The corner of the chunk `origin` becomes
    /// x = z = 0, since floats far from there would be coarse.
    pub fn new(scratch: S, origin: ChunkPos) -> Self {
        Self { scratch, len: 0, origin, pieces: BTreeMap::new() }
    }

    /// Adds an output of [`add_stage`].
    ///
    /// # Errors
    /// If it is not one, the file would be too large, or `scratch` fails.
    pub fn add(&mut self, pos: ChunkPos, piece: &[u8]) -> io::Result<()> {
        let parts = piece.split_at_checked(size_of::<Head>());
        let parts = parts.map(|(head, rest)| (bytemuck::pod_read_unaligned::<Head>(head), rest));
        let (head, vertices) = parts
            .filter(|(head, rest)| rest.len() as u64 == 64 * quads_of(head))
            .ok_or_else(|| io::Error::other("that is not an output of the gltf stage"))?;
        u32::try_from(self.len + vertices.len() as u64).map_err(|_| too_large())?;
        self.scratch.write_all(vertices)?;
        if !vertices.is_empty() {
            self.pieces.insert((pos.z, pos.x), (self.len, head));
        }
        self.len += vertices.len() as u64;
        Ok(())
    }

    /// How many quads it has.
    pub fn quads(&self) -> u64 {
        self.pieces.values().map(|it| quads_of(&it.1)).sum()
    }

    /// Writes the file.
    ///
    /// # Errors
    /// If it would be too large, or `scratch` or `out` fails.
    pub fn finish(mut self, mut out: impl Write) -> io::Result<()> {
        let longest =
            self.pieces.values().flat_map(|it| it.1).map(|it| it.quads).max().unwrap_or(0);
        let indices: Vec<u32> = Mesh::indices(longest as usize).collect();
        let (first, vertices) = (size_of_val(&*indices) as u64, 64 * self.quads());
        let mut text = self.describe(first, vertices).to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = 20 + text.len() as u64 + if vertices > 0 { 8 + first + vertices } else { 0 };
        let total = u32::try_from(total).map_err(|_| too_large())?;

        let header = [
            *b"glTF",
            2u32.to_le_bytes(),
            total.to_le_bytes(),
            (text.len() as u32).to_le_bytes(),
            *b"JSON",
        ];
        out.write_all(header.as_flattened())?;
        out.write_all(&text)?;
        if vertices > 0 {
            out.write_all([((first + vertices) as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
            out.write_all(bytemuck::cast_slice(&indices))?;
        }
        let mut bytes = Vec::new();
        for (start, head) in self.pieces.values() {
            bytes.resize(64 * quads_of(head) as usize, 0);
            self.scratch.seek(SeekFrom::Start(*start))?;
            self.scratch.read_exact(&mut bytes)?;
            out.write_all(&bytes)?;
        }
        out.flush()
    }

    /// The buffer has `first` bytes of indices, which all primitives share, and then `vertices`.
    fn describe(&self, first: u64, vertices: u64) -> Value {
        let asset = json!({ "version": "2.0", "generator": "chunkboard" });
        if self.pieces.is_empty() {
            return json!({ "asset": asset });
        }
        let (mut nodes, mut meshes, mut accessors, mut offset) = (vec![], vec![], vec![], 0);
        for (&(z, x), (_, head)) in &self.pieces {
            let mut primitives = Vec::new();
            for (material, Extent { quads, min, max }) in
                head.iter().enumerate().filter(|it| it.1.quads > 0)
            {
                let (at, count) = (accessors.len(), 4 * quads);
                accessors.extend([
                    json!({ "bufferView": 0, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": 6 * quads }),
                    json!({ "bufferView": 1, "byteOffset": offset, "componentType": FLOAT, "type": "VEC3", "count": count, "min": min, "max": max }),
                    json!({ "bufferView": 1, "byteOffset": offset + 12, "componentType": UNSIGNED_BYTE, "normalized": true, "type": "VEC4", "count": count }),
                ]);
                primitives.push(json!({ "indices": at, "attributes": { "POSITION": at + 1, "COLOR_0": at + 2 }, "material": material }));
                offset += 16 * u64::from(count);
            }
            let [east, south] = [(x, self.origin.x), (z, self.origin.z)]
                .map(|(at, from)| 16 * (i64::from(at) - i64::from(from)));
            nodes.push(json!({ "name": format!("chunk {x} {z}"), "mesh": meshes.len(), "translation": [east, 0, south] }));
            meshes.push(json!({ "primitives": primitives }));
        }
        let material = |name, mode, opacity| {
            let colour = json!({ "baseColorFactor": [1, 1, 1, opacity], "metallicFactor": 0 });
            json!({ "name": name, "alphaMode": mode, "pbrMetallicRoughness": colour, "extensions": { "KHR_materials_unlit": {} } })
        };
        json!({
            "asset": asset,
            "extensionsUsed": ["KHR_materials_unlit"],
            "scene": 0,
            "scenes": [{ "nodes": (0..nodes.len()).collect::<Vec<_>>() }],
            "nodes": nodes,
            "meshes": meshes,
            "materials": [material("solid", "OPAQUE", 1.0), material("fluid", "BLEND", 0.75)],
            "accessors": accessors,
            "bufferViews": [
                { "buffer": 0, "byteLength": first, "target": ELEMENT_ARRAY_BUFFER },
                { "buffer": 0, "byteOffset": first, "byteLength": vertices, "byteStride": 16, "target": ARRAY_BUFFER },
            ],
            "buffers": [{ "byteLength": first + vertices }],
        })
    }
}
