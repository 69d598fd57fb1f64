// A server that nobody here wrote, joined by a client that nobody here wrote, on loopback.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool, blockId } from 'chunkboard';
import { attach, storageProvider } from 'chunkboard/prismarine';
import squid from 'flying-squid';
import mineflayer from 'mineflayer';
import chunkLoader from 'prismarine-chunk';
import { Vec3 } from 'vec3';

const version = '1.21.1';
const Chunk = chunkLoader(version);
// flying-squid leaves a prompt and timers behind.
after(() => void setTimeout(() => process.exit(), 200));

for (const [name, module, payload] of [['the built-in world'], ['a JavaScript generator', new URL('../examples/orchard.js', import.meta.url), 'world']]) {
  test(`a bot on flying-squid reads ${name}, and the server's changes become edits`, async (t) => {
    const pool = await Pool.start({ module, workers: 2 });
    const world = await pool.world({ seed: 42 });
    const server = squid.createMCServer({
      ...{ version, host: '127.0.0.1', port: 0, 'online-mode': false, logging: false, noConsoleOutput: true, plugins: {}, gameMode: 1, difficulty: 1 },
      ...{ 'view-distance': 3, 'max-players': 1, 'max-entities': 9, kickTimeout: 60_000, 'player-list-text': { header: { text: '' }, footer: { text: '' } } },
      generation: { name: 'empty', options: {} },
    });
    const detach = attach(server.overworld, world, { Chunk, payload });
    await server.waitForReady(10_000);
    const bot = mineflayer.createBot({ version, host: '127.0.0.1', port: server.listeningPort, username: 'reader', auth: 'offline' });
    t.after(async () => {
      bot.end();
      await server.quit();
      await pool.close();
    });
    await once(bot, 'spawn');
    while (!bot.world.getColumn(0, 0)) await sleep(10);

    const { data } = await world.chunk(0, 0);
    const states = Array.from({ length: data.length / 2 }, (_, at) => data.readUInt16LE(2 * at));
    assert.ok(new Set(states).size >= 4);
    assert.deepEqual(states.map((_, at) => bot.world.getBlockStateId(new Vec3(at & 15, (at >> 8) - 64, (at >> 4) & 15))), states);

    await server.setBlock(server.overworld, new Vec3(1, -60, 2), blockId('gold_block'));
    await detach();
    assert.equal((await world.chunk(0, 0)).data.readUInt16LE(2 * (256 * 4 + 16 * 2 + 1)), blockId('gold_block'));
    assert.throws(() => storageProvider(world, { Chunk: chunkLoader('1.20.4') }), /needs 1.21.1/);
  });
}
