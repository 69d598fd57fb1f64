import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool, biomeName, blockId, checkPurity } from 'chunkboard';

const module = new URL('stages.js', import.meta.url);
const node = (...args) => execFileSync('node', args, { cwd: fileURLToPath(new URL('.', module)), encoding: 'utf8', stdio: 'pipe', timeout: 60_000 });
const first = async (world, x, z, payload = 'sum') => (await world.chunk(x, z, { payload })).array[0];

async function open(t, options, worldOptions) {
  const pool = await Pool.start({ module, workers: 1, ...options });
  t.after(() => pool.close());
  return [pool, await pool.world(worldOptions)];
}

function fileFor(t) {
  const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'file');
}

async function until(condition) {
  while (!condition()) await sleep(2);
}

test("the guide's generator runs, and is short", () => {
  assert.match(node('../examples/orchard-main.js'), /^[1-9]\d* leaves hang/);
  assert.ok(readFileSync(new URL('../examples/orchard.js', module), 'utf8').split('\n').length < 40);
});

for (const transport of ['processes', 'threads']) {
  for (const length of [2, 5000]) {
    test(`on ${transport}, arrays of ${length} are read, and each mistake fails its chunk by name`, async (t) => {
      const [pool, world] = await open(t, { transport, settings: { length } });
      assert.equal(pool.stats().settings.transport, transport);
      assert.equal(await first(world, 4, 9), 36);
      assert.equal(await first(await pool.world({ context: { offset: 100 } }), 4, 9), 936);
      for await (const chunk of world.area(0, 10, 60, 40, { payload: 'base', band: 'immediate' })) assert.equal(chunk.array[length - 1], chunk.x);
      const mistakes = {
        1: /RangeError: no ore at this depth at dig \(stages\.js:\d+:\d+\) at /,
        4: /needs 1000000 items, over the/,
        5: /Error: late/,
        6: /an array was kept past its task/,
        7: /cannot be used after its function has returned/,
        8: /as only a decoration stage can/,
        11: /it read base, which is not an array stage among its reads/,
      };
      if (length === 2) mistakes[9] = /gave its output's buffer away/;
      // A worker's first task has nothing to misuse yet, and there are three workers.
      const make = async (x) => {
        for (let seed = 0; seed < 4; seed++) await first(await pool.world({ seed }), x, 0, 'base');
      };
      for (const [x, message] of Object.entries(mistakes)) await assert.rejects(make(Number(x)), { code: 'Failed', message });
      assert.equal(pool.stats().worker_deaths, 0);
    });
  }

  test(`on ${transport}, an endless loop, a full heap and an exit each cost a worker, three times`, async (t) => {
    const [pool, world] = await open(t, { transport, deadlineMs: 700, heap: 2 ** 25 });
    const causes = transport === 'processes' ? { 2: /deadline/, 3: /SIGABRT|SIGTRAP/, 10: /code 7/ } : { 2: /stopped/, 3: /stopped/, 10: /stopped/ };
    for (const [x, message] of Object.entries(causes)) await assert.rejects(first(world, Number(x), 0, 'base'), { code: 'Failed', message });
    assert.ok(pool.stats().reruns >= 6);
    assert.equal(await first(world, 2, 9), 18);
  });

  test(`on ${transport}, features and stages build on the built-in world`, async (t) => {
    const [, world] = await open(t, { transport, settings: { builtin: true } }, { seed: 42 });
    const { array } = await world.chunk(1, -1);
    assert.deepEqual([array[16 * 5 + 3], array.filter((it) => it === blockId('gold_block')).length], [blockId('gold_block'), 1]);
    assert.ok(Number.isInteger((await world.spawnPoint()).y));
  });
}

test("a module's features and stages follow the terrain of packs", async (t) => {
  const packs = [fileURLToPath(new URL('../../../game/density/example-pack', import.meta.url))];
  const [, world] = await open(t, { packs, settings: { builtin: true } }, { seed: 7 });
  const { array } = await world.chunk(1, -1);
  assert.deepEqual([array[16 * 5 + 3], array.filter((it) => it === blockId('gold_block')).length], [blockId('gold_block'), 1]);
});

test("a generator gives Java's published first long", async (t) => {
  assert.equal(await first((await open(t, {}, { seed: 42 }))[1], 0, 0, 'draws'), -5025562857975149833n);
});

test('a module that cannot be used is refused with its cause', async (t) => {
  const file = `${fileFor(t)}.mjs`;
  await assert.rejects(Pool.start({ module: file }), { code: 'Invalid', message: /Cannot find module/ });
  writeFileSync(`${file}2.mjs`, 'export default (pipeline) => { if (process.argv.includes("--chunkboard-worker")) throw new Error("not here"); pipeline.builtin(); };');
  await assert.rejects(Pool.start({ module: `${file}2.mjs` }), { code: 'Refused', message: /not here/ });
  const mistakes = { generator: /is a generator function/, reads: /pairs of a stage and a radius/, step: /"vegetation" is not one of: raw_generation/ };
  for (const [mistake, message] of Object.entries(mistakes)) await assert.rejects(Pool.start({ module, settings: { mistake } }), { code: 'Invalid', message });
});

test('a module that breaks while its pool runs ends requests, on either transport', async (t) => {
  for (const transport of ['processes', 'threads']) {
    const broken = fileFor(t);
    const [, world] = await open(t, { transport, settings: { broken } });
    await Promise.all([first(world, 0, 9), sleep(500)]);
    writeFileSync(broken, '');
    await assert.rejects(first(world, 10, 0, 'base'), { message: /no worker|JavaScript/ });
  }
});

test('threads step in where no process can be started', () => {
  const script = `process.execPath = '/absent'; const { Pool } = await import('chunkboard');
    const pool = await Pool.start({ module: 'stages.js' });
    console.log(pool.stats().settings.transport, (await (await pool.world()).chunk(1, 9, { payload: 'sum' })).array[0]);`;
  assert.equal(node('--input-type=module', '-e', script), 'threads 9\n');
});

test('an async store supplies chunks, and gets edits though they outgrow the budget', async (t) => {
  const saved = new Map([['7,9', Int32Array.of(1000)]]);
  let failures = 1;
  const store = {
    payload: 'base',
    load: async (x, z) => (await sleep(1), x === 50 ? Promise.reject(new Error('the disk is gone')) : saved.get(`${x},${z}`)),
    save: async (chunks) => {
      await sleep(1);
      if (failures-- > 0) throw new Error('try later');
      for (const { x, z, array } of chunks) saved.set(`${x},${z}`, array.subarray(-1).slice());
    },
  };
  const [pool, world] = await open(t, { settings: { length: 16384 }, memory: 2 ** 23 }, { store });
  assert.equal(await first(world, 7, 9), 1056);
  await assert.rejects(first(world, 50, 9), { message: /the disk is gone/ });
  saved.set('7,9', Int32Array.of(2000));
  world.forget(6, 8, 8, 10);
  assert.equal(await first(world, 7, 9), 2056);

  world.on('error', (error) => assert.match(error.message, /try later/));
  await world.edit(7, 9, (array) => (array[0] += 1), { payload: 'base' });
  assert.equal(await first(world, 7, 9), 2057);
  await world.save().catch(() => world.save());
  assert.equal(saved.get('7,9')[0], 2001);
  await sleep(5100);
  for (let z = 1; z <= 500; z++) {
    await world.edit(-9, z, new Int32Array(16384).fill(z), { payload: 'base' });
    assert.ok(pool.stats().board.unsaved_edit_bytes < 2 ** 22);
  }
  await pool.close();
  for (let z = 1; z <= 500; z++) assert.equal(saved.get(`-9,${z}`)[0], z);
});

test('a process that ends by itself saves to its store, and one that is made to exit says that it could not', () => {
  const script = `const { Pool } = await import('chunkboard');
    const store = { payload: 'base', load() {}, save: async (chunks) => console.log('saved', chunks[0].array[0]) };
    const world = await (await Pool.start({ module: 'stages.js' })).world({ store });
    world.viewer(0, 9, { payload: 'base', distance: 0 });
    await world.edit(0, 9, Int32Array.of(5), { payload: 'base' });`;
  assert.equal(node('--input-type=module', '-e', script), 'saved 5\n');
  assert.throws(() => node('--input-type=module', '-e', `${script} process.exit();`), { status: 1, stderr: /await pool.close\(\) first/ });
});

test('each viewer hears of its own chunks', async (t) => {
  const [, world] = await open(t);
  const viewers = [0, 1].map((x) => world.viewer(x, 9, { payload: 'sum', distance: 1 }));
  const seen = viewers.map((viewer) => {
    const chunks = new Set();
    viewer.on('entered', ({ x, z }) => chunks.add(`${x},${z}`)).on('exited', ({ x, z }) => chunks.delete(`${x},${z}`));
    return chunks;
  });
  await until(() => seen.every((it) => it.size === 9));
  viewers[0].moveTo(1, 9);
  await until(() => seen[0].has('2,8') && seen[0].has('2,9') && seen[0].has('2,10') && seen[0].size === 9);
  assert.deepEqual(seen[0], seen[1]);
});

test('the purity check finds a counter', async () => {
  const orchard = new URL('../examples/orchard.js', module);
  await checkPurity({ module: orchard, radius: 1 });
  await assert.rejects(checkPurity({ module, settings: { impure: true, tame: true } }), { code: 'Failed', message: /"base" is not pure/ });
});

test("the built-in world's shapes agree with its blocks", async (t) => {
  const [, world] = await open(t, { module: undefined }, { seed: 42 });
  world.setBlock(3, 300, 5, 'stone');
  const [heightmap, biomes, collision, mesh] = await Promise.all(
    ['heightmap', 'biomes', 'collision', 'mesh'].map(async (payload) => (await world.chunk(0, 0, { payload })).data),
  );
  assert.deepEqual([await world.getBlock(3, 300, 5), heightmap.readInt16LE(2 * (16 * 5 + 3))], [blockId('stone'), 301]);
  assert.deepEqual([biomes.length, typeof biomeName(biomes[0])], [1536, 'string']);
  const boxes = Array.from({ length: collision.length / 12 }, (_, box) => [0, 1, 2, 3, 4, 5].map((at) => collision.readInt16LE(12 * box + 2 * at)));
  assert.deepEqual(boxes.filter((it) => it[1] === 300), [[3, 300, 5, 4, 301, 6]]);
  const quads = [0, 8, 16].reduce((sum, at) => sum + Number(mesh.readBigUInt64LE(at)), 0);
  assert.equal(mesh.length, 24 + 32 * quads);
  const vertices = Array.from({ length: 4 * quads }, (_, at) => mesh.subarray(24 + 8 * at));
  const top = vertices.filter((it) => it.readInt16LE(2) === 301 && it[6] === 3).map((it) => `${it[0]},${it[1]},${it.readUInt16LE(4)},${it[7]}`);
  assert.deepEqual(top.sort(), ['3,5,1,240', '3,6,1,240', '4,5,1,240', '4,6,1,240']);
});
