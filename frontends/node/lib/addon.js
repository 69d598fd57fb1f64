// Finds the addon, and the files that lie beside it or in this package.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { brief } from './brief.js';
import { ChunkboardError } from './errors.js';

/** A generator that is bundled by itself has a copy of this file, and must share the addon. */
const LOADED = Symbol.for('chunkboard.addon');
const shared = /** @type {{ [LOADED]?: { exports: import('./native.js').Addon, path: string } }} */ (globalThis);

/** @param {string | URL} file a URL, or a path from the working folder */
export const pathOf = (file) => (/^file:/.test(String(file)) ? fileURLToPath(file) : resolve(String(file)));

/** A file of this package, unless this code has been bundled away from it. @param {string} relative */
export function ownFile(relative) {
  try {
    const path = fileURLToPath(new URL(relative, import.meta.url));
    return import.meta.url.endsWith('/lib/addon.js') && existsSync(path) ? path : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Loads the addon from `file`, for a bundled program that needs it before `Pool.start`. Once it is loaded this does nothing.
 * @param {string | URL} [file] default: the package's own
 */
export function loadAddon(file = brief?.addon) {
  if (shared[LOADED]) return;
  const system = `${process.platform}-${process.arch}`;
  const path = file === undefined ? ownFile(`../native/${system}/chunkboard.node`) : pathOf(file);
  if (path === undefined) {
    const advice = 'in a bundle, give its path as the option "addon"; in the source, run "npm run build" in frontends/node';
    throw new ChunkboardError('System', `chunkboard finds no addon for ${system}: ${advice}`);
  }
  if (!existsSync(path)) throw new ChunkboardError('Invalid', `there is no addon at ${path}`);
  const library = { exports: /** @type {import('./native.js').Addon} */ ({}), path };
  process.dlopen(library, path);
  shared[LOADED] = library;
}

function loaded() {
  if (!shared[LOADED]) loadAddon();
  return /** @type {NonNullable<typeof shared[typeof LOADED]>} */ (shared[LOADED]);
}

export const addon = () => loaded().exports;
export const addonPath = () => loaded().path;
/** What runs the built-in world where there is no module. */
export const workerProgram = () => join(dirname(addonPath()), `chunkboard-worker${process.platform === 'win32' ? '.exe' : ''}`);
