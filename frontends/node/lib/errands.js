// What the pool's own threads ask of the event loop: a store's loads and saves, and edits' functions.
import { describe } from './errors.js';

/** @typedef {(kind: string, chunks: import('./native.js').Answer[]) => unknown} Target its result, or what that resolves to, is the answer */

/** @param {unknown} data */
export function bytesOf(data) {
  if (!ArrayBuffer.isView(data)) throw new TypeError(`a chunk's data must be a typed array or a Buffer, not ${typeof data}`);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

export class Errands {
  /** @type {Map<number, Target>} */
  #targets = new Map();
  #next = 0;
  /** What rejects each call that has not ended. @type {Set<(error: Error) => void>} */
  #unfinished = new Set();
  /** @type {Error | undefined} */
  #abandoned;

  /** Keeps a target until the addon releases it. @param {Target} target @returns {number} what the addon knows it by */
  add(target) {
    this.#next = (this.#next + 1) >>> 0;
    this.#targets.set(this.#next, target);
    return this.#next;
  }

  /** Calls code of the user's, and waits for it until it is abandoned. @param {() => unknown} code */
  call(code) {
    return new Promise((resolve, reject) => {
      if (this.#abandoned) throw this.#abandoned;
      this.#unfinished.add(reject);
      (async () => code())().then(resolve, reject).finally(() => this.#unfinished.delete(reject));
    });
  }

  /** Fails every call, now and later. @param {Error} error */
  abandon(error) {
    this.#abandoned = error;
    for (const reject of this.#unfinished) reject(error);
  }

  /** @param {import('./native.js').NativePool} pool */
  run(pool) {
    for (const errand of pool.takeErrands()) {
      if (errand.kind === 'release') this.#targets.delete(errand.target);
      else this.#answer(pool, errand);
    }
  }

  /** @param {import('./native.js').NativePool} pool @param {import('./native.js').Errand} errand */
  async #answer(pool, { id, kind, target, chunks }) {
    try {
      const data = await this.call(() => this.#targets.get(target)?.(kind, chunks));
      pool.answer(id, kind === 'save' || data === undefined || data === null ? undefined : bytesOf(data));
    } catch (error) {
      pool.answer(id, undefined, describe(error));
    }
  }
}
