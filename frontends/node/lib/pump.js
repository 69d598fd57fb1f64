// Takes results from the addon in short turns, so that timers and sockets get theirs in between.
import { performance } from 'node:perf_hooks';

const TURN_MS = 0.25;
/** What follows a promise runs after the turn, outside its time. */
const TURN_COUNT = 32;

export class Pump {
  /** @type {Map<number, () => void>} */
  #waiting = new Map();
  /** @type {Set<number>} */
  #due = new Set();
  #scheduled = false;
  #turnEnds = 0;
  #holds = 0;
  #keepAlive = setInterval(() => {}, 2 ** 30).unref();

  /** Whether this turn has time left. */
  get hasTime() {
    return performance.now() < this.#turnEnds;
  }

  /** Calls `take` once, in a turn after `number` is woken. @param {number} number @param {() => void} take */
  wait(number, take) {
    this.#waiting.set(number, take);
  }

  /** @param {number} number */
  forget(number) {
    this.#waiting.delete(number);
  }

  /** @param {number} number */
  wake(number) {
    this.#due.add(number);
    if (!this.#scheduled) setImmediate(() => this.#turn());
    this.#scheduled = true;
  }

  /** Keeps the process alive until `promise` settles. @template T @param {Promise<T>} promise */
  async hold(promise) {
    if (this.#holds++ === 0) this.#keepAlive.ref();
    try {
      return await promise;
    } finally {
      if (--this.#holds === 0) this.#keepAlive.unref();
    }
  }

  stop() {
    clearInterval(this.#keepAlive);
    this.#waiting.clear();
  }

  #turn() {
    this.#turnEnds = performance.now() + TURN_MS;
    let left = Math.min(this.#due.size, TURN_COUNT);
    try {
      for (const number of this.#due) {
        const take = this.#waiting.get(number);
        this.#due.delete(number);
        this.#waiting.delete(number);
        take?.();
        if (--left === 0 || !this.hasTime) break;
      }
    } finally {
      this.#scheduled = this.#due.size > 0;
      if (this.#scheduled) setImmediate(() => this.#turn());
    }
  }
}
