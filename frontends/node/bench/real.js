// The part of stall.js that runs a real generator. Each sample is a process of its own, counted with all its workers from
// its start to its end. It reads /proc, so it needs Linux.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const SERVER = fileURLToPath(new URL('terrain-server.js', import.meta.url));
/** Each one's options for `Pool.start`. */
const SUBJECTS = { chunkboard: {}, 'chunkboard-lean': { transport: 'threads', priority: 'low' }, piscina: undefined };
const TICKS_PER_SECOND = 100;

/** The CPU time of this process's children that have ended, and of theirs. */
function childrensSeconds() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

/** The memory of a process and its descendants, where a page that several share counts once. */
function mibOf(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []);
    const kib = Number(/^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]);
    return children.reduce((sum, child) => sum + mibOf(child), kib / 1024);
  } catch {
    return 0; // It has just ended.
  }
}

async function sample(question) {
  const before = childrensSeconds();
  const running = promisify(execFile)(process.execPath, [SERVER, JSON.stringify(question)]);
  let peak = 0;
  const watch = setInterval(() => (peak = Math.max(peak, mibOf(running.child.pid))), 200);
  const { stdout } = await running.finally(() => clearInterval(watch));
  return { ...JSON.parse(stdout), cpu_seconds: childrensSeconds() - before, peak_mib: peak };
}

/** @param {(name: string, subject: string, metric: string, samples: number[]) => void} add */
export async function compareOnTerrain(add, { settings, side, rounds }) {
  const samples = new Map(Object.keys(SUBJECTS).map((subject) => [subject, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [subject, pool] of Object.entries(SUBJECTS)) {
      const free = await sample({ pool, settings, side, stalls: false });
      const stalled = await sample({ pool, settings, side, stalls: true });
      samples.get(subject).push({ free, stalled });
    }
  }
  const both = ({ free, stalled }) => [free, stalled];
  assert.equal(new Set([...samples.values()].flat().flatMap(both).map(({ sum }) => sum)).size, 1, 'the subjects have made different chunks');
  for (const [subject, pairs] of samples) {
    for (const metric of ['cpu_seconds', 'peak_mib']) add('deepslate', subject, metric, pairs.flatMap(both).map((run) => run[metric]));
    add('deepslate', subject, 'seconds', pairs.map(({ free }) => free.seconds));
    add('deepslate', subject, 'slowdown', pairs.map(({ free, stalled }) => stalled.seconds / free.seconds));
  }
}
