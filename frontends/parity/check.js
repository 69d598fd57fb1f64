// Usage: node check.js RUST_PROGRAM CPP_PROGRAM
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'chunkboard';
import ts from 'typescript';

const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const module = join(folder, 'generator.mjs');
const source = readFileSync(new URL('generator.mts', import.meta.url), 'utf8');
writeFileSync(module, ts.transpile(source, { target: 'es2023', module: 'esnext' }));
const { mix } = await import(module);
const any = (choices) => choices[Math.floor(Math.random() * choices.length)];

const inNode = (transport) => async (workers, grouping, seed, chaos) => {
  const pool = await Pool.start({ module, transport, workers, grouping: ['auto', 'each', 'all'][grouping] });
  const world = await pool.world({ seed });
  const rows = Array.from({ length: 16 }, (_, z) => world.area(-8, z - 8, 7, z - 8));
  const killed = new Set();
  let [digest, chunks] = [0, 0];
  for (const row of rows) {
    for await (const { x, z, array } of row) {
      digest = (digest + array.reduce(mix, mix(mix(1, x), z))) >>> 0;
      if (!chaos) continue;
      any(rows).setBand(any(['immediate', 'soon', 'idle']));
      const { pid } = any(pool.stats().workers);
      if (!pid || chunks++ % 16 > 0 || killed.has(pid)) continue;
      process.kill(pid, 'SIGKILL');
      killed.add(pid);
      await sleep(1);
    }
  }
  const deaths = pool.stats().worker_deaths;
  await pool.close();
  return [digest, deaths];
};
const inProgram = (program) => (...numbers) => execFileSync(program, numbers.map(String), { encoding: 'utf8' }).split(' ').map(Number);

const languages = { Rust: inProgram(process.argv[2]), 'C++': inProgram(process.argv[3]), TypeScript: inNode('processes'), threads: inNode('threads') };
const [expected] = languages.Rust(1, 0, 42, 0);
for (const [language, run] of Object.entries(languages)) {
  for (const workers of [1, 2, 8]) {
    for (const grouping of [0, 1, 2]) {
      for (const chaos of [0, 1]) {
        const [digest, deaths] = await run(workers, grouping, 42, chaos);
        assert.deepEqual([digest, deaths > 0], [expected, chaos === 1 && language !== 'threads'], `${language}, ${[workers, grouping, chaos]}`);
      }
    }
  }
  assert.notEqual((await run(2, 0, 43, 0))[0], expected);
}
console.log(`Rust, C++ and TypeScript give the digest ${expected}`);
