import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { first, project, until } from './project.mjs';

const FILES = {
  'gen.mjs': `export default (pipeline) => {
    const blocks = pipeline.stage('blocks', { type: Int32Array, length: 2, exact: true }, (task) => (task.z === 99 ? [1] : [task.x, task.z]));
    pipeline.stage('packet', { type: Int32Array, length: 2, reads: [[blocks, 0]] }, (task) => task.input(blocks));
  };`,
};
const payload = 'blocks';

/** A store in memory that counts its loads. */
function mapStore(entries, more) {
  const kept = new Map(entries);
  const loads = [];
  const load = async (x, z) => (loads.push(`${x},${z}`), kept.get(`${x},${z}`));
  const save = async (chunks) => chunks.forEach(({ x, z, array }) => kept.set(`${x},${z}`, array));
  return { kept, loads, payload, load, save, ...more };
}

test('a store is asked only for what it has, by a function or by a list', async (t) => {
  const pool = await project(t, FILES).start();
  for (const has of [async (x) => x === 1 || x === 3, [[1, 0]]]) {
    const store = mapStore([['1,0', Int32Array.of(100, 0)]], { has });
    const world = await pool.world({ store });
    assert.deepEqual([await first(world, 1, 0), await first(world, 2, 0), await first(world, 3, 0)], [100, 2, 3]);
    store.kept.set('3,0', Int32Array.of(300, 0));
    world.forget(3, 0);
    assert.equal(await first(world, 3, 0), 300);
    assert.deepEqual([...new Set(store.loads)], ['1,0', '3,0']);
  }
});

test('generated chunks are saved when that is asked for, and never over an edit', async (t) => {
  const pool = await project(t, FILES).start();
  const [store, plain] = [mapStore([], { saveGenerated: true }), mapStore()];
  const worlds = [await pool.world({ store }), await pool.world({ store: plain })];
  for (const world of worlds) {
    for await (const { x, z } of world.area(0, 0, 11, 11)) if (x === z) await world.edit(x, z, (array) => void (array[0] += 1000), { payload });
    await world.save();
  }
  assert.deepEqual([store.kept.size, plain.kept.size], [144, 12]);
  await worlds[0].chunk(50, 0);
  await until(() => store.kept.has('50,0'));
  pool.pause();
  await worlds[0].chunk(51, 0);
  await pool.close();
  assert.equal(store.kept.size, 146);
  for (const [key, [x, z]] of store.kept) assert.deepEqual([`${x % 1000},${z}`, x >= 1000], [key, x % 1000 === z]);
});

test('a failure to save generated chunks is told, and they are tried again', async (t) => {
  const store = mapStore([], { saveGenerated: true });
  const { save } = store;
  const world = await (await project(t, FILES).start()).world({ store });
  store.save = () => Promise.reject(new Error('the disk is full'));
  world.on('error', () => {});
  await world.chunk(4, 5);
  await assert.rejects(world.save(), { code: 'Unsaved', x: 4, z: 5, message: /the disk is full/ });
  store.save = save;
  await world.close();
  assert.deepEqual([...store.kept.keys()], ['4,5']);
});

test('closing gives up on a store that hangs, and says what is unsaved', async (t) => {
  const { start } = project(t, FILES);
  const never = () => new Promise(() => {});
  const pool = await start();
  const world = await pool.world({ store: mapStore([], { save: never }) });
  await world.edit(2, 3, Int32Array.of(1, 1), { payload });
  await assert.rejects(world.close({ timeoutMs: 20 }), { code: 'TimedOut' });
  await assert.rejects(pool.close({ timeoutMs: 20 }), { code: 'Unsaved', x: 2, z: 3, message: /had not answered/ });

  let isLoading = false;
  const other = await start();
  const lost = assert.rejects((await other.world({ store: { load: () => ((isLoading = true), never()) } })).chunk(0, 0), { code: 'Closed' });
  await until(() => isLoading);
  await Promise.all([other.close({ timeoutMs: 20 }), lost]);
});

test("closing waits for an edit's function that asks for a chunk, and tells of one that fails", async (t) => {
  const { start } = project(t, FILES);
  for (const closesWorld of [false, true]) {
    const [pool, store] = [await start(), mapStore()];
    const world = await pool.world({ store });
    await world.edit(0, 0, async (array) => void (array[0] = (await world.chunk(7, 0)).array[0]), { payload });
    await (closesWorld ? world : pool).close();
    assert.deepEqual([...store.kept.get('0,0')], [7, 0]);
  }
  const pool = await start();
  await (await pool.world({ store: mapStore() })).edit(3, 4, () => assert.fail('no such block'), { payload });
  await assert.rejects(pool.close(), { code: 'Failed', x: 3, z: 4, message: /no such block/ });
});

test('an edit that the store could not give back is refused', async (t) => {
  const { start } = project(t, { ...FILES, 'builtin.mjs': 'export default (pipeline) => pipeline.builtin();' });
  const pool = await start();
  for (const [kept, edited] of [['packet', 'blocks'], ['blocks', 'packet']]) {
    const world = await pool.world({ store: mapStore([], { payload: kept }) });
    await assert.rejects(world.edit(1, 2, () => {}, { payload: edited }), { code: 'Invalid', stage: edited, x: 1, z: 2, message: /could not give back/ });
  }
  const world = await (await start({ module: 'builtin.mjs' })).world({ store: mapStore() });
  assert.throws(() => world.setBlock(0, 0, 0, 'stone'), { code: 'Invalid', message: /use world.edit, or a folder/ });
});

test('an exact stage takes no other length from its code, a store or an edit', async (t) => {
  const world = await (await project(t, FILES).start()).world({ store: mapStore([['1,0', Int32Array.of(1)]]) });
  const message = /has 4 bytes, where the stage declares exactly 8/;
  await assert.rejects(world.chunk(0, 99), { stage: payload, x: 0, z: 99, message });
  await assert.rejects(world.chunk(1, 0), { stage: payload, x: 1, z: 0, message });
  await assert.rejects(world.edit(2, 0, Int32Array.of(1), { payload }), { code: 'Invalid', message });
});

test("a viewer's distance can change, and its errors say where", async (t) => {
  const world = await (await project(t, FILES).start()).world();
  let seen = 0;
  const viewer = world.on('chunk', () => seen++).on('left', () => seen--).viewer(0, 0, { distance: 1 });
  for (const [distance, count] of [[1, 9], [3, 49], [0, 1]]) {
    viewer.setDistance(distance);
    await until(() => seen === count);
  }
  assert.throws(() => viewer.setDistance(1e6), { code: 'Invalid', message: /view distance/ });
  viewer.moveTo(5, 99);
  const alive = setInterval(() => {}, 1000);
  const [error] = await once(world, 'error').finally(() => clearInterval(alive));
  assert.deepEqual([error.stage, error.x, error.z, error.viewed], ['blocks', 5, 99, { x: 5, z: 99, payload: 'packet' }]);
});
