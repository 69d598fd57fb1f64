// One trial of soak.js. Usage: node soak-server.js TRANSPORT SEED [abort]
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'chunkboard';

const [transport, seed, planted] = process.argv.slice(2);
if (planted) process.kill(process.pid, 'SIGABRT');
let state = Number(seed);
/** From 0 up to 1. */
function random() {
  state = (state + 0x9e3779b9) | 0;
  const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0) / 2 ** 32;
}

/** A pool with tasks in flight. */
async function busyPool() {
  const priority = random() < 0.25 ? 'beside-game' : 'normal';
  const pool = await Pool.start({ module: new URL('soak-stages.js', import.meta.url), transport, priority, workers: 1, deadlineMs: 40, heap: 2 ** 24 });
  const world = await pool.world();
  world.on('error', () => {}).viewer(0, 0, { distance: 100 * Math.round(random()) });
  return { pool, world };
}

/** Has a stage misbehave, and waits until that has cost its worker. @param {number} z which way */
async function misbehave({ pool, world }, z) {
  const cancel = new AbortController();
  const losses = () => pool.stats().reruns + pool.stats().failures;
  await sleep(20 * random());
  const before = losses();
  const failed = world.chunk(Math.floor(1000 * random()), z, { payload: 'lent', signal: cancel.signal }).catch(() => {});
  while (losses() === before) await sleep(2);
  cancel.abort();
  await failed;
}

const first = await busyPool();
for (const z of random() < 0.5 ? [1000, 2000] : [2000, 1000]) await misbehave(first, z);
// A replacement may still be starting.
await sleep(100 * random() ** 2);
await first.pool.close();
console.log('closed');

const starting = busyPool();
await (random() < 0.3 ? sleep(200 * random()) : starting.then(() => sleep(40 * random())));
console.log('exiting');
process.exit(0);
