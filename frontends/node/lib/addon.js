// Finds the addon and its worker program, which lie side by side in this package.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const system = `${process.platform}-${process.arch}`;
const folder = fileURLToPath(new URL(`../native/${system}/`, import.meta.url));
if (!existsSync(`${folder}chunkboard.node`)) {
  throw new Error(`chunkboard has no addon for ${system}; run "npm run build" in frontends/node of its source`);
}

/** @type {import('./native.js').Addon} */
export const addon = createRequire(import.meta.url)(`${folder}chunkboard.node`);
export const workerProgram = `${folder}chunkboard-worker${process.platform === 'win32' ? '.exe' : ''}`;
