// What a module sets up in each worker, and there for each world.

/** What a set-up has made. @template T @typedef {{ readonly value: T }} State */
/** @typedef {{ seed: bigint, context: unknown }} WorldFacts */

/** For how many worlds a worker keeps what it has set up. */
const WORLDS = 16;

/** @template [T=unknown] */
class Holder {
  /** @type {{ value: T } | undefined} */
  made;
  #when;

  /** @param {(world: WorldFacts) => T | PromiseLike<T>} make @param {string} when it can be read */
  constructor(make, when) {
    if (typeof make !== 'function') throw new TypeError(`a set-up must be a function, not ${String(make)}`);
    this.make = make;
    this.#when = when;
  }

  get value() {
    if (!this.made) throw new Error(`this value has not been set up: read it ${this.#when}`);
    return this.made.value;
  }
}

export class States {
  /** @type {Holder[]} */
  #ofWorker = [];
  /** @type {Holder[]} */
  #ofWorld = [];
  /** By seed and context, the least recently used first. @type {Map<string, Holder['made'][]>} */
  #worlds = new Map();

  /** @template T @param {() => T | PromiseLike<T>} make @returns {State<T>} */
  perWorker(make) {
    const holder = new Holder(make, 'in a stage, or in a later perWorker or perWorld');
    this.#ofWorker.push(holder);
    return holder;
  }

  /** @template T @param {(world: WorldFacts) => T | PromiseLike<T>} make @returns {State<T>} */
  perWorld(make) {
    const holder = new Holder(make, 'in a stage, or in a later perWorld');
    this.#ofWorld.push(holder);
    return holder;
  }

  get hasWorlds() {
    return this.#ofWorld.length > 0;
  }

  async setUpWorker() {
    for (const holder of this.#ofWorker) holder.made = { value: await /** @type {() => unknown} */ (holder.make)() };
  }

  /**
   * Has the values be those of one world.
   * @param {bigint} seed @param {string} context as JSON @returns {Promise<void> | undefined} if they must first be made
   */
  enterWorld(seed, context) {
    const key = `${seed} ${context}`;
    const known = this.#worlds.get(key);
    this.#ofWorld.forEach((holder, at) => (holder.made = known?.[at]));
    if (!known) return this.#setUpWorld(key, { seed, context: context ? JSON.parse(context) : undefined });
    this.#worlds.delete(key);
    this.#worlds.set(key, known);
  }

  /** @param {string} key @param {WorldFacts} world */
  async #setUpWorld(key, world) {
    if (this.#worlds.size === WORLDS) this.#worlds.delete([...this.#worlds.keys()][0]);
    for (const holder of this.#ofWorld) holder.made = { value: await holder.make(world) };
    this.#worlds.set(key, this.#ofWorld.map((holder) => holder.made));
  }
}
