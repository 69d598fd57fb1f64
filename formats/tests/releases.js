// Reads the packets of each release with PrismarineJS, and counts what differs from what the Rust test expects.
// Usage: node releases.js FOLDER
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const nbt = require('prismarine-nbt');
const registryOf = require('prismarine-registry');
const chunkOf = require('prismarine-chunk');
const { createDeserializer } = require('minecraft-protocol');

const folder = process.argv[2];
const { states, cases } = JSON.parse(readFileSync(`${folder}/expected.json`));
const file = (release, kind) => readFileSync(`${folder}/${release}.${kind}`);
const bit = (value) => ({ true: '1', false: '0' })[value] ?? String(value);
const text = (name, properties) => name + Object.entries(properties).map(([key, value]) => `${key}=${bit(value)}`).sort();

function split(state) {
  const [name, properties = ''] = state.replace('minecraft:', '').split(/[[\]]/);
  return [name, Object.fromEntries(properties.split(',').filter(Boolean).map((it) => it.split('=')))];
}

function readJava({ release, protocol, dataVersion, biomes }, expected) {
  const registry = registryOf(release);
  assert.deepEqual([registry.version.version, registry.version.dataVersion], [protocol, dataVersion]);
  const bytes = file(release, 'java');
  const { data: { name, params }, metadata } = createDeserializer({ state: 'play', isServer: false, version: release }).parsePacketBuffer(bytes);
  assert.deepEqual([name, params.x, params.z, metadata.size], ['map_chunk', -2, 3, bytes.length]);
  const column = new (chunkOf(registry))({ minY: -64, worldHeight: 384 });
  // The reader takes one bit too many for exactly 64 biomes.
  column.maxBitsPerBiome = Math.ceil(Math.log2(registry.biomesArray.length));
  column.load(params.chunkData);
  // The reader reverses every 8 bytes of network light.
  const [sky, block] = [params.skyLight, params.blockLight].map((arrays) => arrays.map((it) => Buffer.from(it).swap64()));
  column.loadParsedLight(sky, block, params.skyLightMask, params.blockLightMask, params.emptySkyLightMask, params.emptyBlockLightMask);

  const [chest, sign] = params.blockEntities;
  assert.deepEqual([chest.type, chest.nbtData, sign.type, bytes.includes('secret')], [1, undefined, 7, false]);
  const lines = protocol < 770 ? ['"Ferry"', '{"text":"2","bold":true}'] : [{ text: 'Ferry' }, { text: '2', bold: 1 }];
  assert.deepEqual(nbt.simplify(sign.nbtData).front_text.messages, lines);

  const Block = require('prismarine-block')(registry);
  const isSame = (ours, theirs) => {
    const [[name, properties], { name: theirName }] = [split(states[ours]), registry.blocksByStateId[theirs]];
    // Its properties were others at first.
    if (name === 'creaking_heart' && protocol < 770) return theirName === name;
    return text(name, properties) === text(theirName.replace(/^iron_chain/, 'chain'), Block.fromStateId(theirs, 0).getProperties());
  };
  let wrong = 0;
  for (let at = 0; at < 384 * 256; at++) {
    const pos = { x: at & 15, y: (at >> 8) - 64, z: (at >> 4) & 15 };
    const [ours, theirs] = [expected.readUInt16LE(4 * at), column.getBlockStateId(pos)];
    wrong += (ours | theirs) !== 0 && !isSame(ours, theirs);
    wrong += column.getSkyLight(pos) !== expected[4 * at + 2] || column.getBlockLight(pos) !== expected[4 * at + 3];
    if ((at & 0x333) === 0) wrong += registry.biomes[column.getBiome(pos)].name !== biomes[((at >> 10) << 4) | (pos.z & 12) | (pos.x >> 2)];
  }
  return wrong;
}

/** The reader ends at Bedrock 1.21, whose sub-chunks are laid out alike. So it gets the current states under that name. */
function readBedrock(release) {
  const current = require('minecraft-data')('bedrock_1.26.51');
  const { ProtoDefCompiler } = require('protodef').Compiler;
  const compiler = new ProtoDefCompiler();
  const { packet_level_chunk: header, ByteArray } = current.protocol.types;
  compiler.addTypesToCompile({ header, ByteArray });
  const bytes = file(release, 'hashed');
  const { value: packet, size } = compiler.compileProtoDefSync().read(bytes, 1, 'header');
  assert.deepEqual([bytes[0], packet.x, packet.z, packet.sub_chunk_count, size + 1], [0x3a, -2, 3, 17, bytes.length]);
  assert.ok(!bytes.includes('secret') && bytes.includes('Ferry\n2'));

  const registry = registryOf('bedrock_1.21.0');
  const { getHash } = require('prismarine-block')(registry);
  const byHash = new Map(current.blockStates.map((it, id) => [getHash(it.name, it.states), id]));
  // It looks numbers up as runtime ids, and drops the sign of a palette's only one.
  const stateOf = (hash) => current.blockStates[byHash.get(hash) ?? byHash.get(~hash) ?? byHash.get(hash ^ (1 << 31))];
  registry.blockStates = new Proxy({}, { get: (_, hash) => stateOf(Number(hash)) });
  registry.blocksByRuntimeId = new Proxy({}, { get: (_, hash) => ({ stateId: Number(hash) }) });
  const column = new (chunkOf(registry))({ x: -2, z: 3 });
  column.networkDecodeNoCache(packet.payload, packet.sub_chunk_count);
  const sections = column.sections.filter(Boolean);

  const mapping = require('minecraft-data/minecraft-data/data/bedrock/1.26.30/blocksJ2B.json');
  const known = new Map(Object.entries(mapping).map(([from, to]) => [text(...split(from)), split(to)]));
  const expected = file(release, 'blocks');
  let wrong = 0;
  for (let at = 0; at < 17 * 4096; at++) {
    const [name, properties] = split(states[expected.readUInt16LE(4 * at)]);
    const theirs = stateOf(sections[at >> 12].getBlockStateId(0, at & 15, (at >> 8) & 15, (at >> 4) & 15));
    const [wanted, values] = known.get(text(name === 'chain' ? 'iron_chain' : name, properties)) ?? [theirs.name, {}];
    wrong += theirs.name !== wanted || Object.entries(values).some(([key, value]) => bit(theirs.states[key].value) !== bit(value));
  }

  let [pieces, count] = [file(release, 'pieces'), 0];
  for (; pieces.length > 0; pieces = pieces.subarray(4 + pieces.readUInt32LE()), count++) {
    // The packet has the block entities at its end, and nothing above the highest block.
    const piece = pieces.subarray(4, 4 + pieces.readUInt32LE());
    const entities = piece.indexOf('\n\0\b\x02id');
    const parts = entities < 0 ? [piece] : [piece.subarray(0, entities), piece.subarray(entities)];
    wrong += (count < 16 || count === 24) && !parts.every((part) => packet.payload.includes(part));
  }
  assert.equal(count, 25);
  return wrong;
}

const known = cases.filter((it) => it.protocol <= 775);
const wrong = known.reduce((sum, it) => sum + readJava(it, file(it.release, 'blocks')), 0);
const spoilt = file('26.1', 'blocks');
[spoilt[4000], spoilt[8002]] = [spoilt[4000] ^ 2, spoilt[8002] ^ 1];
console.log(JSON.stringify({ java: known.length, wrong, planted: readJava(known.at(-1), spoilt), bedrockWrong: readBedrock('26.3') }));
