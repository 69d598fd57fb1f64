import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool, blockId, blockName } from 'chunkboard';
import mineflayer from 'mineflayer';
import { Vec3 } from 'vec3';

const DISTANCE = 2;

async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 6000, `never saw: ${what}`);
    await sleep(10);
  }
}

async function startProcess(t, folder) {
  const main = fileURLToPath(new URL('../src/main.js', import.meta.url));
  const args = [main, '--folder', folder, '--seed', '42', '--port', '0', '--distance', String(DISTANCE)];
  const server = spawn('node', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => server.kill('SIGKILL'));
  const [, host, port] = /at (\S+):(\d+)/.exec(await once(server.stdout, 'data'));
  assert.equal(host, '127.0.0.1');
  return Object.assign(server, { address: { host, port: Number(port) } });
}

/** The server's children are its workers. */
function workersOf({ pid }) {
  return readdirSync('/proc').filter((name) => {
    try {
      return /^\d+$/.test(name) && readFileSync(`/proc/${name}/status`, 'utf8').includes(`\nPPid:\t${pid}\n`);
    } catch {
      return false;
    }
  });
}

const columns = (bot) => bot.world.getColumns().map((it) => [Number(it.chunkX), Number(it.chunkZ)]);

function hasExactlyItsView(bot) {
  const [x, z] = [bot.entity.position.x, bot.entity.position.z].map((it) => Math.floor(it / 16));
  const near = ([cx, cz]) => Math.max(Math.abs(cx - x), Math.abs(cz - z)) <= DISTANCE;
  return columns(bot).length === (2 * DISTANCE + 1) ** 2 && columns(bot).every(near);
}

async function joinAs(t, server, username) {
  const bot = mineflayer.createBot({ ...server.address, username, version: '1.21.4', auth: 'offline' });
  t.after(() => bot._client.socket.destroy());
  await once(bot, 'spawn');
  await until(() => hasExactlyItsView(bot) && bot.entity.onGround, `${username} standing in its view`);
  return bot;
}

const theirIds = [];
const theirId = (id) => (theirIds[id] ??= blockId(blockName(id), '1.21.4'));

/** How many of a bot's blocks are not those of `world`. */
async function differences(bot, world) {
  let wrong = 0;
  for (const [x, z] of columns(bot)) {
    const [{ data }, column] = [await world.chunk(x, z), bot.world.getColumn(x, z)];
    for (let at = 0; at < 384 * 256; at++) {
      wrong += column.getBlockStateId({ x: at & 15, y: (at >> 8) - 64, z: (at >> 4) & 15 }) !== theirId(data.readUInt16LE(2 * at));
    }
  }
  return wrong;
}

test('bots play while workers are killed, and find their edits after a restart', { timeout: 180_000 }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
  const pool = await Pool.start({ transport: 'threads' });
  const reference = await pool.world({ seed: 42 });
  let server = await startProcess(t, folder);
  t.after(() => pool.close().then(() => rmSync(folder, { recursive: true, force: true })));

  const killed = new Set();
  const killer = setInterval(() => {
    const workers = workersOf(server);
    const pid = workers[killed.size % workers.length];
    if (pid && !killed.has(pid)) process.kill(Number(pid), 'SIGKILL');
    if (pid) killed.add(pid);
  }, 60);
  t.after(() => clearInterval(killer));

  const [first, second] = await Promise.all(['first', 'second'].map((name) => joinAs(t, server, name)));
  const [{ x, y, z }, feet] = [await reference.spawnPoint(), first.entity.position.floored()];
  assert.deepEqual([feet.x, first.entity.position.y, feet.z], [x, y, z]);
  assert.equal(first.blockAt(feet.offset(0, -1, 0)).boundingBox, 'block');
  assert.equal(await differences(first, reference), 0);
  await until(() => second.players.first?.entity && first.players.second?.entity, 'each other');

  const [hole, lamp] = [feet.offset(2, -2, 0), feet.offset(-2, 3, 0)];
  await first.dig(first.blockAt(hole));
  await until(() => second.blockAt(hole).name === 'air', 'the hole');
  second.setQuickBarSlot(7);
  await second.placeBlock(second.blockAt(lamp.offset(0, -1, 0)), new Vec3(0, 1, 0));
  await until(() => first.blockAt(lamp).name === 'glowstone', 'the lamp');
  assert.equal(await differences(first, reference), 2);

  second.setControlState('forward', true);
  second.setControlState('jump', true);
  await until(() => first.players.second.entity.position.xzDistanceTo(feet) > 3, 'a walk');
  second.clearControlStates();
  second.creative.startFlying();
  for (let step = 1; step <= 20; step++) {
    // A bot reports its position only from within a chunk that it has.
    const next = new Vec3(feet.x - 16 * step, 250, feet.z + 10 * step);
    await until(() => second.blockAt(next), 'the next chunk');
    second.entity.position = next;
  }
  await until(() => hasExactlyItsView(second), 'the far view, and no other chunk');
  assert.equal(await differences(second, reference), 0);
  await until(() => killed.size >= 20, 'kills');
  clearInterval(killer);

  server.kill('SIGINT');
  assert.deepEqual(await once(server, 'exit'), [0, null]);
  server = await startProcess(t, folder);
  const again = await joinAs(t, server, 'first');
  assert.deepEqual([again.blockAt(hole).name, again.blockAt(lamp).name], ['air', 'glowstone']);
  assert.equal(await differences(again, reference), 2);
});
