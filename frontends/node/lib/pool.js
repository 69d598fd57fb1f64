// The workers, and the drain that turns their results into events.
import { performance } from 'node:perf_hooks';
import { addon, loadAddon, workerProgram } from './addon.js';
import { isWorker } from './brief.js';
import { Errands } from './errands.js';
import { ChunkboardError, fromNative, integer, native, noOthers, oneOf, rethrow, seedText } from './errors.js';
import { Module } from './module.js';
import { Payloads } from './payloads.js';
import { Pump } from './pump.js';
import { StoreLink } from './store.js';
import { Threads } from './threads.js';
import { World, checkTimeout } from './world.js';

/** @import { Commons } from './world.js' */

/**
 * @template [V=any]
 * @typedef {object} PoolOptions
 * @property {string | URL} [module] a generator of your own, whose default export declares a pipeline; default: the built-in world
 * @property {unknown} [settings] any JSON for that export's second argument
 * @property {(data: Buffer, x: number, z: number) => V} [fromBytes] makes the `value` of each chunk of the default payload
 * @property {number} [heap] the bytes of JavaScript heap that each of its workers may have
 * @property {number} [deadlineMs] the CPU time after which a worker is stopped and its task retried; default: 30 s
 * @property {'auto' | 'each' | 'all'} [grouping] how many steps one claim runs; each gives the same bytes
 * @property {string} [config] the built-in generator's settings file, in TOML
 * @property {string[]} [packs] data packs whose terrain takes the built-in one's place: the game's jar, then any folders or zips
 * @property {string} [dimension] of the packs; by default `overworld`
 * @property {string} [preset] the packs' world preset, such as `amplified`
 * @property {string} [biomeParameters] for the packs: the game's report of them
 * @property {'1.21.1' | '1.21.11' | '26.1' | '26.2' | '26.3'} [gameVersion] of saved worlds
 * @property {boolean} [features] whether to make the packs' features and structures too
 * @property {boolean} [structures] with `features`, false is the game's `generate-structures=false`
 * @property {string} [folder] a saved world, whose record supplies `config`, `preset`, its own packs and `gameVersion` where they are left out
 * @property {string[]} [clients] releases such as '26.3'; each gets the payloads `java_26.3` and `java_compressed_26.3`
 * @property {number} [workers] default: the cores that this process may use
 * @property {number} [memory] the budget in bytes; default: 256 MiB, or 512 MiB with `features`
 * @property {'processes' | 'threads'} [transport] with processes, the default, a kill costs one task
 * @property {'beside-game' | 'low' | 'normal'} [priority] the first, the default, lowers the workers and adds one for immediate work
 * @property {string | URL} [addon] for a bundled program: where `chunkboard.node` is
 * @property {string | URL} [workerEntry] and the script, or single executable, that calls `runWorker`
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
/** How long closing waits for workers once it has given up on stores, and how long it takes at most in a pool without workers. */
const [GRACE_MS, WORKERLESS_MS] = [10_000, 30_000];
/** The options that the addon reads for itself. */
const ADDON_OPTIONS = ['config', 'packs', 'dimension', 'preset', 'biomeParameters', 'features', 'structures', 'gameVersion', 'folder', 'clients', 'workers', 'memory', 'grouping', 'priority', 'deadlineMs'];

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

/**
 * Workers that generate any number of worlds. It keeps the process alive only while a chunk is awaited.
 * @template [M=unknown] the type of the module's default export, whose returned stages give chunks their types
 * @template [V=undefined] what `fromBytes` makes
 */
export class Pool {
  #pool;
  #commons;
  /** @type {Threads | undefined} */
  #threads;
  /** @type {Promise<void> | undefined} */
  #closing;
  #isStopping = false;
  #isBroken = false;
  /** @type {Error | undefined} */
  #failure;
  /** The first edit that failed when its world was closing, or closed. @type {Error | undefined} */
  #unheard;

  /**
   * @template [M=unknown]
   * @template [V=undefined]
   * @param {PoolOptions<V>} [options] @returns {Promise<Pool<M, V>>}
   */
  static async start(options = {}) {
    const { module: url, settings, heap, workerEntry, addon: addonFile, fromBytes, transport = 'processes', autoDrain = true, ...forAddon } = options;
    const hasModule = url !== undefined || workerEntry !== undefined;
    noOthers(Object.fromEntries(Object.entries(forAddon).filter(([name]) => !ADDON_OPTIONS.includes(name))));
    noOthers(hasModule || settings === undefined ? {} : { settings });
    if (forAddon.workers !== undefined) integer(forAddon.workers, 'workers', 1);
    if (forAddon.memory !== undefined) integer(forAddon.memory, 'memory', 0, 2 ** 40);
    if (forAddon.deadlineMs !== undefined) integer(forAddon.deadlineMs, 'deadlineMs', 1);
    oneOf(transport, ['processes', 'threads']);
    // Each would start more workers, without end.
    if (isWorker()) throw new ChunkboardError('Invalid', "a worker cannot start a pool: keep Pool.start out of the generator's module, or ask isWorker() first");
    loadAddon(addonFile);
    const module = hasModule ? await Module.load({ module: url, settings, heap, workerEntry }, transport) : undefined;
    const command = transport === 'threads' ? undefined : (module?.launcher.command('work') ?? [workerProgram()]);
    const commons = { pump: new Pump(), errands: new Errands(), payloads: new Payloads(module?.outline, fromBytes), worlds: new Map(), viewers: new Map() };
    /** @type {import('./native.js').NativePool} */
    let started;
    const wake = (/** @type {number} */ number) => (number === ERRANDS ? commons.errands.run(started) : commons.pump.wake(number));
    try {
      started = await addon().startPool({ ...forAddon, command, ...module?.options }, wake);
    } catch (error) {
      commons.pump.stop();
      rethrow(error);
    }
    /** @type {Pool<M, V>} */
    const pool = new Pool(started, commons, autoDrain);
    const stats = pool.stats();
    if (module && command && stats.settings.fallback) {
      // The threads that have stepped in cannot run JavaScript.
      process.emitWarning(`running worker threads instead of processes: ${stats.settings.fallback}`, 'ChunkboardWarning');
      await pool.close();
      return Pool.start({ ...options, transport: 'threads' });
    }
    if (module && !command) {
      // A new role would overwrite a worker's order to stop, and its thread could then never end.
      const cover = (/** @type {boolean} */ isNeeded) => void (pool.#closing || pool.#isBroken || started.cover(isNeeded));
      pool.#threads = new Threads(module, { number: started.number, cover }, stats.workers, (error) => pool.#giveUp(error));
      await pool.#threads.start().catch(async (error) => {
        await pool.close();
        throw error;
      });
    }
    return pool;
  }

  /** @private @param {import('./native.js').NativePool} pool @param {Commons} commons @param {boolean} autoDrain */
  constructor(pool, commons, autoDrain) {
    this.#pool = pool;
    this.#commons = commons;
    running.set(pool, commons.worlds);
    if (autoDrain) this.#drainInTurns();
  }

  /**
   * Opens a world. With a `folder`, the built-in world's chunks come from that Java Edition world where it has
   * them, and edits go there; it is created if need be. A `store` does the same for any payload. Text as a `seed`
   * is hashed as the game does. Without one, the world has its folder's, or the settings', or 0. `context` is
   * any JSON for the module's tasks to read, such as a dimension.
   * @template {import('./request.js').Payload | undefined} [P=undefined]
   * @param {{ seed?: bigint | number | string, folder?: string, context?: unknown,
   *   store?: import('./store.js').Store<import('./request.js').ChunkOf<M, V, P>> & { payload?: P } }} [options]
   * @returns {Promise<World<M, V>>}
   */
  async world({ seed, folder, store, context, ...rest } = {}) {
    noOthers(rest);
    if (this.#failure) throw this.#failure;
    const opening = { seed: seedText(seed), folder, context: JSON.stringify(context) };
    const link = store && new StoreLink(store, this.#commons);
    const world = await native(() => this.#pool.openWorld({ ...opening, store: link?.options })).catch(rethrow);
    return new World(world, this.#commons, folder !== undefined, link);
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

  /**
   * Closes its worlds, saves and stops the workers. A process that exits does so too. After `timeoutMs` it gives up on
   * stores, edits' functions and stages that have not answered. It rejects if anything is then unsaved, or if an edit
   * has failed with no `error` listener to tell.
   * @param {{ timeoutMs?: number }} [options]
   */
  async close(options = {}) {
    checkTimeout(options);
    const { timeoutMs = this.#failure && WORKERLESS_MS } = options;
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    const overdue = new Promise((_, reject) => {
      const leave = () => {
        // Exiting would wait for it again.
        running.delete(this.#pool);
        reject(new ChunkboardError('Unsaved', `the pool had not closed after ${timeoutMs} ms: an edit or a save still waits for a chunk`));
      };
      const giveUp = () => {
        this.#commons.errands.abandon(new Error(`it had not answered when the ${timeoutMs} ms for closing were over`));
        timer = setTimeout(leave, GRACE_MS);
      };
      if (timeoutMs !== undefined) timer = setTimeout(giveUp, timeoutMs);
    });
    await Promise.race([(this.#closing ??= this.#close()), overdue]).finally(() => clearTimeout(timer));
  }

  async #close() {
    const worlds = [...this.#commons.worlds.values()];
    const settled = worlds.flatMap(({ settle }) => settle() ?? []);
    if (settled.length > 0) {
      // Threads are only held to their deadlines by the drain.
      setImmediate(() => this.#drainInTurns());
      await Promise.all(settled);
      while (this.#emitOne());
    }
    const generated = worlds.flatMap(({ windDown }) => windDown() ?? []);
    if (generated.length > 0) await Promise.allSettled(generated);
    for (const { release } of this.#commons.worlds.values()) release();
    this.#commons.pump.stop();
    this.#isStopping = true;
    try {
      await this.#pool.close().catch(rethrow);
    } finally {
      running.delete(this.#pool);
      this.#threads?.stop();
    }
    await Promise.all(generated);
    if (this.#unheard) throw this.#unheard;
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
    const event = this.#isStopping ? null : native(() => this.#pool.take());
    if (!event) return false;
    const { kind, x, z, payload, error } = event;
    const world = this.#commons.worlds.get(event.world)?.world;
    const isOfEdit = kind === 'error' && !payload && fromNative(error).code === 'Failed';
    if (isOfEdit && (!world || (this.#closing && world.listenerCount('error') === 0))) this.#unheard ??= fromNative(error);
    else if (this.#closing && !isOfEdit && kind !== 'overdue') return true;
    else if (kind === 'chunk') world?.emit('chunk', this.#commons.payloads.chunk(event, payload));
    else if (kind === 'left') world?.emit('left', { x, z, payload });
    else if (kind === 'entered' || kind === 'exited') this.#commons.viewers.get(event.viewer)?.emit(kind, { x, z, payload });
    else if (kind === 'overdue' && this.#threads?.interrupt(x, z)) return true;
    else if (kind === 'overdue' || kind === 'warning') process.emitWarning(fromNative(error).message, 'ChunkboardWarning');
    else if (kind === 'broken') this.#breakDown(fromNative(error));
    else world?.emit('error', Object.assign(fromNative(error), payload && { viewed: { x, z, payload } }));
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
