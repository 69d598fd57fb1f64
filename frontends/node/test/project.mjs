// A user's project in a folder of its own, for tests that write their modules.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool } from 'chunkboard';

export const TRANSPORTS = ['processes', 'threads'];

/** @param {{ after(clean: () => unknown): void }} t @param {Record<string, string>} files by name */
export function project(t, files) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'chunkboard-')));
  const pools = [];
  t.after(async () => {
    await Promise.allSettled(pools.map((pool) => pool.close({ timeoutMs: 5000 })));
    rmSync(folder, { recursive: true, force: true });
  });
  symlinkSync(fileURLToPath(new URL('../../../node_modules', import.meta.url)), join(folder, 'node_modules'));
  const path = (name) => join(folder, name);
  const write = (name, text) => (mkdirSync(dirname(path(name)), { recursive: true }), writeFileSync(path(name), text));
  for (const [name, text] of Object.entries(files)) write(name, text);
  return {
    path,
    write,
    async start({ module = 'gen.mjs', ...options } = {}) {
      const pool = await Pool.start({ module: path(module), workers: 1, ...options });
      pools.push(pool);
      return pool;
    },
    node: (args, env) => spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8', timeout: 100_000, env: { ...process.env, ...env } }),
  };
}

/** The text of a function that declares one stage of one number. @param {string} run */
export const oneNumber = (run) => `(pipeline) => pipeline.stage('a', { type: Int32Array, length: 1 }, ${run})`;

/** The first number of a chunk. */
export const first = async (world, x, z, options) => (await world.chunk(x, z, options)).array[0];

/** @param {() => unknown} condition */
export async function until(condition) {
  while (!condition()) await sleep(2);
}
