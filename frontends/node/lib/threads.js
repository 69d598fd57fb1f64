// A pool's worker threads: starting, replacing and stopping them.
import { ChunkboardError, describe } from './errors.js';

/** @import { Worker } from 'node:worker_threads' */

/** So many threads in a row that end before any task are each replaced at once. */
const QUICK_TRIES = 2;
/** After those, another is tried this often while any other worker is left. */
const PAUSE_MS = 30_000;

/**
 * One worker id.
 * @typedef {object} Place
 * @property {boolean} isExpress
 * @property {Worker} [thread]
 * @property {boolean} hasJoined
 * @property {Int32Array} whereabouts whether its thread is in a task, -1 before its first, and that task's x and z
 * @property {number} failures its threads in a row that ended before any task
 */

export class Threads {
  #module;
  #pool;
  /** @type {Place[]} */
  #places;
  #giveUp;
  #isStopping = false;
  /** Settles the start. @type {((error?: Error) => void) | undefined} */
  #started;

  /**
   * @param {import('./module.js').Module} module @param {Pick<import('./native.js').NativePool, 'number' | 'cover'>} pool @param {{ express: boolean }[]} workers
   * @param {(error: ChunkboardError) => void} giveUp is called once no thread is left and none starts
   */
  constructor(module, pool, workers, giveUp) {
    this.#module = module;
    this.#pool = pool;
    this.#places = workers.map(({ express }) => ({ isExpress: express, hasJoined: false, whereabouts: new Int32Array(new SharedArrayBuffer(12)), failures: 0 }));
    this.#giveUp = giveUp;
  }

  /** Resolves when the first has joined. @returns {Promise<void>} */
  start() {
    return new Promise((resolve, reject) => {
      this.#started = (error) => {
        this.#started = undefined;
        for (const { thread } of this.#places) thread?.unref();
        return error ? reject(error) : resolve();
      };
      for (const place of this.#places) this.#fill(place);
    });
  }

  /** Stops the threads whose task is at a position. @param {number} x @param {number} z @returns {boolean} whether there was one */
  interrupt(x, z) {
    const stuck = this.#places.filter(({ thread, whereabouts }) => thread && whereabouts[0] === 1 && whereabouts[1] === x && whereabouts[2] === z);
    for (const { thread } of stuck) thread?.terminate();
    return stuck.length > 0;
  }

  /** Call it once the pool has stopped. */
  stop() {
    this.#isStopping = true;
    for (const { thread } of this.#places) thread?.terminate();
  }

  /** @param {Place} place */
  #fill(place) {
    if (this.#isStopping || place.thread) return;
    const { launcher, options } = this.#module;
    const whereabouts = place.whereabouts.fill(-1);
    const thread = launcher.thread('work', { pool: this.#pool.number, number: this.#places.indexOf(place), loading: options.settings, whereabouts });
    let why = '';
    place.thread = thread;
    thread.on('message', (message) => {
      if (message?.chunkboard === 'stopped') this.#isStopping = true;
      if (message?.chunkboard !== 'joined') return;
      place.hasJoined = true;
      this.#cover();
      this.#started?.();
    });
    thread.on('error', (error) => (why = describe(error)));
    thread.on('exit', (code) => this.#vacate(place, why || `it exited with code ${code}`));
    if (!this.#started) thread.unref();
  }

  /** @param {Place} place @param {string} why */
  #vacate(place, why) {
    const hadJoined = place.hasJoined;
    Object.assign(place, { thread: undefined, hasJoined: false, failures: place.whereabouts[0] < 0 ? place.failures + 1 : 0 });
    if (this.#isStopping) return;
    if (this.#started && !hadJoined) return this.#started(new ChunkboardError('Refused', `a worker thread cannot join its pool: ${why}`));
    if (place.failures > 0) process.emitWarning(`a worker thread has ended before its first task: ${why}`, 'ChunkboardWarning');
    this.#cover();
    if (place.failures <= QUICK_TRIES) this.#fill(place);
    else if (this.#places.some(({ thread }) => thread)) setTimeout(() => this.#fill(place), PAUSE_MS).unref();
    else {
      this.#isStopping = true;
      this.#giveUp(new ChunkboardError('Refused', `no worker thread is left, and none starts: ${why}`));
    }
  }

  /** Express workers stand in for the others while none of those starts. */
  #cover() {
    this.#pool.cover(this.#places.every((place) => place.isExpress || (place.failures > 0 && !place.hasJoined)));
  }
}
