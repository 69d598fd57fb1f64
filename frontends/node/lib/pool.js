// The workers, and the drain that turns their results into events.
import { performance } from 'node:perf_hooks';
import { addon, workerProgram } from './addon.js';
import { ChunkboardError, integer, native, noOthers, rethrow } from './errors.js';
import { Pump } from './pump.js';
import { World } from './world.js';

/**
 * @typedef {object} PoolOptions
 * @property {string} [config] the generator's settings file, in TOML
 * @property {'1.21.1' | '1.21.11'} [gameVersion] of saved worlds
 * @property {number} [workers] default: the cores that this process may use
 * @property {number} [memory] the budget in bytes; default: 256 MiB
 * @property {'processes' | 'threads'} [transport] with processes, the default, a kill costs one task
 * @property {boolean} [autoDrain] false leaves viewers' events to {@link Pool.drain}
 */
/**
 * The main fields; the rest are as in the Rust crate's `Stats`.
 * @typedef {{
 *   stages: { name: string, tasks: number }[],
 *   workers: { pid: number | null, express: boolean, busy: boolean, cpu_seconds: number }[],
 *   reruns: number, failures: number, evictions: number, loads: number, worker_deaths: number,
 *   settings: { workers: number, transport: string, fallback: string | null, memory_bytes: number },
 * } & Record<string, unknown>} Stats
 */

/** The number with which the addon says that there is something to drain. */
const DRAIN = 0;

/** Held here, a pool is never stopped by the garbage collector. @type {Set<import('./native.js').NativePool>} */
const running = new Set();
process.on('exit', () => {
  for (const pool of running) {
    try {
      native(() => pool.closeNow());
    } catch (error) {
      console.error(String(error));
      process.exitCode ||= 1;
    }
  }
});

/** Workers that generate any number of worlds. It keeps the process alive only while a chunk is awaited. */
export class Pool {
  #pool;
  #pump;
  /** @type {Map<number, { world: World, release: () => void }>} */
  #worlds = new Map();
  /** @type {Promise<void> | undefined} */
  #closing;
  #isBroken = false;

  /** @param {PoolOptions} [options] */
  static async start({ config, gameVersion, workers, memory, transport = 'processes', autoDrain = true, ...rest } = {}) {
    noOthers(rest);
    if (workers !== undefined) integer(workers, 'workers', 1);
    if (memory !== undefined) integer(memory, 'memory', 0, 2 ** 40);
    if (!['processes', 'threads'].includes(transport)) {
      throw new ChunkboardError('Invalid', `"${transport}" is not one of: processes, threads`);
    }
    const options = { config, gameVersion, workers, memory, program: transport === 'threads' ? undefined : workerProgram };
    const pump = new Pump();
    try {
      return new Pool(await addon.startPool(options, (number) => pump.wake(number)), pump, autoDrain);
    } catch (error) {
      pump.stop();
      rethrow(error);
    }
  }

  /** @private @param {import('./native.js').NativePool} pool @param {Pump} pump @param {boolean} autoDrain */
  constructor(pool, pump, autoDrain) {
    this.#pool = pool;
    this.#pump = pump;
    running.add(pool);
    if (autoDrain) this.#drainInTurns();
  }

  /**
   * Opens a world. With a `folder`, chunks come from that Java Edition world where it has them, and
   * edits go there; it is created if need be. Text as a `seed` is hashed as the game does. Without
   * one, the world has its folder's, or the settings', or 0.
   * @param {{ seed?: bigint | number | string, folder?: string }} [options]
   */
  async world({ seed, folder, ...rest } = {}) {
    noOthers(rest);
    if (typeof seed === 'number') integer(seed, 'a seed that is no bigint', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    const text = typeof seed === 'bigint' ? String(BigInt.asIntN(64, seed)) : seed?.toString();
    const world = await native(() => this.#pool.openWorld(text, folder)).catch(rethrow);
    return new World(world, this.#pump, folder !== undefined, this.#worlds);
  }

  /**
   * Emits viewers' events, most urgent first, until `count` have been or `ms` has passed, listeners
   * included. The default is 2 ms, and 14 ms until the first view is complete.
   * @param {{ ms?: number, count?: number }} [budget] @returns {number} how many it emitted
   */
  drain({ ms = native(() => this.#pool.isStartingUp()) ? 14 : 2, count = Infinity, ...rest } = {}) {
    noOthers(rest);
    const end = performance.now() + ms;
    let emitted = 0;
    while (emitted < count && (emitted === 0 || performance.now() < end) && this.#emitOne()) emitted++;
    return emitted;
  }

  /** Holds back all but immediate work. */
  pause() {
    native(() => this.#pool.setPaused(true));
  }

  resume() {
    native(() => this.#pool.setPaused(false));
  }

  /** Says how many milliseconds late this tick is. Late ticks cut background work. @param {number} ms */
  reportTick(ms) {
    native(() => this.#pool.reportTick(ms));
  }

  /** @returns {Stats} */
  stats() {
    return JSON.parse(native(() => this.#pool.stats()));
  }

  /** Closes its worlds, saves and stops the workers. A process that exits does so too. */
  close() {
    for (const { release } of this.#worlds.values()) release();
    this.#pump.stop();
    this.#closing ??= this.#pool.close().finally(() => running.delete(this.#pool)).catch(rethrow);
    return this.#closing;
  }

  #drainInTurns() {
    this.#pump.wait(DRAIN, () => this.#drainInTurns());
    let more = true;
    try {
      do more = this.#emitOne();
      while (more && this.#pump.hasTime);
    } finally {
      if (more) this.#pump.wake(DRAIN);
      else if (!this.#isBroken) this.#pool.arm();
    }
  }

  /** @returns {boolean} whether there was an event */
  #emitOne() {
    const event = this.#closing ? null : native(() => this.#pool.take());
    if (!event) return false;
    const { kind, x, z, data, message } = event;
    const payload = /** @type {import('./request.js').Payload} */ (event.payload);
    const world = this.#worlds.get(event.world)?.world;
    if (kind === 'chunk') world?.emit('chunk', { x, z, payload, data });
    else if (kind === 'left') world?.emit('left', { x, z, payload });
    else if (kind === 'warning') process.emitWarning(message, 'ChunkboardWarning');
    else if (kind === 'broken') this.#breakDown(new ChunkboardError('System', message));
    else world?.emit('error', new ChunkboardError(kind, message));
    return true;
  }

  /** Requests hear of it by themselves; viewers only through their worlds. @param {ChunkboardError} error */
  #breakDown(error) {
    this.#isBroken = true;
    for (const { world } of this.#worlds.values()) world.emit('error', error);
  }
}
