// What a generator's module declares: its stages, and its features in the built-in world.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ChunkboardError, describe, integer, noOthers } from './errors.js';

/** @import { DecorationTask, FeatureTask, PatchedTask, StageTask, Step } from './task.js' */

/**
 * @typedef {Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array
 *   | BigInt64Array | BigUint64Array} TypedArray
 */
/** @template T @typedef {{ new (buffer: ArrayBuffer, offset: number, length: number): T, BYTES_PER_ELEMENT: number }} ArrayType */
/** A stage whose output is an array. @template [T=TypedArray] @typedef {{ readonly name: string, readonly type: ArrayType<T> }} Stage */
/** A stage whose output is a list of writes. @typedef {{ readonly name: string, readonly type: undefined }} Decoration */
/** Stages, each with how many chunks away it is read. @typedef {readonly (readonly [Stage | Decoration, number])[]} Reads */

/**
 * @typedef {object} Code one stage or feature, as a worker runs it
 * @property {(task: never) => unknown} run
 * @property {{ stage: Stage | Decoration, radius: number, first: number }[]} ports where each read starts among the inputs
 * @property {ArrayType<TypedArray>} [type] of its output or its chunks
 * @property {number} [length] the most items in its output
 */

const ARRAYS = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array, BigInt64Array, BigUint64Array];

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

  toJSON() {
    const { version, builtin, stages, features } = this;
    return { version, builtin, stages, features };
  }
}

/**
 * A generator being declared. A module's default export gets one, with the pool's `settings`. It is called
 * in the pool's process and in each worker, and must declare the same each time.
 */
export class Pipeline {
  #declared;

  /** Not for users. @param {Declared} declared */
  constructor(declared) {
    this.#declared = declared;
  }

  /** Names this build of the stages' code. A worker that has loaded another is refused. @param {string} version */
  version(version) {
    this.#declared.version = String(version);
  }

  /**
   * A stage whose output is an array of up to `length` items.
   * @template {TypedArray} T
   * @param {string} name @param {{ type: ArrayType<T>, length: number, reads?: Reads }} options
   * @param {(task: StageTask<T>) => void} run
   * @returns {Stage<T>}
   */
  stage(name, { type, length, reads, ...rest }, run) {
    noOthers(rest);
    if (!ARRAYS.some((it) => it === /** @type {unknown} */ (type))) throw invalid(`the type of stage "${name}" must be that of a typed array, such as Uint16Array`);
    const makes = { Bytes: { max_bytes: integer(length, 'length', 0) * type.BYTES_PER_ELEMENT } };
    return this.#add({ name, type }, reads, makes, { run, type, length });
  }

  /**
   * A stage whose output is a list of up to `maxWrites`, for a later one to merge. `run` is called for each
   * of the 11 steps in order, maybe by different workers.
   * @param {string} name @param {{ maxWrites: number, reads?: Reads }} options @param {(task: DecorationTask) => void} run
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
   * @param {string} name
   * @param {{ base: Stage<T>, maxChanged: number, sight?: 0 | 1 | 2, writeRadius?: number, steps?: boolean, reads?: Reads }} options
   * @param {(task: PatchedTask<T>) => void} run
   * @returns {Stage<T>}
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
    /** @template {TypedArray} T @param {string} name @param {ArrayType<T>} type @returns {Stage<T>} */
    const stage = (name, type) => {
      if (!this.#declared.handles.has(name)) this.#declared.handles.set(name, { name, type });
      return /** @type {Stage<T>} */ (this.#declared.handles.get(name));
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
   * @param {Step} step @param {number} index @param {(task: FeatureTask) => void} run
   */
  feature(step, index, run) {
    this.#declared.builtin = true;
    this.#declared.features.push([String(step), integer(index, "a feature's index", 100, 9999)]);
    this.#declared.featureCodes.push({ run: synchronous(run, `feature ${index}`), ports: [] });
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
    this.#declared.stageCodes.push({ ...code, run: synchronous(code.run, `stage "${name}"`), ports });
    this.#declared.handles.set(name, handle);
    if (handle.type) this.#declared.last = name;
    return Object.freeze(handle);
  }
}

/** @template {Function} F @param {F} run @param {string} what */
function synchronous(run, what) {
  if (typeof run !== 'function') throw invalid(`${what} needs a function, not ${String(run)}`);
  if (run.constructor !== Function) throw invalid(`${what} is async or a generator; it must do all its work before it returns`);
  return run;
}

/** @param {string | URL} module a URL, or a path from the working folder */
export const moduleUrl = (module) => (module instanceof URL || /^file:/.test(module) ? String(module) : pathToFileURL(resolve(module)).href);

/**
 * Imports a module.
 * @param {string} url
 * @returns {Promise<(settings: string) => Declared>} has it declare its pipeline, from settings as JSON
 */
export async function load(url) {
  /** @param {unknown} error @returns {never} */
  const fail = (error) => {
    throw Object.assign(invalid(`the module ${url} cannot be used: ${describe(error)}`), { cause: error });
  };
  const { default: declare } = await import(url).catch(fail);
  return (settings) => {
    const declared = new Declared();
    try {
      synchronous(declare, 'its default export')(new Pipeline(declared), JSON.parse(settings));
    } catch (error) {
      fail(error);
    }
    return declared;
  };
}
