// Chunks on their way to whoever asked for them.
import { ChunkboardError, native } from './errors.js';

/**
 * - `blocks`: a little-endian 16-bit state id for each block: y slowest, from the bottom up, then z, then x
 * - `light_levels`: a byte for each block in that order: 16 × sky light + block light
 * - `digest`: 16 bytes for {@link import('./index.js').sumDigests}
 * - `java`, `java_compressed`, `bedrock`: network packets
 * - `anvil`: the chunk's record in a region file
 * - `biomes`, `heightmap`, `collision`, `mesh`: see the README
 * - or the name of a module's stage
 * @typedef {'blocks' | 'light_levels' | 'digest' | 'java' | 'java_compressed' | 'bedrock' | 'anvil'
 *   | 'biomes' | 'heightmap' | 'collision' | 'mesh' | 'bedrock_hashed' | 'bedrock_sub_chunks' | (string & {})} Payload
 */
/** @typedef {'immediate' | 'soon' | 'idle'} Band */
/** @import { Stage, TypedArray } from './pipeline.js' */
/**
 * `data` is a copy, yours to keep. For a module's stage, `array` is the same bytes as the type that it declares. `value`
 * is what the pool's `fromBytes` makes of them, when it is first read.
 * @template [T=unknown]
 * @template [V=undefined]
 * @typedef {{ x: number, z: number, payload: Payload, data: Buffer }
 *   & ([T] extends [TypedArray] ? { array: T } : { array?: TypedArray })
 *   & ([V] extends [undefined] ? unknown : { readonly value: V })} Chunk
 */
/** The stages that a module's default export returns: one, or an object of them. @template M @typedef {M extends (...args: any[]) => infer R ? (Awaited<R> extends Stage ? Awaited<R> : Awaited<R>[keyof Awaited<R>]) : never} StagesOf */
/** @template S @template P @typedef {S extends Stage<infer T, infer N> ? (P extends N | undefined ? T : never) : never} ArraysOf */
/**
 * The array of payload `P` in module `M`. Without a payload, it is that of any stage that is returned.
 * @template M
 * @template P
 * @typedef {[ArraysOf<StagesOf<M>, P>] extends [never] ? unknown : ArraysOf<StagesOf<M>, P>} ArrayOf
 */
/** @template M @template V @template P @typedef {Chunk<ArrayOf<M, P>, P extends undefined ? V : undefined>} ChunkOf */

let nextNumber = 1;

/**
 * The chunks of an area, in the order in which they finish. Generation keeps ahead of the reader by
 * a quarter of the memory budget at most. Leaving the loop cancels the rest, as does a failure.
 * @template [C=Chunk]
 * @implements {AsyncIterableIterator<C>}
 */
export class ChunkStream {
  #number = nextNumber++;
  #pump;
  #request;
  #payload;
  #payloads;
  #left;
  #forget;
  /** @type {{ resolve: (result: IteratorResult<C, undefined>) => void, reject: (error: unknown) => void }[]} */
  #readers = [];
  /** @type {{ error: unknown } | undefined} */
  #untold;

  /**
   * Not for users: call `world.area`.
   * @param {{ pump: import('./pump.js').Pump, world: import('./native.js').NativeWorld, open: Set<{ close(error: Error): void }>,
   *   payloads: import('./payloads.js').Payloads }} home
   * @param {number[]} corners
   * @param {{ payload: Payload, band: Band, signal?: AbortSignal }} options
   */
  constructor({ pump, world, open, payloads }, corners, { payload, band, signal }) {
    signal?.throwIfAborted();
    this.#request = native(() => world.request(this.#number, payload, corners, band));
    this.#pump = pump;
    this.#payload = payload;
    this.#payloads = payloads;
    this.#left = (Math.abs(corners[2] - corners[0]) + 1) * (Math.abs(corners[3] - corners[1]) + 1);
    const abort = () => this.#end({ error: signal?.reason });
    const entry = { close: (/** @type {Error} */ error) => this.#end({ error }) };
    signal?.addEventListener('abort', abort);
    open.add(entry);
    this.#forget = () => {
      signal?.removeEventListener('abort', abort);
      open.delete(entry);
    };
  }

  /** Raises or lowers the rest of the request. @param {Band} band */
  setBand(band) {
    native(() => this.#request.setBand(band));
  }

  /** @returns {Promise<IteratorResult<C, undefined>>} */
  next() {
    const result = new Promise((resolve, reject) => this.#readers.push({ resolve, reject }));
    if (this.#left === 0) this.#end(this.#untold);
    else if (this.#pump.hasTime) this.#take();
    else {
      this.#pump.wait(this.#number, () => this.#take());
      this.#pump.wake(this.#number);
    }
    return this.#readers.length > 0 ? this.#pump.hold(result) : result;
  }

  /** Cancels the rest. @returns {Promise<IteratorResult<C, undefined>>} */
  async return() {
    this.#end();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  #take() {
    try {
      while (this.#readers.length > 0) {
        const answer = native(() => this.#request.poll());
        if (!answer) return this.#pump.wait(this.#number, () => this.#take());
        this.#readers.shift()?.resolve({ done: false, value: this.#payloads.chunk(answer, this.#payload) });
        if (--this.#left === 0) this.#end();
      }
    } catch (error) {
      this.#end({ error });
    }
  }

  /** @param {{ error: unknown }} [failure] what the next reader is told */
  #end(failure) {
    this.#left = 0;
    this.#request.close();
    this.#pump.forget(this.#number);
    this.#forget();
    this.#untold = this.#readers.length > 0 ? undefined : failure;
    if (failure) this.#readers.shift()?.reject(failure.error);
    for (const reader of this.#readers.splice(0)) reader.resolve({ done: true, value: undefined });
  }
}

/** @param {string} what */
export const closed = (what) => new ChunkboardError('Closed', `the ${what} was closed`);
