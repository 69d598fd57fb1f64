// What a stage's function gets. `src/stage.rs` describes the parcel that it is read from.
import { addon } from './addon.js';
import { describe, integer, oneOf } from './errors.js';

/** @import { ArrayType, Code, Declared, Decoration, Stage, TypedArray } from './pipeline.js' */

/** The game's 11 decoration steps, in order. */
export const STEPS = Object.freeze(
  /** @type {const} */ ([
    'raw_generation',
    'lakes',
    'local_modifications',
    'underground_structures',
    'surface_structures',
    'strongholds',
    'underground_ores',
    'underground_decoration',
    'fluid_springs',
    'vegetal_decoration',
    'top_layer_modification',
  ]),
);
const KINDS = /** @type {const} */ (['chacha8', 'java_legacy', 'java_xoroshiro']);
const CONDITIONS = /** @type {const} */ (['always', 'air', 'soft', 'solid', 'over', 'on', 'under']);

/** @typedef {typeof STEPS[number]} Step */
/** @typedef {typeof KINDS[number]} RandomKind */
/** @typedef {(x: number, y: number, z: number, value: number, condition: number) => void} EachWrite */

/** What every task has. @typedef {Pick<Task, 'x' | 'z' | 'seed' | 'context' | 'random' | 'checkpoint'>} Place */
/** @typedef {Place & Pick<Task, 'input' | 'merge'>} Reader */
/** @template {TypedArray} T @typedef {Reader & Pick<Task<T>, 'output'>} StageTask */
/** @typedef {Reader & Pick<Task, 'step' | 'featureRandom' | 'write' | 'earlier'>} DecorationTask */
/** @template {TypedArray} T @typedef {Reader & Pick<Task<T>, 'step' | 'featureRandom' | 'chunk'>} PatchedTask */
/** @typedef {Place & Pick<Task, 'step' | 'ownRandom' | 'blockAt' | 'heightAt' | 'biomeAt' | 'place'>} FeatureTask */

/** In 32-bit words. */
const HEADER = 7;
/** The largest output that comes in the parcel, in bytes. */
const SMALL = 4096;

/** The task that this thread is in, and the bytes of its output that are in its parcel. @type {object | undefined} */
let current;
let smallOutput = 0;
/** What has been built from contexts, by their JSON. @type {Map<string, unknown>} */
const contexts = new Map();

/** @param {object} task */
function alive(task) {
  if (task !== current) throw new Error('a task, and what it gave, cannot be used after its function has returned');
}

/** A seeded generator whose values never change between releases. Its draws are those of Java's `Random`. */
export class Random {
  #task;
  #number;

  /** Not for users: ask a task. @param {object} task @param {number} number */
  constructor(task, number) {
    this.#task = task;
    this.#number = number;
  }

  /** From 0 to `bound` - 1. @param {number} bound */
  int(bound) {
    return this.#draw(integer(bound, 'a bound', 1));
  }

  long() {
    return BigInt.asIntN(64, (BigInt(this.#draw(0)) << 32n) + BigInt(this.#draw(0)));
  }

  /** From 0 up to, and without, 1, in 24 bits. */
  float() {
    return this.#draw(-1);
  }

  double() {
    return this.#draw(-2);
  }

  boolean() {
    return this.#draw(-3) === 1;
  }

  /** @param {number} what */
  #draw(what) {
    alive(this.#task);
    return addon().taskDraw(this.#number, what);
  }
}

/** @param {Buffer} bytes @param {EachWrite} each */
function eachWrite(bytes, each) {
  const numbers = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  for (let at = 0; at < numbers.length; at += 5) each(numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3] >>> 0, numbers[at + 4]);
}

/**
 * One stage at one position. What it makes must depend on nothing but this and the settings. It, its arrays
 * and its generators end when the stage's function returns, or its promise settles.
 * @template {TypedArray} [T=TypedArray]
 */
export class Task {
  #code;
  #parcel;
  #header;
  /** The arrays over the board that it has given, by a number of their own. @type {Map<number, TypedArray> | undefined} */
  #lent;
  #hasOutput = false;

  /** Not for users. @param {Code} code @param {ArrayBuffer} parcel */
  constructor(code, parcel) {
    this.#code = code;
    this.#parcel = parcel;
    this.#header = new Int32Array(parcel, 0, parcel.byteLength >> 2);
    /** The chunk to make. @readonly */
    this.x = this.#header[0];
    /** @readonly */
    this.z = this.#header[1];
    /** @readonly */
    this.step = STEPS[this.#header[2]];
  }

  /** Not for users. Takes what a stage's function has returned. @param {Task} task @param {unknown} result */
  static conclude(task, result) {
    const { type, length } = task.#code;
    if (task.#hasOutput || length === undefined || typeof result !== 'object' || result === null) return;
    if (!Array.isArray(result) && Reflect.get(result, Symbol.toStringTag) !== type?.name) {
      throw new TypeError(`it returned an object of class ${result.constructor?.name}, where the stage declares ${type?.name}`);
    }
    const items = /** @type {never[]} */ (result);
    task.output(items.length).set(items);
  }

  /** Of its world. */
  get seed() {
    alive(this);
    return new BigInt64Array(this.#parcel, 16, 1)[0];
  }

  /** What its world was opened with. For a while, each task of a world gets the same object. @returns {unknown} */
  get context() {
    alive(this);
    const text = addon().taskContext();
    if (contexts.size > 64) contexts.clear();
    if (!contexts.has(text)) contexts.set(text, text ? JSON.parse(text) : undefined);
    return contexts.get(text);
  }

  /**
   * The output of a stage that this one reads, so many chunks east and south. Do not change it.
   * @template U @param {Stage<U>} stage @returns {U}
   */
  input(stage, dx = 0, dz = 0) {
    alive(this);
    const port = this.#code.ports.find((it) => it.stage === stage);
    if (!port?.stage.type) throw new Error(`it read ${stage?.name ?? stage}, which is not an array stage among its reads`);
    const { radius, first } = port;
    if (!(Math.abs(dx) <= radius && Math.abs(dz) <= radius && (dx | 0) === dx && (dz | 0) === dz)) {
      throw new RangeError(`it read "${stage.name}" at offset (${dx}, ${dz}), outside its declared radius ${radius}`);
    }
    const number = first + (dz + radius) * (2 * radius + 1) + dx + radius;
    const offset = this.#header[HEADER + 2 * number];
    if (offset < 0) return this.#lend(number, stage.type, () => addon().taskInput(number));
    return new stage.type(this.#parcel, offset, this.#header[HEADER + 2 * number + 1] / stage.type.BYTES_PER_ELEMENT);
  }

  /**
   * The output, zeroed, to be filled in. Ask once.
   * @param {number} [length] default: as the stage declares, which is also the most @returns {T}
   */
  output(length = this.#code.length) {
    alive(this);
    const type = /** @type {ArrayType<T>} */ (this.#code.type);
    const most = this.#code.length;
    if (most === undefined || this.#hasOutput) throw new Error('only a plain stage has an output, and asks for it once');
    const items = integer(length, 'the length of an output', 0);
    if (items > most) throw new RangeError(`the output needs ${items} items, over the ${most} that the stage declares`);
    this.#hasOutput = true;
    if (most * type.BYTES_PER_ELEMENT > SMALL) return new type(addon().taskOutput(items * type.BYTES_PER_ELEMENT), 0, items);
    smallOutput = items * type.BYTES_PER_ELEMENT;
    return new type(this.#parcel, this.#header[3], items);
  }

  /** A private copy of the chunk so many east and south, to be changed in place. @returns {T} */
  chunk(dx = 0, dz = 0) {
    alive(this);
    const number = -1 - (512 * (256 + integer(dx, 'dx', -255, 255)) + 256 + integer(dz, 'dz', -255, 255));
    return this.#lend(number, /** @type {ArrayType<T>} */ (this.#code.type), () => addon().taskChunk(dx, dz));
  }

  /**
   * Appends a write. `x` and `z` count from this chunk's corner, -16 to 31. What the 32 bits of `value` and the 16
   * of `condition` mean is yours to say, at the merge.
   * @param {number} x @param {number} y @param {number} z @param {number} value
   */
  write(x, y, z, value, condition = 0) {
    alive(this);
    addon().taskWrite(integer(x, 'x'), integer(y, 'y'), integer(z, 'z'), integer(value, 'value', 0, 2 ** 32 - 1), integer(condition, 'condition', 0, 65535));
  }

  /** Calls `each` with what this chunk has written so far, earlier steps included. @param {EachWrite} each */
  earlier(each) {
    alive(this);
    eachWrite(addon().taskWrites(), each);
  }

  /**
   * Calls `each` with the writes that land in this chunk, where `x` and `z` are 0 to 15: by step, then source
   * chunk, then order of writing. The stage must read `decoration` at radius 1.
   * @param {Decoration} decoration @param {EachWrite} each
   */
  merge(decoration, each) {
    alive(this);
    const name = decoration?.name ?? String(decoration);
    if (!this.#code.ports.some((port) => port.stage.name === name)) throw new Error(`it merged ${name}, which is not among its reads`);
    eachWrite(addon().taskWrites(name), each);
  }

  /** A generator with any seed. @param {bigint} seed @param {RandomKind} [kind] */
  random(seed, kind = 'chacha8') {
    alive(this);
    return new Random(this, addon().taskRng(oneOf(kind, KINDS), undefined, BigInt.asIntN(64, seed)));
  }

  /**
   * A fresh generator for the feature with this `index`, below 10000, seeded from the world, the chunk and the
   * step as the game does.
   * @param {number} index @param {RandomKind} [kind]
   */
  featureRandom(index, kind = 'chacha8') {
    alive(this);
    return new Random(this, addon().taskRng(oneOf(kind, KINDS), integer(index, "a feature's index", 0, 9999)));
  }

  /** This feature's own generator, fresh. */
  ownRandom() {
    alive(this);
    return new Random(this, addon().taskRng(0));
  }

  /** For a task that may take over a millisecond: gives the core back when due, and throws if nobody wants the task. */
  checkpoint() {
    alive(this);
    addon().taskCheckpoint();
  }

  /**
   * The terrain's block before any feature. Here and below, `x` and `z` count from the chunk's corner, -16 to 31.
   * @param {number} x @param {number} y @param {number} z
   */
  blockAt(x, y, z) {
    return this.#terrain(x, y, z, 0);
  }

  /** The y of the ground's top block, before caves. @param {number} x @param {number} z */
  heightAt(x, z) {
    return this.#terrain(x, 0, z, 1);
  }

  /** @param {number} x @param {number} z */
  biomeAt(x, z) {
    return this.#terrain(x, 0, z, 2);
  }

  /**
   * Places a block state, if once all earlier features are placed the spot is `air`, `soft` (air, leaves or
   * plants) or `solid`; or is the `other` state (`over`), or air `on` or `under` that.
   * @param {number} x @param {number} y @param {number} z @param {number} block @param {typeof CONDITIONS[number]} [when]
   */
  place(x, y, z, block, when = 'always', other = 0) {
    alive(this);
    const [first, second] = [block, other].map((it) => integer(it, 'a block state', 0, 65535));
    addon().taskPlace(integer(x, 'x'), integer(y, 'y'), integer(z, 'z'), first, oneOf(when, CONDITIONS), second);
  }

  /** @param {number} x @param {number} y @param {number} z @param {number} which */
  #terrain(x, y, z, which) {
    alive(this);
    return addon().taskTerrain(integer(x, 'x'), integer(y, 'y'), integer(z, 'z'), which);
  }

  /** @template U @param {number} number @param {ArrayType<U>} type @param {() => ArrayBuffer} borrow */
  #lend(number, type, borrow) {
    this.#lent ??= new Map();
    if (!this.#lent.has(number)) {
      const buffer = borrow();
      this.#lent.set(number, /** @type {TypedArray} */ (new type(buffer, 0, buffer.byteLength / type.BYTES_PER_ELEMENT)));
    }
    return /** @type {U} */ (this.#lent.get(number));
  }
}

/** Runs a parcel's task. It gives the length of a small output, or why it failed. @typedef {(parcel: ArrayBuffer) => number | string | Promise<number | string>} Run */

/** @param {unknown} value @returns {value is PromiseLike<unknown>} */
const isPromise = (value) => typeof (/** @type {PromiseLike<unknown> | undefined} */ (value)?.then) === 'function';

/**
 * A task that is not async costs no promise.
 * @param {Declared} declared @param {Int32Array} [whereabouts] gets the position of each task
 * @returns {Run}
 */
export function runner({ stageCodes, featureCodes, states }, whereabouts) {
  const codes = [...stageCodes, ...featureCodes];
  /** @param {number | string} outcome */
  const leave = (outcome) => {
    current = undefined;
    if (whereabouts) whereabouts[0] = 0;
    return outcome;
  };
  /** @param {Task} task @param {unknown} result */
  const conclude = (task, result) => {
    Task.conclude(task, result);
    return leave(smallOutput);
  };
  return (parcel) => {
    try {
      const code = codes[new Int32Array(parcel, 0, HEADER)[HEADER - 1]];
      const task = new Task(code, parcel);
      current = task;
      smallOutput = 0;
      whereabouts?.set([1, task.x, task.z]);
      const entering = states.hasWorlds && states.enterWorld(task.seed, addon().taskContext());
      const result = entering ? entering.then(() => code.run(/** @type {never} */ (task))) : code.run(/** @type {never} */ (task));
      if (!isPromise(result)) return conclude(task, result);
      // One that was given up on may still settle, during another task.
      const failed = (/** @type {unknown} */ error) => (task === current ? leave(describe(error)) : '');
      return Promise.resolve(result).then((value) => (alive(task), conclude(task, value))).catch(failed);
    } catch (error) {
      return leave(describe(error));
    }
  };
}
