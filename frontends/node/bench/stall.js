// Usage: node stall.js [--json] [--quick] [--only busy|deepslate] [--pack FOLDER] [--side CHUNKS]
// The same JavaScript tasks and dependencies on chunkboard and on piscina, with and without a main thread that is
// away for 45 ms of every 50. It sleeps meanwhile, so that both subjects keep every core. The tasks are busy work,
// and then deepslate on the example pack, or on the overworld of the game's unpacked data.
import assert from 'node:assert/strict';
import { availableParallelism, loadavg } from 'node:os';
import { monitorEventLoopDelay, performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Pool } from 'chunkboard';
import { Piscina } from 'piscina';
import { compareOnTerrain } from './real.js';
import { startStalling } from './stalling.js';
import { STAGES, spin } from './tasks.js';

const module = new URL('tasks.js', import.meta.url);
const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
const { json, quick: isQuick, only, pack, side: terrainSide } = parseArgs({ options: { json: flag, quick: flag, only: text, pack: text, side: text } }).values;
const cores = availableParallelism();
const report = { load_average: loadavg()[0], cores, rows: [] };
const tasksFor = (side) => side ** 2 + (side + 2) ** 2 + (side + 4) ** 2;

function add(name, subject, metric, samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  report.rows.push({ case: name, subject, metric, median: sorted[(sorted.length - 1) >> 1], min: sorted[0], max: sorted.at(-1) });
}

// The loop's result is kept: without that, the compiler leaves out most of it.
function roundsFor(ms) {
  let state = 1;
  const times = Array.from({ length: 99 }, () => {
    const start = performance.now();
    state = spin(1e5, state);
    return performance.now() - start;
  });
  assert.ok(Number.isInteger(state));
  return Math.round((1e5 * ms) / times.toSorted((a, b) => a - b)[49]);
}

async function onBoard(rounds) {
  const pool = await Pool.start({ module, settings: { rounds }, workers: cores });
  const generate = async (side) => {
    const world = await pool.world();
    let sum = 0;
    for await (const { array } of world.area(0, 0, side - 1, side - 1)) sum = (sum + array[0]) | 0;
    await world.close();
    return sum;
  };
  return { generate, pool, close: () => pool.close() };
}

/**
 * Each task is one promise, made once, and every task that is ready is queued at once. So many may be sent to each
 * worker ahead of time that it has work for a whole stall, if any is ready.
 */
function onPiscina(rounds, ahead) {
  const pool = new Piscina({ filename: module.href, name: 'run', minThreads: cores, maxThreads: cores, concurrentTasksPerWorker: ahead });
  const generate = async (side) => {
    const made = STAGES.map(() => new Map());
    const task = (stage, x, z) => {
      const key = (x + 8) * 65536 + z;
      if (!made[stage].has(key)) {
        const inputs = Array.from({ length: stage > 0 ? 9 : 0 }, (_, at) => task(stage - 1, x + (at % 3) - 1, z + Math.floor(at / 3) - 1));
        made[stage].set(key, Promise.all(inputs).then((values) => pool.run({ rounds, x, z, inputs: values })));
      }
      return made[stage].get(key);
    };
    const chunks = await Promise.all(Array.from({ length: side * side }, (_, at) => task(2, at % side, Math.floor(at / side))));
    return chunks.reduce((sum, value) => (sum + value) | 0, 0);
  };
  return { generate, close: () => pool.destroy() };
}

async function timed(subject, side, stalls) {
  const stopStalling = stalls ? startStalling() : () => {};
  const start = performance.now();
  const sum = await subject.generate(side);
  stopStalling();
  return { sum, seconds: (performance.now() - start) / 1e3 };
}

async function compareOnBusyWork() {
  for (const [name, ms, side] of [['1ms', 1, isQuick ? 24 : 44], ['10ms', 10, isQuick ? 7 : 13]]) {
    const rounds = roundsFor(ms);
    const subjects = { chunkboard: await onBoard(rounds), piscina: onPiscina(rounds, Math.ceil(64 / ms)), 'piscina-defaults': onPiscina(rounds, 1) };
    const samples = Object.keys(subjects).map(() => []);
    for (const subject of Object.values(subjects)) await subject.generate(2);
    for (let round = 0; round < (isQuick ? 1 : 5); round++) {
      for (const [nth, subject] of Object.values(subjects).entries()) samples[nth].push([await timed(subject, side, false), await timed(subject, side, true)]);
    }
    assert.equal(new Set(samples.flat(2).map((it) => it.sum)).size, 1, 'the subjects have made different chunks');
    for (const [nth, [subject, { close }]] of Object.entries(subjects).entries()) {
      add(name, subject, 'seconds', samples[nth].map(([free]) => free.seconds));
      add(name, subject, 'slowdown', samples[nth].map(([free, stalled]) => stalled.seconds / free.seconds));
      await close();
    }
  }

  // The workers' CPU time for each task, two thirds of which have nine inputs; all of it is put down to those.
  const trivial = await onBoard(0);
  const cpu = () => trivial.pool.stats().workers.reduce((sum, it) => sum + it.cpu_seconds, 0);
  const costs = [];
  for (let round = 0; round < 4; round++) {
    const before = cpu();
    await trivial.generate(200);
    costs.push((1e6 * (cpu() - before)) / (tasksFor(200) - 204 ** 2));
  }
  add('0ms', 'chunkboard', 'task_us', costs.slice(1));
  await trivial.close();

  const busy = await onBoard(roundsFor(1));
  const delays = { idle: [], chunkboard: [] };
  for (let round = 0; round < (isQuick ? 1 : 5); round++) {
    for (const [subject, load] of [['idle', () => sleep(3000)], ['chunkboard', () => busy.generate(44)]]) {
      const monitor = monitorEventLoopDelay({ resolution: 1 });
      monitor.enable();
      await load();
      monitor.disable();
      delays[subject].push(monitor.percentile(99) / 1e6);
    }
  }
  for (const [subject, samples] of Object.entries(delays)) add('1ms', subject, 'loop_delay_p99_ms', samples);
  await busy.close();
}

if (only !== 'deepslate') await compareOnBusyWork();
if (only !== 'busy') {
  const example = { pack: fileURLToPath(new URL('../../../game/density/example-pack', import.meta.url)), noiseSettings: 'isles:isles' };
  const settings = pack ? { pack, noiseSettings: 'minecraft:overworld' } : example;
  await compareOnTerrain(add, { settings, side: Number(terrainSide ?? (isQuick ? 2 : 4)), rounds: isQuick ? 1 : 3 });
}

if (json) console.log(JSON.stringify(report));
else console.table(report.rows), console.log(`${cores} cores, load average ${report.load_average} at the start.`);
