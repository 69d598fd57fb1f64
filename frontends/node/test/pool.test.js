import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool, blockId, blockName, sumDigests } from 'chunkboard';
import nbt from 'prismarine-nbt';

const here = fileURLToPath(new URL('.', import.meta.url));
const command = resolve(here, '../../..', process.env.CARGO_TARGET_DIR ?? 'target', 'debug/chunkboard');
const run = (program, ...args) => execFileSync(program, args, { cwd: here, encoding: 'utf8', stdio: 'pipe', timeout: 60_000 });
const generate = (...args) => JSON.parse(run(command, 'generate', '--json', ...args));
const blockAt = ({ data }, x, y, z) => blockName(data.readUInt16LE(2 * (256 * (y + 64) + 16 * (z & 15) + (x & 15))));
const tasks = (pool, stage) => pool.stats().stages.find((it) => it.name === stage).tasks;

async function open(t, options, worldOptions = { seed: 42 }) {
  const pool = await Pool.start({ workers: 2, ...options });
  t.after(() => pool.close());
  return [pool, await pool.world(worldOptions)];
}

function folderFor(t) {
  const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function until(condition) {
  while (!condition()) await sleep(2);
}

test("the guide's program prints the command's digest, and exits with its pool open", () => {
  const { digest } = generate('--seed', '42', '--radius', '5');
  assert.equal(run('node', '../examples/generate.js', '5'), `the world rests on bedrock\n121 chunks, digest ${digest}\n`);
});

for (const transport of ['threads', 'processes']) {
  test(`${transport} give the command's digest for a text seed`, async (t) => {
    const [pool, world] = await open(t, { transport }, { seed: 'Grüße' });
    const digests = [];
    for await (const { data } of world.area(-9, -9, 2, 2, { payload: 'digest' })) {
      if (digests.push(data) === 9 && transport === 'processes') process.kill(pool.stats().workers[1].pid, 'SIGKILL');
    }
    assert.equal(sumDigests(digests), generate('--seed', 'Grüße', '--area', '-9,-9,2,2').digest);
    assert.notEqual(sumDigests(digests.slice(1)), sumDigests(digests));
    assert.equal(pool.stats().settings.transport === 'threads', transport === 'threads');
  });
}

test('a payload is a copy', async (t) => {
  const [, world] = await open(t);
  (await world.chunk(0, 0)).data.fill(0);
  assert.equal(blockAt(await world.chunk(0, 0), 0, -64, 0), 'bedrock');
});

test('the loop gets turns while cached chunks pour in', async (t) => {
  const [, world] = await open(t);
  const all = () => Promise.all(Array.from({ length: 640 }, () => world.chunk(0, 0, { payload: 'digest' })));
  let [turns, done] = [0, false];
  const chunks = all().finally(() => (done = true));
  for (; !done; turns++) await nextTurn();
  assert.equal((await chunks).length, 640);
  assert.ok(turns >= 20, `${turns} turns`);
});

test('bands and signals reach the workers', async (t) => {
  const [pool, world] = await open(t);
  pool.pause();
  await world.chunk(99, 99);
  const [abort, before] = [new AbortController(), tasks(pool, 'blocks')];
  const aborted = world.chunk(0, 0, { band: 'soon', signal: abort.signal });
  const [raised, unread] = [world.area(5, 5, 5, 6), world.area(9, 9, 999, 999, { signal: abort.signal })];
  raised.setBand('immediate');
  assert.deepEqual((await Promise.all([raised.next(), raised.next(), raised.next()])).map((it) => it.done), [false, false, true]);
  abort.abort();
  await assert.rejects(aborted, { name: 'AbortError' });
  await assert.rejects(unread.next(), { name: 'AbortError' });
  await assert.rejects(world.chunk(0, 0, { signal: abort.signal }), { name: 'AbortError' });
  pool.resume();
  await world.chunk(99, 98, { band: 'idle' });
  await until(() => tasks(pool, 'blocks') >= before + 3);
  assert.equal(tasks(pool, 'blocks'), before + 3);
});

test('viewers get chunks, edits and leavings', async (t) => {
  const [, world] = await open(t);
  const seen = new Map();
  world.on('chunk', (chunk) => seen.set(`${chunk.x},${chunk.z}`, chunk));
  world.on('left', ({ x, z }) => assert.ok(seen.delete(`${x},${z}`)));
  const viewer = world.viewer(0, 0, { distance: 2 });
  await until(() => seen.size === 25);
  world.setBlock(-1, 200, -1, 'gold_block');
  await until(() => blockAt(seen.get('-1,-1'), -1, 200, -1) === 'gold_block');
  viewer.moveTo(100, 0);
  await until(() => seen.size === 25 && [...seen.values()].every(({ x }) => x >= 98));
  viewer.close();
  await until(() => seen.size === 0);
});

test('a drain by hand keeps its count', async (t) => {
  const [pool, world] = await open(t, { autoDrain: false });
  let chunks = 0;
  world.on('chunk', () => chunks++).viewer(0, 0, { distance: 2, payload: 'java' });
  await until(() => tasks(pool, 'java') === 25);
  await world.chunk(0, 0);
  assert.deepEqual([chunks, pool.drain({ count: 3, ms: Infinity }), pool.drain({ ms: 0 }), chunks], [0, 3, 1, 4]);
  await until(() => pool.drain() >= 0 && chunks === 25);
});

test('edits are saved on close and on exit, in a world that the command made', async (t) => {
  const folder = folderFor(t);
  generate('--seed', '7', '--radius', '1', '--out', folder);
  const [pool, world] = await open(t, {}, { folder });
  await world.chunk(0, 0);
  assert.deepEqual([world.seed, tasks(pool, 'terrain')], [7n, 0]);
  world.setBlock(1, 200, 1, blockId('oak_log[axis=x]'));
  await world.close();
  const program = `import { Pool } from 'chunkboard';
    const world = await (await Pool.start()).world({ folder: process.argv[1] });
    world.viewer(0, 0);
    world.setBlock(2, 200, 2, 'glass');`;
  run('node', '--input-type=module', '-e', program, folder);
  const chunk = await (await pool.world({ folder })).chunk(0, 0);
  assert.deepEqual([blockAt(chunk, 1, 200, 1), blockAt(chunk, 2, 200, 2)], ['oak_log[axis=x]', 'glass']);
  await assert.rejects(pool.world({ folder }), { code: 'Refused', message: /locked/ });
  await assert.rejects(pool.world({ folder, seed: 8 }), { code: 'Refused', message: /seed/ });
});

test('a world that has no level.dat gets one with a real spawn point', async (t) => {
  const folder = folderFor(t);
  const level = join(folder, 'level.dat');
  const [pool, first] = await open(t, {}, { folder, seed: 7 });
  const { x, y, z } = await first.spawnPoint();
  await first.close();
  rmSync(level);
  await pool.world({ folder });
  const { Data } = nbt.simplify((await nbt.parse(readFileSync(level))).parsed);
  assert.deepEqual([Data.SpawnX, Data.SpawnY, Data.SpawnZ], [x, y, z]);
});

test('mistakes are errors with codes', async (t) => {
  const [pool, world] = await open(t);
  const cases = [
    [() => Pool.start({ workers: 0 }), 'Invalid', /workers/],
    [() => Pool.start({ worker: 2 }), 'Invalid', /no option "worker"/],
    [() => Pool.start({ memory: 1000 }), 'Budget', /needs at least/],
    [() => Pool.start({ config: 'absent.toml' }), 'Invalid', /absent.toml/],
    [() => Pool.start({ gameVersion: '1.8' }), 'Invalid', /1.21.1/],
    [() => pool.world({ seed: 2 ** 60 }), 'Invalid', /bigint/],
    [() => world.chunk(0.5, 0), 'Invalid', /x must be a whole number/],
    [() => world.chunk(0, 2e6), 'OutOfRange', /1875000/],
    [() => world.chunk(0, 0, { payload: 'merge' }), 'Invalid', /blocks, light_levels/],
    [() => world.chunk(0, 0, { band: 'now' }), 'Invalid', /immediate, soon, idle/],
    [() => world.viewer(0, 0, { distance: 1e6 }), 'Invalid', /view distance/],
    [() => world.setBlock(0, 0, 0, 'stoen'), 'Invalid', /"stone"/],
    [() => world.setBlock(0, 320, 0, 'stone'), 'OutOfRange', /319/],
    [() => (world.setBlock(0, 0, 0, 'stone'), world.save()), 'Unsaved', /save/],
  ];
  for (const [call, code, message] of cases) await assert.rejects(async () => call(), { name: 'ChunkboardError', code, message });
  pool.pause();
  const waiting = assert.rejects(world.area(0, 0, 50, 50, { payload: 'java' }).next(), { code: 'Closed' });
  const pids = pool.stats().workers.map((it) => it.pid);
  await Promise.all([pool.close(), waiting]);
  await assert.rejects(world.chunk(0, 0), { code: 'Closed' });
  await assert.rejects(pool.world(), { code: 'Closed' });
  await assert.rejects(world.save(), { code: 'Closed' });
  for (const pid of pids) assert.throws(() => process.kill(pid, 0), { code: 'ESRCH' });
});

test('a viewed chunk that cannot be loaded is an error event', async (t) => {
  const folder = folderFor(t);
  generate('--radius', '0', '--out', folder);
  run('truncate', '--size=100', join(folder, 'region/r.0.0.mca'));
  const [, world] = await open(t, {}, { folder });
  world.viewer(0, 0, { distance: 0 });
  const alive = setInterval(() => {}, 1000);
  const [error] = await once(world, 'error').finally(() => clearInterval(alive));
  assert.match(`${error.code} ${error.message}`, /^Failed .*r\.0\.0\.mca/);
});

test("packs give the command's digest, and their world keeps its edits", async (t) => {
  const [packs, folder] = [[resolve(here, '../../../game/density/example-pack')], folderFor(t)];
  const [pool, world] = await open(t, { packs }, { seed: 7, folder });
  const digests = [];
  for await (const { data } of world.area(-1, -1, 1, 1, { payload: 'digest' })) digests.push(data);
  assert.equal(sumDigests(digests), generate('--pack', packs[0], '--seed', '7', '--radius', '1').digest);
  await world.setBlock(1, 200, 1, 'gold_block');
  await pool.close();
  const [, again] = await open(t, { packs, folder }, { folder });
  assert.equal(blockAt(await again.chunk(0, 0), 1, 200, 1), 'gold_block');
  await assert.rejects(Pool.start({ packs, dimension: 'the_moon' }), { code: 'Invalid', message: /the_moon/ });
  await assert.rejects((await open(t, {}))[0].world({ folder }), { code: 'Refused', message: /data packs/ });
});

test("the features of packs give the command's digest, with structures and without", async (t) => {
  const packs = ['density/example-pack', 'features/sample-pack'].map((pack) => resolve(here, '../../../game', pack));
  // With this seed, that chunk has a hamlet.
  const flags = ['--pack', packs[0], '--pack', packs[1], '--features', '--seed', '7', '--area', '3,-7,3,-7'];
  const digestOf = async (options) => {
    const [, world] = await open(t, { packs, features: true, ...options }, { seed: 7 });
    const { data } = await world.chunk(3, -7, { payload: 'digest' });
    return sumDigests([data]);
  };
  const withStructures = await digestOf({});
  const without = await digestOf({ structures: false });
  assert.equal(withStructures, generate(...flags).digest);
  assert.equal(without, generate(...flags, '--no-structures').digest);
  assert.notEqual(withStructures, without);
  await assert.rejects(Pool.start({ features: true }), { code: 'Invalid', message: /features need data packs/ });
});
