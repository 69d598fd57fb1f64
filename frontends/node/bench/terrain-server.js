// One sample of real.js: a whole process that starts a pool, generates a square and ends. Its argument is JSON.
import { availableParallelism } from 'node:os';
import { startStalling } from './stalling.js';

const { pool: options, settings, side, stalls } = JSON.parse(process.argv[2]);
const module = new URL('terrain.js', import.meta.url);
const workers = availableParallelism();
let sum = 0;
const add = (array) => (sum = (sum + array.reduce((hash, block) => (Math.imul(hash, 31) + block) | 0, 0)) | 0);

async function onBoard() {
  const { Pool } = await import('chunkboard');
  const pool = await Pool.start({ module, settings, workers, ...options });
  const generate = async () => {
    for await (const { array } of (await pool.world()).area(0, 0, side - 1, side - 1)) add(array);
  };
  return { generate, close: () => pool.close() };
}

async function onPiscina() {
  const { Piscina } = await import('piscina');
  // With a second task at hand, a worker does not wait for a stalled main thread.
  const pool = new Piscina({ filename: module.href, name: 'run', minThreads: workers, maxThreads: workers, concurrentTasksPerWorker: 2 });
  const generate = () => Promise.all(Array.from({ length: side * side }, (_, at) => pool.run({ settings, x: at % side, z: Math.floor(at / side) }).then(add)));
  return { generate, close: () => pool.destroy() };
}

const { generate, close } = await (options ? onBoard() : onPiscina());
const stopStalling = stalls ? startStalling() : () => {};
const start = performance.now();
await generate();
const seconds = (performance.now() - start) / 1e3;
stopStalling();
await close();
console.log(JSON.stringify({ sum, seconds }));
