// One seed's chunks, and the viewers in it.
import { EventEmitter } from 'node:events';
import { addon } from './addon.js';
import { bytesOf } from './errands.js';
import { ChunkboardError, integer, native, noOthers, rethrow } from './errors.js';
import { ChunkStream, closed } from './request.js';

/** @import { TypedArray } from './pipeline.js' */
/** @import { ArrayOf, Band, ChunkOf, Payload } from './request.js' */
/** @template [P=Payload] @typedef {{ payload?: P, band?: Band, signal?: AbortSignal }} RequestOptions */
/**
 * @template C
 * @typedef {object} WorldEvents
 * @property {[C]} chunk it has entered the first view, or is in view and an edit has changed it
 * @property {[{ x: number, z: number, payload: Payload }]} left it has left the last view
 * @property {[import('./errors.js').ChunkboardError]} error a viewed chunk, an edit or a save has failed, or the pool has broken down
 */

/**
 * @typedef {object} ViewerEvents
 * @property {[{ x: number, z: number, payload: Payload }]} entered it now sees a chunk, whose `chunk` event has come before
 * @property {[{ x: number, z: number, payload: Payload }]} exited it no longer does
 */

/**
 * What a pool can do to a world.
 * @typedef {object} Member
 * @property {World<any, any>} world
 * @property {() => Promise<void> | undefined} settle waits for edits by function, if there may be any
 * @property {() => Promise<void> | undefined} windDown ends its requests and viewers, and saves generated chunks if any wait
 * @property {(error?: Error) => void} release lets go of it
 * @property {() => Promise<void>} flush saves, if that needs the event loop
 */

/**
 * What a pool's worlds share.
 * @typedef {object} Commons
 * @property {import('./pump.js').Pump} pump
 * @property {import('./errands.js').Errands} errands
 * @property {import('./payloads.js').Payloads} payloads
 * @property {Map<number, Member>} worlds
 * @property {Map<number, Viewer>} viewers those that have listeners
 */

/**
 * Somebody who sees chunks: the 3×3 around it at once, the rest nearest first. With its first listener it gets
 * `entered` for all that it already sees.
 * @extends {EventEmitter<ViewerEvents>}
 */
export class Viewer extends EventEmitter {
  #viewer;
  #forget;

  /**
   * Not for users: call `world.viewer`.
   * @param {import('./native.js').NativeViewer} viewer @param {Set<object>} open @param {Commons['viewers']} viewers
   */
  constructor(viewer, open, viewers) {
    super();
    let id = 0;
    this.#viewer = viewer;
    this.#forget = () => open.delete(this) && viewers.delete(id);
    open.add(this);
    /** @type {EventEmitter} */ (this).once('newListener', () => open.has(this) && viewers.set((id = viewer.reportChunks()), this));
  }

  /** Walks or teleports to a chunk. @param {number} x @param {number} z */
  moveTo(x, z) {
    this.#viewer.moveTo(integer(x, 'x'), integer(z, 'z'));
  }

  /** Changes how far it sees, in chunks. @param {number} distance */
  setDistance(distance) {
    native(() => this.#viewer.setDistance(integer(distance, 'distance', 0)));
  }

  /** What lies ahead comes sooner. In chunks a second. @param {number} x @param {number} z */
  setVelocity(x, z) {
    native(() => this.#viewer.setVelocity(x, z));
  }

  close() {
    this.#viewer.close();
    this.#forget();
  }
}

/** @param {Promise<void> | undefined} saved @param {{ timeoutMs?: number }} options */
function within(saved, { timeoutMs }) {
  if (timeoutMs === undefined) return saved;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new ChunkboardError('TimedOut', `the world was not saved within ${timeoutMs} ms; saving goes on`)), timeoutMs);
    Promise.resolve(saved).then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** @param {{ timeoutMs?: number }} options */
export function checkTimeout({ timeoutMs, ...rest }) {
  noOthers(rest);
  if (timeoutMs !== undefined) integer(timeoutMs, 'timeoutMs', 0);
}

/**
 * @template [M=unknown]
 * @template [V=undefined]
 * @extends {EventEmitter<WorldEvents<ChunkOf<M, V, undefined>>>}
 */
export class World extends EventEmitter {
  #home;
  #saves;
  #forget;
  #commons;
  #store;
  /** The store's own requests, which outlast the user's. @type {Set<{ close(error: Error): void }>} */
  #fetching = new Set();
  /** @type {Promise<void> | undefined} */
  #closing;
  /** Whether an edit since the last save needs the event loop to be saved. */
  #needsLoop = false;
  /** Whether an edit's function may have yet to end. */
  #hasRewrites = false;
  /** @type {Promise<void> | undefined} */
  #catchingUp;

  /**
   * Not for users: call `pool.world`.
   * @param {import('./native.js').NativeWorld} world @param {Commons} commons @param {boolean} hasFolder
   * @param {import('./store.js').StoreLink} [store]
   */
  constructor(world, commons, hasFolder, store) {
    super();
    const { pump, payloads, worlds } = commons;
    const { id, seed, minY, maxY } = world.facts();
    /** @readonly */
    this.seed = BigInt(seed);
    /** The y of the built-in world's lowest blocks. @readonly */
    this.minY = minY;
    /** The y of the highest. @readonly */
    this.maxY = maxY;
    this.#home = { pump, world, payloads, open: /** @type {Set<{ close(error: Error): void }>} */ (new Set()) };
    this.#saves = hasFolder || Boolean(store?.options.saves);
    this.#store = store;
    this.#commons = commons;
    this.#forget = () => worlds.delete(id);
    const flush = async () => (this.#saves && this.#needsLoop ? this.save() : undefined);
    worlds.set(id, { world: this, settle: () => this.#settle(), windDown: () => this.#windDown(), release: (error) => this.#release(error), flush });
    if (!store) return;
    store.world = {
      fetch: ({ x, z }, band) => new ChunkStream({ ...this.#home, open: this.#fetching }, [x, z, x, z], { payload: store.options.payload, band }),
      report: (error) => /** @type {EventEmitter} */ (this).emit('error', error),
    };
  }

  /**
   * One chunk: by default its `blocks` or the module's last stage, as `immediate` work.
   * @template {Payload | undefined} [P=undefined]
   * @param {number} x @param {number} z @param {RequestOptions<P>} [options] @returns {Promise<ChunkOf<M, V, P>>}
   */
  async chunk(x, z, { band = 'immediate', ...rest } = {}) {
    return /** @type {ChunkOf<M, V, P>} */ ((await this.area(x, z, x, z, { band, ...rest }).next()).value);
  }

  /**
   * The chunks between two corners, both included: by default as `idle` work.
   * @template {Payload | undefined} [P=undefined]
   * @param {number} x0 @param {number} z0 @param {number} x1 @param {number} z1 @param {RequestOptions<P>} [options]
   * @returns {ChunkStream<ChunkOf<M, V, P>>}
   */
  area(x0, z0, x1, z1, { payload, band = 'idle', signal, ...rest } = {}) {
    noOthers(rest);
    const corners = [x0, z0, x1, z1].map((value, at) => integer(value, 'xz'[at % 2]));
    return new ChunkStream(this.#home, corners, { payload: payload ?? this.#home.payloads.usual, band, signal });
  }

  /**
   * Places a viewer in a chunk. What it sees, by default within 8 chunks, arrives as `chunk`
   * events. It does not keep the process alive.
   * @param {number} x @param {number} z @param {{ payload?: Payload, distance?: number }} [options]
   */
  viewer(x, z, { payload = this.#home.payloads.usual, distance = 8, ...rest } = {}) {
    noOthers(rest);
    const numbers = /** @type {const} */ ([integer(x, 'x'), integer(z, 'z'), integer(distance, 'distance', 0)]);
    return new Viewer(native(() => this.#home.world.viewer(payload, ...numbers)), this.#home.open, this.#commons.viewers);
  }

  /**
   * Sets one block, by state id or by a name such as `oak_log[axis=x]`. Later requests see it, and
   * viewers get the chunks within reach of its light again.
   * @param {number} x @param {number} y @param {number} z @param {number | string} block
   */
  setBlock(x, y, z, block) {
    const id = typeof block === 'string' ? native(() => addon().blockId(block)) : integer(block, 'a block state', 0, 65535);
    const at = /** @type {const} */ ([integer(x, 'x'), integer(y, 'y'), integer(z, 'z')]);
    this.#refuseUnkept(x >> 4, z >> 4);
    native(() => this.#home.world.setBlock(...at, id));
    this.#needsLoop = true;
  }

  /**
   * The state id of one block of the built-in world. For many of one chunk, ask for its `blocks`.
   * @param {number} x @param {number} y @param {number} z
   */
  async getBlock(x, y, z) {
    const layer = integer(y, 'y', this.minY, this.maxY) - this.minY;
    const { data } = await this.chunk(integer(x, 'x') >> 4, integer(z, 'z') >> 4, { payload: 'blocks' });
    return data.readUInt16LE(2 * (256 * layer + 16 * (z & 15) + (x & 15)));
  }

  /**
   * Edits one chunk of a module's stage: puts a copy of an array in its place, or has a function change the
   * current one in place. Later requests see it, and what is made from it is redone and sent to viewers again.
   * What the function returns is ignored. One that fails is an `error` event. Await the result, which holds back while the store is behind.
   * @template {Payload | undefined} [P=undefined]
   * @param {number} x @param {number} z
   * @param {ArrayBufferView | ((array: unknown extends ArrayOf<M, P> ? TypedArray : ArrayOf<M, P>) => unknown)} change
   * @param {{ payload?: P }} [options]
   */
  async edit(x, z, change, { payload: named, ...rest } = {}) {
    noOthers(rest);
    const { world, payloads } = this.#home;
    const payload = named ?? payloads.usual;
    const place = /** @type {const} */ ([payload, integer(x, 'x'), integer(z, 'z')]);
    this.#refuseUnkept(x, z, payload);
    let isBehind;
    if (typeof change === 'function') {
      const target = this.#commons.errands.add(async (_, [old]) => {
        await change(payloads.chunk(old, payload).array ?? old.data);
        return old.data;
      });
      isBehind = native(() => world.rewrite(...place, target));
      this.#hasRewrites = true;
    } else {
      isBehind = native(() => world.replace(...place, bytesOf(change)));
    }
    this.#needsLoop = true;
    if (isBehind) await (this.#catchingUp ??= world.catchUp().catch(rethrow).finally(() => (this.#catchingUp = undefined)));
  }

  /**
   * Drops what is cached or remembered of the chunks between two corners, as when you have saved them by yourself.
   * Later requests there ask the store again. Edits stay in force.
   * @param {number} x0 @param {number} z0
   */
  forget(x0, z0, x1 = x0, z1 = z0) {
    const corners = [x0, z0, x1, z1].map((value, at) => integer(value, 'xz'[at % 2]));
    native(() => this.#home.world.forget(corners));
    this.#store?.forget(corners);
  }

  /** Where a player can stand, near the origin, in the world as it is generated. */
  async spawnPoint() {
    const [x, y, z] = await native(() => this.#home.world.spawnPoint()).catch(rethrow);
    return { x, y, z };
  }

  /**
   * Resolves when its folder or store has every edit made so far. After `timeoutMs` it rejects, and saving goes on.
   * @param {{ timeoutMs?: number }} [options]
   */
  async save(options = {}) {
    checkTimeout(options);
    this.#needsLoop = false;
    const edits = native(() => this.#home.world.save()).catch(rethrow);
    await within(Promise.all([edits, this.#store?.saveGenerated('immediate')]).then(), options);
  }

  /**
   * Ends its requests and viewers, and saves. After a failure or `timeoutMs`, saving edits is tried until the pool closes.
   * @param {{ timeoutMs?: number }} [options]
   */
  async close(options = {}) {
    checkTimeout(options);
    await within((this.#closing ??= this.#close()), options);
  }

  async #close() {
    const settled = this.#settle();
    if (settled) await settled;
    const generated = this.#windDown();
    if (generated) await generated.catch(() => {});
    const saved = this.#forget() && this.#saves ? native(() => this.#home.world.save()).catch(rethrow) : undefined;
    this.#release();
    await Promise.all([generated, saved]);
  }

  /**
   * A store gives back one payload. After a restart any other would be generated anew, and an edit of it would be
   * saved over the earlier ones.
   * @param {number} x @param {number} z @param {string} [stage] without one, it is the built-in world's own form of the blocks
   */
  #refuseUnkept(x, z, stage) {
    const { payload, saves } = this.#store?.options ?? {};
    if (!saves || payload === stage) return;
    const advice = stage === undefined ? 'use world.edit, or a folder' : `give the store the payload "${stage}", or edit "${payload}"`;
    const what = stage === undefined ? 'what setBlock changes' : `an edit of "${stage}"`;
    throw new ChunkboardError('Invalid', `the store keeps "${payload}", and could not give back ${what}: ${advice}`, { stage, x, z });
  }

  /** An edit's function may ask for chunks, so it must end before requests do. Closing then tries a failed save again. */
  #settle() {
    if (!this.#saves || !this.#hasRewrites) return undefined;
    this.#hasRewrites = false;
    return (async () => this.#home.world.save())().catch(() => {});
  }

  #windDown() {
    for (const each of this.#home.open) each.close(closed('world'));
    return this.#store?.hasGenerated ? this.#store.saveGenerated('immediate') : undefined;
  }

  /** @param {Error} [error] */
  #release(error = closed('world')) {
    this.#forget();
    this.#store?.stop();
    for (const each of [...this.#home.open, ...this.#fetching]) each.close(error);
    this.#home.world.close();
  }
}
