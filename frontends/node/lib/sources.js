// Which files a module's code has come from, so that one pool never runs two versions of it.
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { addon } from './addon.js';

/**
 * @typedef {object} Sources
 * @property {Record<string, string | null>} hashes by path, of each file that was loaded to declare the pipeline
 * @property {number} since when that began
 */

const startedAt = Date.now();

/** The executable is too large to read, and holds the code if it is a single one. @param {string} path */
function hash(path) {
  if (path !== process.execPath) return addon().hashFile(path);
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.size} ${stats.mtimeMs}` : null;
}

/** Only the debugger lists ES modules, whichever loader has read them. Only `require` lists JSON and addons. */
function loadedFiles() {
  const require = createRequire(process.execPath);
  const files = new Set([process.execPath, ...Object.keys(require.cache)]);
  const { Session } = /** @type {typeof import('node:inspector')} */ (require('node:inspector'));
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params: { url } }) => files.add(url.startsWith('file:///') ? fileURLToPath(url) : url));
  session.post('Debugger.enable');
  session.disconnect();
  return [...files].filter((path) => isAbsolute(path));
}

/** Those of what this thread has loaded. @returns {Sources} */
export const recordSources = () => ({ hashes: Object.fromEntries(loadedFiles().map((path) => [path, hash(path)])), since: startedAt });

/** @param {string} what */
const refusal = (what) => new Error(`${what} since the pool started, which runs one version of the code; a new pool gets the new one`);

/** Throws if a recorded file has other bytes now. @param {Sources} sources */
export function checkRecorded({ hashes }) {
  const changed = Object.keys(hashes).find((path) => hash(path) !== hashes[path]);
  if (changed) throw refusal(`${changed} has changed`);
}

/** Throws unless all that this thread has loaded is as it was. @param {Sources} sources */
export function checkLoaded(sources) {
  checkRecorded(sources);
  const loaded = new Set(loadedFiles());
  const missed = new Set(Object.keys(sources.hashes).filter((path) => !loaded.has(path)).map((path) => basename(path)));
  for (const path of [...loaded].filter((path) => !(path in sources.hashes))) {
    // As when a link has been turned to another release.
    if (missed.has(basename(path))) throw refusal(`${path} has taken another file's place`);
    // Only workers load this one, so it has no hash. If it is newer than this worker, the set-up has written it.
    const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
    if (changedAt > sources.since && changedAt < startedAt) throw refusal(`${path} has changed`);
  }
}
