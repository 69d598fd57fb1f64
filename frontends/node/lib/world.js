// One seed's chunks, and the viewers in it.
import { EventEmitter } from 'node:events';
import { addon } from './addon.js';
import { bytesOf } from './errands.js';
import { integer, native, noOthers, rethrow } from './errors.js';
import { ChunkStream, closed } from './request.js';

/** @import { Band, Chunk, Payload } from './request.js' */
/** @typedef {{ payload?: Payload, band?: Band, signal?: AbortSignal }} RequestOptions */
/**
 * @typedef {object} WorldEvents
 * @property {[Chunk]} chunk it has entered the first view, or is in view and an edit has changed it
 * @property {[{ x: number, z: number, payload: Payload }]} left it has left the last view
 * @property {[import('./errors.js').ChunkboardError]} error a viewed chunk, an edit or a save has failed, or the pool has broken down
 */

/**
 * @typedef {object} ViewerEvents
 * @property {[{ x: number, z: number, payload: Payload }]} entered it now sees a chunk, whose `chunk` event has come before
 * @property {[{ x: number, z: number, payload: Payload }]} exited it no longer does
 */

/**
 * What a pool's worlds share.
 * @typedef {object} Commons
 * @property {import('./pump.js').Pump} pump
 * @property {import('./errands.js').Errands} errands
 * @property {import('./payloads.js').Payloads} payloads
 * @property {Map<number, { world: World, release: (error?: Error) => void, flush: () => Promise<void> }>} worlds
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

  /** What lies ahead comes sooner. In chunks a second. @param {number} x @param {number} z */
  setVelocity(x, z) {
    native(() => this.#viewer.setVelocity(x, z));
  }

  close() {
    this.#viewer.close();
    this.#forget();
  }
}

/** @extends {EventEmitter<WorldEvents>} */
export class World extends EventEmitter {
  #home;
  #saves;
  #forget;
  #commons;
  /** Whether an edit since the last save needs the event loop to be saved. */
  #needsLoop = false;
  /** @type {Promise<void> | undefined} */
  #catchingUp;

  /**
   * Not for users: call `pool.world`.
   * @param {import('./native.js').NativeWorld} world @param {Commons} commons @param {boolean} saves
   */
  constructor(world, commons, saves) {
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
    this.#saves = saves;
    this.#commons = commons;
    this.#forget = () => worlds.delete(id);
    const flush = async () => (saves && this.#needsLoop ? this.save() : undefined);
    worlds.set(id, { world: this, release: (error) => this.#release(error), flush });
  }

  /**
   * One chunk: by default its `blocks` or the module's last stage, as `immediate` work.
   * @param {number} x @param {number} z @param {RequestOptions} [options] @returns {Promise<Chunk>}
   */
  async chunk(x, z, { band = 'immediate', ...rest } = {}) {
    return /** @type {Chunk} */ ((await this.area(x, z, x, z, { band, ...rest }).next()).value);
  }

  /**
   * The chunks between two corners, both included: by default as `idle` work.
   * @param {number} x0 @param {number} z0 @param {number} x1 @param {number} z1 @param {RequestOptions} [options]
   */
  area(x0, z0, x1, z1, { payload = this.#home.payloads.usual, band = 'idle', signal, ...rest } = {}) {
    noOthers(rest);
    const corners = [x0, z0, x1, z1].map((value, at) => integer(value, 'xz'[at % 2]));
    return new ChunkStream(this.#home, corners, { payload, band, signal });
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
    const id = typeof block === 'string' ? native(() => addon.blockId(block)) : integer(block, 'a block state', 0, 65535);
    const at = /** @type {const} */ ([integer(x, 'x'), integer(y, 'y'), integer(z, 'z')]);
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
   * One that fails is an `error` event. Await the result, which holds back while the store is behind.
   * @param {number} x @param {number} z
   * @param {ArrayBufferView | ((array: import('./pipeline.js').TypedArray) => void)} change
   * @param {{ payload?: Payload }} [options]
   */
  async edit(x, z, change, { payload = this.#home.payloads.usual, ...rest } = {}) {
    noOthers(rest);
    const { world, payloads } = this.#home;
    const place = /** @type {const} */ ([payload, integer(x, 'x'), integer(z, 'z')]);
    let isBehind;
    if (typeof change === 'function') {
      const target = this.#commons.errands.add(async (_, [old]) => {
        await change(payloads.chunk(old, payload).array ?? old.data);
        return old.data;
      });
      isBehind = native(() => world.rewrite(...place, target));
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
  }

  /** Where a player can stand, near the origin, in the world as it is generated. */
  async spawnPoint() {
    const [x, y, z] = await native(() => this.#home.world.spawnPoint()).catch(rethrow);
    return { x, y, z };
  }

  /** Resolves when its folder or store has every edit made so far. */
  async save() {
    this.#needsLoop = false;
    await native(() => this.#home.world.save()).catch(rethrow);
  }

  /** Ends its requests and viewers, and saves. After a failure, saving is tried until the pool closes. */
  async close() {
    if (!this.#forget()) return;
    const saved = this.#saves ? this.save() : undefined;
    this.#release();
    await saved;
  }

  /** @param {Error} [error] */
  #release(error = closed('world')) {
    this.#forget();
    for (const each of this.#home.open) each.close(error);
    this.#home.world.close();
  }
}
