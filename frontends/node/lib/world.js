// One seed's chunks, and the viewers in it.
import { EventEmitter } from 'node:events';
import { addon } from './addon.js';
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

/** Somebody who sees chunks: the 3×3 around it at once, the rest nearest first. */
export class Viewer {
  #viewer;
  #open;

  /** Not for users: call `world.viewer`. @param {import('./native.js').NativeViewer} viewer @param {Set<object>} open */
  constructor(viewer, open) {
    this.#viewer = viewer;
    this.#open = open.add(this);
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
    this.#open.delete(this);
  }
}

/** @extends {EventEmitter<WorldEvents>} */
export class World extends EventEmitter {
  #home;
  #saves;
  #forget;

  /**
   * Not for users: call `pool.world`.
   * @param {import('./native.js').NativeWorld} world @param {import('./pump.js').Pump} pump
   * @param {boolean} saves @param {Map<number, { world: World, release: () => void }>} worlds
   */
  constructor(world, pump, saves, worlds) {
    super();
    const { id, seed, minY, maxY } = world.facts();
    /** @readonly */
    this.seed = BigInt(seed);
    /** The y of the lowest blocks. @readonly */
    this.minY = minY;
    /** The y of the highest. @readonly */
    this.maxY = maxY;
    this.#home = { pump, world, open: /** @type {Set<{ close(error: Error): void }>} */ (new Set()) };
    this.#saves = saves;
    this.#forget = () => worlds.delete(id);
    worlds.set(id, { world: this, release: () => this.#release() });
  }

  /**
   * One chunk: by default its `blocks`, as `immediate` work.
   * @param {number} x @param {number} z @param {RequestOptions} [options] @returns {Promise<Chunk>}
   */
  async chunk(x, z, { band = 'immediate', ...rest } = {}) {
    return /** @type {Chunk} */ ((await this.area(x, z, x, z, { band, ...rest }).next()).value);
  }

  /**
   * The chunks between two corners, both included: by default their `blocks`, as `idle` work.
   * @param {number} x0 @param {number} z0 @param {number} x1 @param {number} z1 @param {RequestOptions} [options]
   */
  area(x0, z0, x1, z1, { payload = 'blocks', band = 'idle', signal, ...rest } = {}) {
    noOthers(rest);
    const corners = [x0, z0, x1, z1].map((value, at) => integer(value, 'xz'[at % 2]));
    return new ChunkStream(this.#home, corners, { payload, band, signal });
  }

  /**
   * Places a viewer in a chunk. What it sees, by default `blocks` within 8 chunks, arrives as `chunk`
   * events. It does not keep the process alive.
   * @param {number} x @param {number} z @param {{ payload?: Payload, distance?: number }} [options]
   */
  viewer(x, z, { payload = 'blocks', distance = 8, ...rest } = {}) {
    noOthers(rest);
    const numbers = /** @type {const} */ ([integer(x, 'x'), integer(z, 'z'), integer(distance, 'distance', 0)]);
    return new Viewer(native(() => this.#home.world.viewer(payload, ...numbers)), this.#home.open);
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
  }

  /** Where a player can stand, near the origin, in the world as it is generated. */
  async spawnPoint() {
    const [x, y, z] = await native(() => this.#home.world.spawnPoint()).catch(rethrow);
    return { x, y, z };
  }

  /** Resolves when its folder has every edit made so far. */
  async save() {
    await native(() => this.#home.world.save()).catch(rethrow);
  }

  /** Ends its requests and viewers, and saves. After a failure, saving is tried until the pool closes. */
  async close() {
    if (!this.#forget()) return;
    const saved = this.#saves ? this.save() : undefined;
    this.#release();
    await saved;
  }

  #release() {
    this.#forget();
    for (const each of this.#home.open) each.close(closed('world'));
    this.#home.world.close();
  }
}
