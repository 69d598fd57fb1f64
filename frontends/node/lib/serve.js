// What runs in the processes and threads that a pool starts. Only these load a generator's module.
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parentPort } from 'node:worker_threads';
import { addon } from './addon.js';
import { brief } from './brief.js';
import { ChunkboardError, describe, fromNative } from './errors.js';
import { printAtOnce } from './output.js';
import { Declared, Pipeline } from './pipeline.js';
import { checkLoaded, checkRecorded, recordSources } from './sources.js';
import { runner } from './task.js';

/** @import { NativeWorker, Next, Options } from './native.js' */
/** A module's default export. @typedef {(pipeline: Pipeline, settings: any) => unknown} Declare */
/** Without a `url`, it is what `runWorker` is given. The settings are JSON. @typedef {{ url?: string, settings: string }} Target */
/** What the module declared when the pool started, and from which files. @typedef {{ declared: string, sources: import('./sources.js').Sources }} Findings */
/** @typedef {Target & Findings} Loading */
/** @typedef {{ options: Options, seed: string, context: string, radius: number }} Check */
/** @typedef {Target & { check?: Check }} Question */

/** What a worker's loop pauses for, beside tasks. */
const [END, TURN] = [0, 1];

/** Rejects what is being awaited, once nothing is left that could settle it. @type {((error: Error) => void) | undefined} */
let giveUp;

/** @template T @param {Promise<T>} promise @returns {Promise<T>} */
function unlessStuck(promise) {
  return new Promise((resolve, reject) => {
    giveUp = reject;
    promise.then(resolve, reject);
  });
}

/** Compilers that emit CommonJS wrap a default export once more, and loaders again. @param {any} exported @returns {Declare} */
function defaultOf(exported) {
  const found = [exported.default, exported.default?.default, exported.default?.default?.default].find((each) => typeof each === 'function');
  if (!found) throw new TypeError('its default export must be a function that declares the stages');
  return found;
}

/** Some loaders hook only `require`, as tsx does in a thread of Node 20. @param {string} url */
function importOrRequire(url) {
  return import(url).catch((error) => {
    const require = createRequire(url);
    if (error?.code !== 'ERR_UNKNOWN_FILE_EXTENSION' || !(extname(fileURLToPath(url)) in require.extensions)) throw error;
    return { default: require(fileURLToPath(url)) };
  });
}

/** @param {Target} target @param {Declare} [given] */
async function declare({ url, settings }, given) {
  const declared = new Declared();
  if (url === undefined && !given) throw new TypeError('give Pool.start a module, or runWorker the function that declares the stages');
  await (url === undefined ? defaultOf({ default: given }) : defaultOf(await importOrRequire(url)))(new Pipeline(declared), JSON.parse(settings));
  return declared;
}

/** Loads the code that the pool started with, and sets it up. @param {Loading} loading @param {Declare} [given] */
async function prepare(loading, given) {
  checkRecorded(loading.sources);
  const declared = await declare(loading, given);
  if (JSON.stringify(declared) !== loading.declared) throw new Error(`it has declared another pipeline, or version "${declared.version}", than the pool has`);
  await declared.states.setUpWorker();
  checkLoaded(loading.sources);
  return declared;
}

/**
 * Does what a worker's loop asks for, until that ends.
 * @param {NativeWorker} worker @param {Next} next @param {import('./task.js').Run} run @param {() => Promise<unknown>} rest
 */
async function drive(worker, next, run, rest) {
  while (next !== END) {
    if (typeof next === 'object') {
      let outcome = run(next);
      if (outcome instanceof Promise) outcome = await unlessStuck(outcome).catch(describe);
      next = typeof outcome === 'number' ? worker.finish(next, outcome) : worker.fail(next, outcome);
    } else {
      await (next === TURN ? nextTurn() : rest());
      next = worker.resume();
    }
  }
}

/** @param {Declare} [given] */
async function work(given) {
  const thread = brief?.thread;
  const keepAlive = setInterval(() => {}, 2 ** 30).unref();
  let wake = () => {};
  const rest = () => new Promise((resolve) => ((wake = () => resolve(keepAlive.unref())), keepAlive.ref()));
  if (thread) {
    const declared = await unlessStuck(prepare(JSON.parse(thread.loading), given));
    const worker = addon().joinAsThread(thread.pool, thread.number, () => wake());
    parentPort?.postMessage({ chunkboard: 'joined' });
    await drive(worker, worker.resume(), runner(declared, thread.whereabouts), rest);
    return parentPort?.postMessage({ chunkboard: 'stopped' });
  }
  // The pool's greeting comes on the standard input, which is taken before the module can touch it.
  const worker = addon().joinAsProcess(() => wake());
  const loading = JSON.parse(/** @type {string} */ (worker.resume()));
  const declared = await unlessStuck(prepare(loading, given)).catch((error) => {
    console.error(`chunkboard: worker ${process.pid} cannot join its pool: ${describe(error)}`);
    worker.declare(describe(error), false);
    throw error;
  });
  return drive(worker, worker.declare(loading.declared, true), runner(declared), rest);
}

/** @param {Question} question @param {Declare} [given] @returns {Promise<Findings>} */
async function find({ check, ...target }, given) {
  const load = async () => {
    const declared = await declare(target, given);
    if (check) await declared.states.setUpWorker();
    return declared;
  };
  const declared = await unlessStuck(load()).catch((cause) => {
    throw Object.assign(new ChunkboardError('Invalid', `the module ${target.url ?? "in the worker's entry"} cannot be used: ${describe(cause)}`), { cause });
  });
  if (check) {
    const worker = addon().checkPurity(check.options, check.seed, check.context, check.radius);
    await drive(worker, worker.resume(), runner(declared), nextTurn);
  }
  return { declared: JSON.stringify(declared), sources: recordSources() };
}

/** @param {Declare} [given] */
async function answer(given) {
  const send = process.send?.bind(process);
  // The module must find the same as in a worker.
  process.send = undefined;
  const question = await new Promise((resolve) => (parentPort ?? process).once('message', resolve));
  const chunkboard = await find(question, given).catch((thrown) => {
    const error = fromNative(thrown);
    const { name, message, stack, code } = Object(error.cause);
    return { error: { ...error, message: error.message, cause: stack && { name, message, stack, code } } };
  });
  if (parentPort) parentPort.postMessage({ chunkboard });
  else await new Promise((resolve) => send?.({ chunkboard }, resolve));
}

/**
 * Makes this process or thread the worker that a pool has started it as, until the pool closes. Only a bundled
 * program calls it, where `isWorker()`.
 * @param {Declare} [declareStages] what a module would export by default, for a pool that is given no `module`
 */
export function runWorker(declareStages) {
  if (!brief) throw new ChunkboardError('Invalid', 'runWorker is for a process or thread that a pool has started');
  printAtOnce();
  process.on('beforeExit', () => giveUp?.(new Error('it awaits a promise that nothing is left to settle')));
  (brief.role === 'work' ? work : answer)(declareStages).then(
    () => process.exit(),
    // Uncaught, it ends a process with its stack on the standard error, and a thread with an event.
    (error) => process.nextTick(() => {
      process.removeAllListeners('uncaughtException');
      throw error;
    }),
  );
}
