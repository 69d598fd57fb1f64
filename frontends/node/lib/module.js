// A generator's module, and the workers that run it: child processes, or else worker threads.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { ChunkboardError, describe, integer } from './errors.js';
import { load, moduleUrl } from './pipeline.js';

const PROGRAM = fileURLToPath(new URL('worker.js', import.meta.url));
/** After this many threads in a row that ended before any task, the module counts as broken. */
const FAILED_STARTS = 8;

/** This process's flags that say how modules load, such as those for TypeScript. Others could have a worker run something else. */
function loadingFlags() {
  const takesValue = /^(--import|--require|-r|--loader|--experimental-loader|--conditions|-C)$/;
  const stands = /^--(import=|require=|loader=|conditions=|experimental-(?!test)|enable-source-maps|no-warnings|preserve-symlinks)/;
  return process.execArgv.filter((flag, at, all) => takesValue.test(flag) || takesValue.test(all[at - 1] ?? '') || stands.test(flag));
}

export class Module {
  #url;
  #heap;
  /** @type {Map<Worker, Int32Array>} */
  #threads = new Map();
  #isStopping = false;

  /** @param {string | URL} module @param {unknown} settings @param {number} [heap] in bytes */
  static async load(module, settings, heap) {
    const url = moduleUrl(module);
    const text = JSON.stringify(settings ?? {});
    return new Module(url, text, (await load(url))(text), heap);
  }

  /** @param {string} url @param {string} settings @param {import('./pipeline.js').Declared} declared @param {number} [heap] */
  constructor(url, settings, declared, heap) {
    this.#url = url;
    this.#heap = heap === undefined ? undefined : Math.ceil(integer(heap, 'heap', 2 ** 24, 2 ** 40) / 2 ** 20);
    this.declared = declared;
    /** What the addon needs to build the pipeline. */
    this.options = { declared: JSON.stringify(declared), settings };
  }

  /** A worker process. Its collector stays on its own thread, whose priority is lowered. */
  get command() {
    const heap = this.#heap ? [`--max-old-space-size=${this.#heap}`] : [];
    return [process.execPath, '--single-threaded-gc', ...heap, ...loadingFlags(), PROGRAM, this.#url];
  }

  /**
   * Starts a pool's threads, and replaces those that end.
   * @param {number} pool its number @param {number} count @param {(error: ChunkboardError) => void} giveUp
   */
  async startThreads(pool, count, giveUp) {
    /** @param {number} worker @param {number} failures */
    const start = (worker, failures) => {
      // Whether it is in a task, -1 before its first, and that task's x and z.
      const whereabouts = new Int32Array(new SharedArrayBuffer(12)).fill(-1);
      const workerData = { ...this.options, url: this.#url, pool, worker, whereabouts };
      const thread = new Worker(PROGRAM, { workerData, execArgv: loadingFlags(), resourceLimits: { maxOldGenerationSizeMb: this.#heap } });
      let why = 'it exited';
      this.#threads.set(thread, whereabouts);
      thread.on('error', (error) => (why = describe(error)));
      thread.on('exit', () => {
        this.#threads.delete(thread);
        if (this.#isStopping) return;
        const inRow = whereabouts[0] < 0 ? failures + 1 : 0;
        if (inRow < FAILED_STARTS) start(worker, inRow).unref();
        else giveUp(new ChunkboardError('Refused', `no worker thread starts: ${why}`));
      });
      return thread;
    };
    const threads = Array.from({ length: count }, (_, worker) => start(worker, 0));
    await Promise.all(threads.map((thread) => once(thread, 'online').finally(() => thread.unref())));
  }

  /** Stops the threads whose task is at a position. @param {number} x @param {number} z @returns {boolean} whether there was one */
  interrupt(x, z) {
    const stuck = [...this.#threads].filter(([, it]) => it[0] === 1 && it[1] === x && it[2] === z);
    for (const [thread] of stuck) thread.terminate();
    return stuck.length > 0;
  }

  /** Call it once the pool has stopped. */
  stop() {
    this.#isStopping = true;
    for (const thread of this.#threads.keys()) thread.terminate();
  }
}
