// A world's store: the calls to it, and saving what was generated.
import { ChunkboardError, describe, integer } from './errors.js';

/** @import { Band, Chunk, ChunkStream } from './request.js' */

/**
 * Where one payload's chunks are kept between runs.
 * @template [C=Chunk]
 * @typedef {object} Store
 * @property {import('./request.js').Payload} [payload] default: the module's last stage
 * @property {((x: number, z: number) => boolean | Promise<boolean>) | Iterable<readonly [number, number]>} [has] which chunks
 *   are worth loading. With a list of them, the others are generated without waiting for the main thread.
 * @property {(x: number, z: number) => Promise<ArrayBufferView | null | undefined> | ArrayBufferView | null | undefined} load
 *   gives nothing for a chunk that is to be generated
 * @property {(chunks: C[]) => unknown} [save] stores, for good, chunks that edits have changed; it may be async, and after a
 *   throw it gets them again
 * @property {boolean} [saveGenerated] has `save` get the chunks that were generated too
 */

/** @typedef {{ x: number, z: number }} Place */

/** The most generated chunks in one call to `save`. */
const BATCH = 64;
/** How long they gather, and how long they rest after a failure. */
const [GATHER_MS, RETRY_MS] = [100, 5000];

/** @param {Place} place */
const keyOf = ({ x, z }) => `${x},${z}`;

export class StoreLink {
  #store;
  #errands;
  #payloads;
  /** Where the store had nothing, and has been given nothing since. @type {Map<string, Place>} */
  #generated = new Map();
  /** The last call to `save`. Each waits for the one before, so that nothing older lands on something newer. @type {Promise<unknown>} */
  #saving = Promise.resolve();
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {{ fetch: (place: Place, band: Band) => ChunkStream<Chunk>, report: (error: unknown) => void } | undefined} */
  world;

  /** @param {Store<any>} store @param {import('./world.js').Commons} commons */
  constructor(store, { errands, payloads }) {
    const { has, saveGenerated } = store;
    const isListed = typeof has === 'object' && has !== null && Symbol.iterator in has;
    if (typeof store.load !== 'function') throw new ChunkboardError('Invalid', 'a store needs a load function');
    if (saveGenerated && !store.save) throw new ChunkboardError('Invalid', 'saveGenerated needs a save function');
    if (saveGenerated && isListed) throw new ChunkboardError('Invalid', 'saveGenerated must hear of each missing chunk, so "has" must be a function');
    this.#store = store;
    this.#errands = errands;
    this.#payloads = payloads;
    const positions = isListed ? [...has].flatMap(([x, z]) => [integer(x, 'an x in "has"'), integer(z, 'a z in "has"')]) : undefined;
    const target = errands.add((kind, chunks) => (kind === 'load' ? this.#load(chunks[0]) : this.#saveEdited(chunks)));
    /** As the addon reads it. */
    this.options = { payload: store.payload ?? payloads.usual, target, saves: store.save !== undefined, positions };
  }

  get hasGenerated() {
    return this.#generated.size > 0;
  }

  /** Saves what has been generated so far. @param {Band} band */
  async saveGenerated(band) {
    const places = [...this.#generated.values()];
    for (let at = 0; at < places.length; at += BATCH) await this.#saveBatch(places.slice(at, at + BATCH), band);
  }

  /** The user has saved these. @param {number[]} corners */
  forget([x0, z0, x1, z1]) {
    for (const [key, { x, z }] of this.#generated) if ((x - x0) * (x - x1) <= 0 && (z - z0) * (z - z1) <= 0) this.#generated.delete(key);
  }

  stop() {
    clearTimeout(this.#timer);
    this.world = undefined;
  }

  /** @param {Place} place */
  async #load({ x, z }) {
    const store = this.#store;
    const data = typeof store.has !== 'function' || (await store.has(x, z)) ? await store.load(x, z) : undefined;
    if (store.saveGenerated && (data === undefined || data === null) && this.world && !this.#generated.has(keyOf({ x, z }))) {
      this.#generated.set(keyOf({ x, z }), { x, z });
      this.#timer ??= setTimeout(() => this.#saveInBackground(), GATHER_MS);
    }
    return data;
  }

  /** @param {import('./native.js').Answer[]} answers */
  #saveEdited(answers) {
    for (const answer of answers) this.#generated.delete(keyOf(answer));
    return this.#inTurn(() => this.#store.save?.(answers.map((answer) => this.#payloads.chunk(answer, this.options.payload))));
  }

  /** @param {() => unknown} save */
  #inTurn(save) {
    const saved = this.#saving.then(() => this.#errands.call(save));
    this.#saving = saved.catch(() => {});
    return saved;
  }

  async #saveInBackground() {
    try {
      await this.saveGenerated('soon');
      this.#timer = this.world && this.hasGenerated ? setTimeout(() => this.#saveInBackground(), GATHER_MS) : undefined;
    } catch (error) {
      this.#timer = this.world && setTimeout(() => this.#saveInBackground(), RETRY_MS).unref();
      this.world?.report(error);
    }
  }

  /** @param {Place[]} places @param {Band} band */
  async #saveBatch(places, band) {
    const isDue = (/** @type {Place} */ place) => this.#generated.get(keyOf(place)) === place;
    // A chunk that fails has not been generated, and whoever asked for it has been told.
    const fetch = async (/** @type {Place} */ place) => (isDue(place) ? (await this.world?.fetch(place, band).next())?.value : undefined);
    const fetched = await Promise.all(places.map((place) => fetch(place).catch(() => undefined)));
    const save = async () => {
      const chunks = fetched.filter((chunk, at) => chunk && isDue(places[at]));
      if (chunks.length > 0) await this.#store.save?.(chunks);
      for (const place of places.filter(isDue)) this.#generated.delete(keyOf(place));
    };
    await this.#inTurn(save).catch((cause) => {
      const where = { ...places[0], stage: this.options.payload };
      throw new ChunkboardError('Unsaved', `cannot save the generated chunk (${where.x}, ${where.z}): ${describe(cause)}`, where);
    });
  }
}
