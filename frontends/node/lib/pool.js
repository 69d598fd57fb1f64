// The workers, and the drain that turns their results into events.
import { performance } from 'node:perf_hooks';
import { addon, workerProgram } from './addon.js';
import { Errands } from './errands.js';
import { ChunkboardError, integer, native, noOthers, oneOf, rethrow, seedText } from './errors.js';
import { Module } from './module.js';
import { Payloads } from './payloads.js';
import { Pump } from './pump.js';
import { World } from './world.js';

/** @import { Commons } from './world.js' */

/**
 * @typedef {object} PoolOptions
 * @property {string | URL} [module] a generator of your own, whose default export declares a pipeline; default: the built-in world
 * @property {unknown} [settings] any JSON for that export's second argument
 * @property {number} [heap] the bytes of JavaScript heap that each of its workers may have
 * @property {number} [deadlineMs] the CPU time after which a worker is stopped and its task retried; default: 30 s
 * @property {'auto' | 'each' | 'all'} [grouping] how many steps one claim runs; each gives the same bytes
 * @property {string} [config] the built-in generator's settings file, in TOML
 * @property {string[]} [packs] data packs whose terrain takes the built-in one's place: the game's jar, then any folders or zips
 * @property {string} [dimension] of the packs; by default `overworld`
 * @property {string} [biomeParameters] for the packs: the game's report of them
 * @property {'1.21.1' | '1.21.11' | '26.1' | '26.2' | '26.3'} [gameVersion] of saved worlds
 * @property {string} [folder] a saved world, whose record supplies `config` and `gameVersion` where they are left out
 * @property {string[]} [clients] releases such as '26.3'; each gets the payloads `java_26.3` and `java_compressed_26.3`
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
/** And that with which it says that it has errands. */
const ERRANDS = -1;

/**
 * Where one payload's chunks are kept between runs.
 * @typedef {object} Store
 * @property {import('./request.js').Payload} [payload] default: the module's last stage
 * @property {(x: number, z: number) => Promise<ArrayBufferView | null | undefined> | ArrayBufferView | null | undefined} load
 *   gives nothing for a chunk that is to be generated
 * @property {(chunks: import('./request.js').Chunk[]) => unknown} [save] stores, for good, chunks that edits have
 *   changed; it may be async, and after a throw it gets them again
 */

/** Held here, a pool is never stopped by the garbage collector. @type {Map<import('./native.js').NativePool, Commons['worlds']>} */
const running = new Map();

/** @param {unknown} error */
function lament(error) {
  console.error(String(error));
  process.exitCode ||= 1;
}

// Stores and edits that are JavaScript can only run while there is still an event loop.
process.on('beforeExit', () => {
  for (const worlds of running.values()) for (const { flush } of worlds.values()) flush().catch(lament);
});

process.on('exit', () => {
  for (const pool of running.keys()) {
    try {
      native(() => pool.closeNow());
    } catch (error) {
      lament(error);
    }
  }
});

/** Workers that generate any number of worlds. It keeps the process alive only while a chunk is awaited. */
export class Pool {
  #pool;
  #commons;
  #module;
  /** @type {Promise<void> | undefined} */
  #closing;
  #isBroken = false;
  /** @type {Error | undefined} */
  #failure;

  /** @param {PoolOptions} [options] @returns {Promise<Pool>} */
  static async start(options = {}) {
    const { module: url, settings, heap, transport = 'processes', autoDrain = true, ...others } = options;
    const { config, packs, dimension, biomeParameters, gameVersion, folder, clients, workers, memory, grouping, deadlineMs, ...rest } = others;
    noOthers(url === undefined ? { ...rest, ...(settings === undefined ? {} : { settings }) } : rest);
    if (workers !== undefined) integer(workers, 'workers', 1);
    if (memory !== undefined) integer(memory, 'memory', 0, 2 ** 40);
    if (deadlineMs !== undefined) integer(deadlineMs, 'deadlineMs', 1);
    oneOf(transport, ['processes', 'threads']);
    const module = url === undefined ? undefined : await Module.load(url, settings, heap);
    const command = transport === 'threads' ? undefined : (module?.command ?? [workerProgram]);
    const commons = { pump: new Pump(), errands: new Errands(), payloads: new Payloads(module?.declared), worlds: new Map(), viewers: new Map() };
    /** @type {import('./native.js').NativePool} */
    let started;
    const wake = (/** @type {number} */ number) => (number === ERRANDS ? commons.errands.run(started) : commons.pump.wake(number));
    try {
      started = await addon.startPool({ config, packs, dimension, biomeParameters, gameVersion, folder, clients, workers, memory, grouping, deadlineMs, command, ...module?.options }, wake);
    } catch (error) {
      commons.pump.stop();
      rethrow(error);
    }
    const pool = new Pool(started, commons, module, autoDrain);
    const stats = pool.stats();
    if (module && command && stats.settings.fallback) {
      // The threads that have stepped in cannot run JavaScript.
      process.emitWarning(`running worker threads instead of processes: ${stats.settings.fallback}`, 'ChunkboardWarning');
      await pool.close();
      return Pool.start({ ...options, transport: 'threads' });
    }
    if (module && !command) {
      await module.startThreads(started.number, stats.workers.length, (error) => pool.#giveUp(error)).catch(async (error) => {
        await pool.close();
        throw error;
      });
    }
    return pool;
  }

  /** @private @param {import('./native.js').NativePool} pool @param {Commons} commons @param {Module | undefined} module @param {boolean} autoDrain */
  constructor(pool, commons, module, autoDrain) {
    this.#pool = pool;
    this.#commons = commons;
    this.#module = module;
    running.set(pool, commons.worlds);
    if (autoDrain) this.#drainInTurns();
  }

  /**
   * Opens a world. With a `folder`, the built-in world's chunks come from that Java Edition world where it has
   * them, and edits go there; it is created if need be. A `store` does the same for any payload. Text as a `seed`
   * is hashed as the game does. Without one, the world has its folder's, or the settings', or 0. `context` is
   * any JSON for the module's tasks to read, such as a dimension.
   * @param {{ seed?: bigint | number | string, folder?: string, store?: Store, context?: unknown }} [options]
   */
  async world({ seed, folder, store, context, ...rest } = {}) {
    noOthers(rest);
    if (this.#failure) throw this.#failure;
    const opening = { seed: seedText(seed), folder, context: JSON.stringify(context), store: store && this.#adopt(store) };
    const world = await native(() => this.#pool.openWorld(opening)).catch(rethrow);
    return new World(world, this.#commons, folder !== undefined || store?.save !== undefined);
  }

  /** @param {Store} store @returns {[string, number, boolean]} */
  #adopt(store) {
    const { errands, payloads } = this.#commons;
    const { payload = payloads.usual } = store;
    if (typeof store.load !== 'function') throw new ChunkboardError('Invalid', 'a store needs a load function');
    /** @type {import('./errands.js').Target} */
    const call = (kind, chunks) => (kind === 'load' ? store.load(chunks[0].x, chunks[0].z) : store.save?.(chunks.map((it) => payloads.chunk(it, payload))));
    return [payload, errands.add(call), store.save !== undefined];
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
    for (const { release } of this.#commons.worlds.values()) release();
    this.#commons.pump.stop();
    this.#closing ??= this.#pool.close().catch(rethrow).finally(() => {
      running.delete(this.#pool);
      this.#module?.stop();
    });
    return this.#closing;
  }

  #drainInTurns() {
    this.#commons.pump.wait(DRAIN, () => this.#drainInTurns());
    let more = true;
    try {
      do more = this.#emitOne();
      while (more && this.#commons.pump.hasTime);
    } finally {
      if (more) this.#commons.pump.wake(DRAIN);
      else if (!this.#isBroken) this.#pool.arm();
    }
  }

  /** @returns {boolean} whether there was an event */
  #emitOne() {
    const event = this.#closing ? null : native(() => this.#pool.take());
    if (!event) return false;
    const { kind, x, z, payload, message } = event;
    const world = this.#commons.worlds.get(event.world)?.world;
    if (kind === 'chunk') world?.emit('chunk', this.#commons.payloads.chunk(event, payload));
    else if (kind === 'left') world?.emit('left', { x, z, payload });
    else if (kind === 'entered' || kind === 'exited') this.#commons.viewers.get(event.viewer)?.emit(kind, { x, z, payload });
    else if (kind === 'overdue' && this.#module?.interrupt(x, z)) return true;
    else if (kind === 'overdue' || kind === 'warning') process.emitWarning(message, 'ChunkboardWarning');
    else if (kind === 'broken') this.#breakDown(new ChunkboardError('System', message));
    else world?.emit('error', new ChunkboardError(kind, message));
    return true;
  }

  /** Ends every request of a pool whose tasks nobody will run. @param {ChunkboardError} error */
  #giveUp(error) {
    for (const { world, release } of this.#commons.worlds.values()) {
      release(error);
      if (world.listenerCount('error') > 0) world.emit('error', error);
    }
    this.#isBroken = true;
    this.#failure = error;
  }

  /** Requests hear of it by themselves; viewers only through their worlds. @param {ChunkboardError} error */
  #breakDown(error) {
    this.#isBroken = true;
    for (const { world } of this.#commons.worlds.values()) world.emit('error', error);
  }
}
