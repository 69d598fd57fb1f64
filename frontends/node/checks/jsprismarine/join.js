// Starts server.js, joins it with a client from npm, and compares the blocks that arrive with the generator's own.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import bedrock from 'bedrock-protocol';
import chunkLoader from 'prismarine-chunk';
import registryLoader from 'prismarine-registry';
import MyGenerator from './my-generator.js';

const [SEED, WANTED] = [42, 12];
const probe = createSocket('udp4').bind(0, '127.0.0.1');
await once(probe, 'listening');
const { port } = probe.address();
await once(probe.close(), 'close');
process.env.PORT = String(port);
writeFileSync('config.yaml', `online-mode: false\nview-distance: 2\nworlds:\n  world: { generator: chunkboard, provider: Filesystem, seed: ${SEED} }\n`);
const { pool, server } = await import('./server.js');

const client = bedrock.createClient({ host: '127.0.0.1', port, username: 'reader', offline: true, version: '1.21.42', skipPing: true, connectTimeout: 60_000 });
// It cannot read some of the server's other packets.
client.on('error', (error) => console.error(`client: ${error.message.slice(0, 100)}`));
const packets = [];
await new Promise((resolve) => client.on('level_chunk', (packet) => packets.push(packet) === WANTED && resolve()));

const registry = registryLoader('bedrock_1.21.42');
registry.handleStartGame({ itemstates: [], block_network_ids_are_hashes: false });
const Column = chunkLoader(registry);
const direct = new MyGenerator(server.getBlockManager());
const kinds = new Set();
for (const { x, z, sub_chunk_count: count, payload } of packets.slice(0, WANTED)) {
  const [expected, column] = [await direct.generateChunk(x, z, SEED), new Column({ x, z })];
  assert.deepEqual(payload, expected.networkSerialize());
  column.networkDecodeNoCache(payload, count);
  for (const [y, subChunk] of expected.getSubChunks()) {
    const { palette, blocks } = subChunk.getStorage(0);
    // This reader puts the first sub-chunk, which is that of y = -64, at 0.
    const read = blocks.map((_, at) => column.getBlockStateId({ x: at >> 8, y: 64 + 16 * y + (at & 15), z: (at >> 4) & 15 }));
    // The server sends 0 for a block that its own table lacks.
    assert.deepEqual(read, blocks.map((index) => palette[index] ?? 0));
    read.forEach((state) => kinds.add(state));
  }
}
assert.ok(kinds.size >= 4, 'the chunks are too plain to show anything');
const { stages, worker_deaths: deaths } = pool.stats();
assert.ok(stages[0].tasks >= 100 && deaths === 0);
console.log(`the client has read ${WANTED} chunks with ${kinds.size} kinds of block, of ${stages[0].tasks} that the pool made`);
process.exit();
