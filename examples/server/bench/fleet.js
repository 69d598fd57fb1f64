// The event loop's delay in a server with 20 bots: with generation paused, under chunkboard's
// preload, and under a JavaScript generator's. Then the same with the bots gone, since their process
// takes a core. Usage: node fleet.js [--quick]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, loadavg, setPriority, tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { startServer } from '../src/server.js';

const [ROUNDS, WINDOW_MS] = process.argv.includes('--quick') ? [3, 1500] : [5, 3000];
const cores = availableParallelism();
const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
const server = await startServer({ folder, seed: '42', port: 0, distance: 4 });
const bots = fork(new URL('bots.js', import.meta.url), [server.address.port, 20], { stdio: ['ignore', 2, 2, 'ipc'] });
// Players have machines of their own, so theirs is no claim on the server's cores.
setPriority(bots.pid, 19);
await once(bots, 'message');
const threads = Array.from({ length: cores }, () => new Worker(new URL('javascript-generator.js', import.meta.url)));

let row = 1000;
/** Each calls `count` for every chunk that reaches the event loop, until `signal` aborts. */
const subjects = {
  async paused(signal) {
    server.pool.pause();
    await once(signal, 'abort');
    server.pool.resume();
  },
  control: (signal) => subjects.paused(signal),
  async chunkboard(signal, count) {
    const chunks = server.world.area(0, (row += 1000), 127, row + 900, { payload: 'java_compressed' });
    while (!signal.aborted) count(await chunks.next());
    await chunks.return();
  },
  'diamond-square': (signal, count) =>
    Promise.all(
      threads.map(async (thread) => {
        while (!signal.aborted) {
          thread.postMessage({ z: row++, width: 8 });
          await new Promise((resolve) => thread.on('message', ({ last }) => count() && last && resolve()));
          thread.removeAllListeners('message');
        }
      }),
    ),
};

async function sample(subject) {
  const [abort, delay] = [new AbortController(), monitorEventLoopDelay({ resolution: 1 })];
  let chunks = 0;
  const running = subject(abort.signal, () => ++chunks);
  const start = performance.now();
  delay.enable();
  await sleep(WINDOW_MS);
  delay.disable();
  const result = { delay_p99_ms: delay.percentile(99) / 1e6, chunks_per_second: (1e3 * chunks) / (performance.now() - start) };
  abort.abort();
  await running;
  await sleep(200);
  return result;
}

async function measure(name) {
  const samples = Object.fromEntries(Object.keys(subjects).map((subject) => [subject, []]));
  // The first round warms the compilers up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [subject, run] of Object.entries(subjects)) samples[subject].push(await sample(run));
  }
  return Object.entries(samples).flatMap(([subject, all]) => {
    const added = all.map((it, round) => ({ ...it, added_delay_p99_ms: it.delay_p99_ms - samples.paused[round].delay_p99_ms }));
    return Object.keys(added[0]).map((metric) => {
      const values = added.slice(1).map((it) => Number(it[metric].toFixed(2))).sort((a, b) => a - b);
      return { case: name, subject, metric, median: values[values.length >> 1], min: values[0], max: values.at(-1) };
    });
  });
}

const fleet = await measure('fleet');
bots.kill();
console.log(JSON.stringify({ load_average: loadavg()[0], cores, rows: [...fleet, ...(await measure('no-bots'))] }));
await Promise.all([server.stop(), ...threads.map((thread) => thread.terminate())]);
rmSync(folder, { recursive: true });
