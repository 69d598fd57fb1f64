// What a generator's module declares: its stages, and its features in the built-in world.
import { bytesOf } from './errands.js';
import { ChunkboardError, integer, noOthers } from './errors.js';
import { States } from './state.js';

/** @import { State, WorldFacts } from './state.js' */
/** @import { DecorationTask, FeatureTask, PatchedTask, StageTask, Step } from './task.js' */

/**
 * @typedef {Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array
 *   | BigInt64Array | BigUint64Array} TypedArray
 */
/** @template T @typedef {{ new (buffer: ArrayBuffer, offset: number, length: number): T, BYTES_PER_ELEMENT: number }} ArrayType */
/**
 * A stage whose output is an array.
 * @template [T=TypedArray]
 * @template {string} [N=string]
 * @typedef {{ readonly name: N, readonly type: ArrayType<T> }} Stage
 */
/** A stage whose output is a list of writes. @typedef {{ readonly name: string, readonly type: undefined }} Decoration */
/** Stages, each with how many chunks away it is read. @typedef {readonly (readonly [Stage | Decoration, number])[]} Reads */

/**
 * @typedef {object} Code one stage or feature, as a worker runs it
 * @property {(task: never) => unknown} run
 * @property {{ stage: Stage | Decoration, radius: number, first: number }[]} ports where each read starts among the inputs
 * @property {ArrayType<TypedArray>} [type] of its output or its chunks
 * @property {number} [length] the most items in its output
 */

/** What the pool's own process needs of a pipeline: the name of each array stage with that of its type, and the last. @typedef {{ arrays: [string, string][], last: string }} Outline */

export const ARRAYS = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array];

/** @param {string} message */
const invalid = (message) => new ChunkboardError('Invalid', message);

/** What a pipeline has declared. Not for users. */
export class Declared {
  version = '';
  builtin = false;
  /** As the addon reads them. @type {object[]} */
  stages = [];
  /** @type {[string, number][]} */
  features = [];
  /** @type {Map<string, Stage | Decoration>} */
  handles = new Map();
  /** @type {Code[]} */
  stageCodes = [];
  /** @type {Code[]} */
  featureCodes = [];
  /** The last stage that makes an array. */
  last = 'blocks';
  states = new States();

  toJSON() {
    const { version, builtin, stages, features, last } = this;
    const arrays = [...this.handles.values()].flatMap(({ name, type }) => (type ? [[name, type.name]] : []));
    return { version, builtin, stages, features, last, arrays };
  }
}

/**
 * A generator being declared. A module's default export gets one, with the pool's `settings`. It may be
 * async. It is called when the pool starts and in each worker, and must declare the same each time.
 */
export class Pipeline {
  #declared;

  /** Not for users. @param {Declared} declared */
  constructor(declared) {
    this.#declared = declared;
  }

  /** Names the version of what the stages read beside their code. A worker with another is refused. @param {string} version */
  version(version) {
    this.#declared.version = String(version);
  }

  /**
   * Set-up that only workers do, each once, before its first task.
   * @template T @param {() => T | PromiseLike<T>} make @returns {State<T>}
   */
  perWorker(make) {
    return this.#declared.states.perWorker(make);
  }

  /**
   * Set-up that each worker does before its first task of a world. It keeps those of its last 16 worlds.
   * @template T @param {(world: WorldFacts) => T | PromiseLike<T>} make @returns {State<T>} whose value is that of the running task's world
   */
  perWorld(make) {
    return this.#declared.states.perWorld(make);
  }

  /**
   * A whole generator as one stage, called `chunk`. Its `seed` is a number, and so rounded past 2⁵³; `task.seed` is exact.
   * @template C
   * @param {object} options
   * @param {(x: number, z: number, seed: number, task: import('./task.js').Place) => C | PromiseLike<C>} options.generate
   * @param {(chunk: C) => ArrayBufferView | PromiseLike<ArrayBufferView>} [options.toBytes] not needed if a chunk is a typed array
   * @param {number} [options.maxBytes] default: 1 MiB
   */
  generator({ generate, toBytes, maxBytes = 2 ** 20, ...rest }) {
    noOthers(rest);
    callable(generate, '"generate"');
    return this.stage('chunk', { type: Uint8Array, length: integer(maxBytes, 'maxBytes', 0) }, async (task) => {
      const chunk = await generate(task.x, task.z, Number(task.seed), task);
      return bytesOf(toBytes ? await toBytes(chunk) : chunk);
    });
  }

  /**
   * A stage whose output is an array of up to `length` items, or if it is `exact` of just so many. `run` fills in
   * `task.output()`, or returns an array. Like every stage's, it may be async.
   * @template {TypedArray} T
   * @template {string} [N=string]
   * @param {N} name @param {{ type: ArrayType<T>, length: number, exact?: boolean, reads?: Reads }} options
   * @param {(task: StageTask<T>) => unknown} run
   * @returns {Stage<T, N>}
   */
  stage(name, { type, length, exact, reads, ...rest }, run) {
    noOthers(rest);
    if (!ARRAYS.some((it) => it === /** @type {unknown} */ (type))) throw invalid(`the type of stage "${name}" must be that of a typed array, such as Uint16Array`);
    const makes = { Bytes: { max_bytes: integer(length, 'length', 0) * type.BYTES_PER_ELEMENT, is_exact: Boolean(exact), item_bytes: type.BYTES_PER_ELEMENT } };
    return this.#add({ name, type }, reads, makes, { run, type, length });
  }

  /**
   * A stage whose output is a list of up to `maxWrites`, for a later one to merge. `run` is called for each
   * of the 11 steps in order, maybe by different workers.
   * @param {string} name @param {{ maxWrites: number, reads?: Reads }} options @param {(task: DecorationTask) => unknown} run
   * @returns {Decoration}
   */
  decoration(name, { maxWrites, reads, ...rest }, run) {
    noOthers(rest);
    return this.#add({ name, type: undefined }, reads, { Writes: { max_writes: integer(maxWrites, 'maxWrites', 0) } }, { run });
  }

  /**
   * The outputs of `base`, after `run` has changed the chunks within `writeRadius` of every position in place,
   * `maxChanged` items at most. `run` is called for each of the 11 steps, or with `steps: false` once. It sees
   * nothing of other runs' changes at a `sight` of 0, those next to it at 1, and all that can touch it at 2.
   * @template {TypedArray} T
   * @template {string} [N=string]
   * @param {N} name
   * @param {{ base: Stage<T>, maxChanged: number, sight?: 0 | 1 | 2, writeRadius?: number, steps?: boolean, reads?: Reads }} options
   * @param {(task: PatchedTask<T>) => unknown} run
   * @returns {Stage<T, N>}
   */
  patched(name, { base, maxChanged, sight = 1, writeRadius = 1, steps = true, reads, ...rest }, run) {
    noOthers(rest);
    if (!this.#has(base) || !base.type) throw invalid(`the base of stage "${name}" must be what pipeline.stage returned`);
    const Patches = {
      base: base.name,
      sight: integer(sight, 'sight', 0, 2),
      write_radius: integer(writeRadius, 'writeRadius', 0, 255),
      item_bytes: base.type.BYTES_PER_ELEMENT,
      max_changed: integer(maxChanged, 'maxChanged', 0),
      has_steps: Boolean(steps),
    };
    return this.#add({ name, type: base.type }, reads, { Patches }, { run, type: base.type });
  }

  /** Adds the built-in world, with all its payloads. Returns those of its stages that are plain arrays. */
  builtin() {
    this.#declared.builtin = true;
    /** @template {TypedArray} T @template {string} N @param {N} name @param {ArrayType<T>} type */
    const stage = (name, type) => {
      if (!this.#declared.handles.has(name)) this.#declared.handles.set(name, { name, type });
      return /** @type {Stage<T, N>} */ (this.#declared.handles.get(name));
    };
    return {
      blocks: stage('blocks', Uint16Array),
      lightLevels: stage('light_levels', Uint8Array),
      biomes: stage('biomes', Uint8Array),
      heightmap: stage('heightmap', Int16Array),
    };
  }

  /**
   * Adds a feature to one of the built-in world's steps, and that world to the pipeline. Its `index`, 100 to
   * 9999, orders and seeds it.
   * @param {Step} step @param {number} index @param {(task: FeatureTask) => unknown} run
   */
  feature(step, index, run) {
    this.#declared.builtin = true;
    this.#declared.features.push([String(step), integer(index, "a feature's index", 100, 9999)]);
    this.#declared.featureCodes.push({ run: callable(run, `feature ${index}`), ports: [] });
  }

  /** @param {Stage | Decoration} stage */
  #has(stage) {
    return stage !== undefined && this.#declared.handles.get(stage?.name) === stage;
  }

  /**
   * @template {Stage | Decoration} H
   * @param {H} handle @param {Reads | undefined} reads @param {object} makes @param {Omit<Code, 'ports'>} code
   */
  #add(handle, reads = [], makes, code) {
    const { name } = handle;
    if (typeof name !== 'string') throw invalid(`a stage's name must be text, not ${String(name)}`);
    if (!Array.isArray(reads) || !reads.every((it) => Array.isArray(it) && this.#has(it[0]))) {
      throw invalid(`the reads of stage "${name}" must be pairs of a stage and a radius, such as [[terrain, 1]]`);
    }
    let inputs = 0;
    const ports = reads.map(([stage, radius]) => {
      const port = { stage, radius: integer(radius, 'a radius', 0, 255), first: inputs };
      inputs += (2 * radius + 1) ** 2;
      return port;
    });
    this.#declared.stages.push({ name, reads: ports.map((it) => [it.stage.name, it.radius, 0]), makes });
    this.#declared.stageCodes.push({ ...code, run: callable(code.run, `stage "${name}"`), ports });
    this.#declared.handles.set(name, handle);
    if (handle.type) this.#declared.last = name;
    return Object.freeze(handle);
  }
}

/** @template {Function} F @param {F} run @param {string} what */
function callable(run, what) {
  if (typeof run !== 'function') throw invalid(`${what} needs a function, not ${String(run)}`);
  if (/Generator/.test(run.constructor.name)) throw invalid(`${what} is a generator function, whose body would never run`);
  return run;
}
