// Reads a saved world and its network payloads with PrismarineJS, and counts what differs from
// what the Rust test expects. Usage: node prismarine.js FOLDER GAME_VERSION
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { inflateSync } from 'node:zlib';

const require = createRequire(import.meta.url);
const nbt = require('prismarine-nbt');
const registryOf = require('prismarine-registry');
const chunkOf = require('prismarine-chunk');
const { createDeserializer } = require('minecraft-protocol');
const toBedrock = require('minecraft-data/minecraft-data/data/bedrock/1.21.0/blocksJ2B.json');

const [folder, version] = process.argv.slice(2);
const { states, chunks } = JSON.parse(readFileSync(`${folder}/expected.json`));
const saved = registryOf(version);
const java = registryOf('1.21.1');
const bedrock = registryOf('bedrock_1.21.0');
bedrock.handleStartGame({ itemstates: [], block_network_ids_are_hashes: false });
const [JavaChunk, BedrockChunk] = [java, bedrock].map((registry) => chunkOf(registry));
const anvil = new (require('prismarine-provider-anvil').Anvil(version))(`${folder}/world/region`);
const packets = createDeserializer({ state: 'play', isServer: false, version: '1.21.1' });

function split(state) {
  const [name, properties = ''] = state.replace('minecraft:', '').split(/[[\]]/);
  return [name, Object.fromEntries(properties.split(',').filter(Boolean).map((it) => it.split('=')))];
}

const bit = (value) => ({ true: '1', false: '0' })[value] ?? String(value);
const text = (name, properties) => name + Object.entries(properties).map(([key, value]) => `${key}=${bit(value)}`).sort();

/** A comparison of our state with one of the reader's ids, worked out once for each pair. */
function matcher(describe, expect) {
  const known = new Int32Array(states.length).fill(-1);
  return (ours, theirs) => {
    if (known[ours] !== theirs && describe(theirs) === expect(states[ours])) known[ours] = theirs;
    return known[ours] === theirs;
  };
}

function javaMatcher(registry) {
  const Block = require('prismarine-block')(registry);
  const rename = (name) => (name === 'chain' && !registry.blocksByName.chain ? 'iron_chain' : name);
  const describe = (id) => text(registry.blocksByStateId[id].name, Block.fromStateId(id, 0).getProperties());
  return matcher(describe, (state) => text(rename(split(state)[0]), split(state)[1]));
}

const mapping = new Map(Object.entries(toBedrock).map(([from, to]) => [text(...split(from)), text(...split(to))]));
const isSame = {
  anvil: javaMatcher(saved),
  java: javaMatcher(java),
  bedrock: matcher(
    (id) => text(bedrock.blockStates[id].name, nbt.simplify({ type: 'compound', value: bedrock.blockStates[id].states })),
    (state) => mapping.get(text(...split(state))),
  ),
};
const wet = states.map((state) => /waterlogged=true|^(kelp|seagrass|tall_seagrass|bubble_column)/.test(state));

/** Reads unsigned LEB128 numbers from the start of a buffer; what is left comes last. */
function varints(buffer, count) {
  if (count === 0) return [buffer];
  const length = buffer.findIndex((byte) => byte < 128) + 1;
  const value = buffer.subarray(0, length).reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
  return [value, ...varints(buffer.subarray(length), count - 1)];
}

function readJava(file, { x, z }) {
  const [length, afterLength] = varints(file('wire'), 1);
  const [plainLength, packed] = varints(afterLength, 1);
  assert.deepEqual([length, plainLength, inflateSync(packed)], [afterLength.length, file('java').length, file('java')]);
  const { data: { name, params }, metadata } = packets.parsePacketBuffer(file('java'));
  assert.deepEqual([name, params.x, params.z, metadata.size], ['map_chunk', x, z, plainLength]);
  const column = new JavaChunk({ minY: -64, worldHeight: 384 });
  column.load(params.chunkData);
  // The reader reverses every 8 bytes of network light.
  const [sky, block] = [params.skyLight, params.blockLight].map((arrays) => arrays.map((it) => Buffer.from(it).swap64()));
  column.loadParsedLight(sky, block, params.skyLightMask, params.blockLightMask, params.emptySkyLightMask, params.emptyBlockLightMask);
  return [column, params.blockEntities];
}

function readBedrock(file, { x, z }) {
  const [id, packetX, packetZ, dimension, count, cached, length, payload] = varints(file('bedrock'), 7);
  const zigzag = (value) => (value << 1) ^ (value >> 31);
  assert.deepEqual([id, packetX, packetZ, dimension, cached, length], [0x3a, zigzag(x), zigzag(z), 0, 0, payload.length]);
  const column = new BedrockChunk({ x, z });
  column.networkDecodeNoCache(payload, count);
  // The reader ignores each sub-chunk's y, and places it four too high.
  const sections = column.sections.filter(Boolean);
  assert.deepEqual(sections.map((it) => (it.y << 24) >> 24), sections.map((_, index) => index - 4));
  return [column, sections];
}

const wrong = { anvil: 0, java: 0, bedrock: 0 };
const air = bedrock.blocksByName.air.defaultState;
const bedrockBiome = (name) => bedrock.biomesByName[{ snowy_taiga: 'cold_taiga' }[name] ?? name].id;
for (const chunk of chunks) {
  const file = (kind) => readFileSync(`${folder}/${chunk.x}.${chunk.z}.${kind}`);
  const [expected, disk] = [file('blocks'), await anvil.load(chunk.x, chunk.z)];
  const [[packet, packetEntities], [level, sections]] = [readJava(file, chunk), readBedrock(file, chunk)];
  for (const [kind, column, registry] of [['anvil', disk, saved], ['java', packet, java]]) {
    for (let at = 0; at < 384 * 256; at++) {
      const pos = { x: at & 15, y: (at >> 8) - 64, z: (at >> 4) & 15 };
      wrong[kind] += !isSame[kind](expected.readUInt16LE(4 * at), column.getBlockStateId(pos));
      wrong[kind] += column.getSkyLight(pos) !== expected[4 * at + 2];
      wrong[kind] += column.getBlockLight(pos) !== expected[4 * at + 3];
      if ((at & 0x333) === 0) {
        wrong[kind] += registry.biomes[column.getBiome(pos)].name !== chunk.biomes[((at >> 10) << 4) | (pos.z & 12) | (pos.x >> 2)];
      }
    }
  }
  for (let at = 0; at < 384 * 256; at++) {
    const [x, y, z, section, ours] = [at & 15, at >> 8, (at >> 4) & 15, sections[at >> 12], expected.readUInt16LE(4 * at)];
    wrong.bedrock += !isSame.bedrock(ours, section?.getBlockStateId(0, x, y & 15, z) ?? air);
    wrong.bedrock += wet[ours] !== (section?.blocks.length === 2 && section.getBlockStateId(1, x, y & 15, z) !== air);
    if ((at & 0x333) === 0) {
      wrong.bedrock += level.getBiomeId({ x, y: y - 64, z }) !== bedrockBiome(chunk.biomes[((y >> 2) << 4) | (z & 12) | (x >> 2)]);
    }
  }

  const raw = nbt.simplify(await anvil.loadRaw(chunk.x, chunk.z));
  assert.deepEqual([raw.DataVersion, raw.fluid_ticks.length], [saved.version.dataVersion, chunk.ticks]);
  // Bedrock gets more, for blocks that have none in Java's chunk.
  const isJavas = ({ x, y, z }) => chunk.entities.some(({ at }) => at.join() === [x & 15, y, z & 15].join());
  const inBedrock = Object.values(level.blockEntities).map((it) => nbt.simplify(it)).filter(isJavas);
  const counts = [raw.block_entities.length, packetEntities.length, inBedrock.length];
  assert.deepEqual(counts, Array(3).fill(chunk.entities.length));
  chunk.entities.forEach(({ at: [x, y, z], id, data }, index) => {
    const tags = nbt.simplify(nbt.parseUncompressed(Buffer.from([10, 0, 0, ...data])));
    const place = { x: 16 * chunk.x + x, y, z: 16 * chunk.z + z };
    // The reader's column keeps one entity for each y, so these come from its raw tags.
    assert.deepEqual(raw.block_entities[index], { id, ...place, ...tags });
    const sent = packetEntities[index];
    assert.deepEqual([sent.x, sent.y, sent.z, nbt.simplify(sent.nbtData)], [x, y, z, tags]);
    const { id: bedrockId, front_text: front, ...rest } = inBedrock[index];
    assert.equal(bedrockId, { 'minecraft:chest': 'Chest', 'minecraft:sign': 'Sign', 'minecraft:mob_spawner': 'MobSpawner' }[id]);
    // The Java reader takes modified UTF-8 for UTF-8, so it garbles the sign's emoji.
    if (front) assert.deepEqual(front.messages.slice(0, 2), ['"Grüße"', '"😀"']);
    else assert.deepEqual(rest, { ...place, ...tags });
  });
}

const { Data: data } = nbt.simplify((await nbt.parse(readFileSync(`${folder}/world/level.dat`))).parsed);
assert.deepEqual([data.Version.Name, data.spawn?.pos ?? [data.SpawnX, data.SpawnY, data.SpawnZ]], [version, [1, 70, -3]]);
assert.deepEqual(Object.keys(data.WorldGenSettings.dimensions), ['minecraft:overworld', 'minecraft:the_nether', 'minecraft:the_end']);
assert.equal(data.WorldGenSettings.dimensions['minecraft:overworld'].generator.settings.biome, 'minecraft:the_void');

const total = (count) => chunks.reduce((sum, chunk) => sum + count(chunk), 0);
console.log(JSON.stringify({ chunks: chunks.length, entities: total((it) => it.entities.length), ticks: total((it) => it.ticks), wrong }));
await anvil.close();
