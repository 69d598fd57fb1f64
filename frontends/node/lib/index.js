import { addon } from './addon.js';
import { integer, native } from './errors.js';

export { loadAddon } from './addon.js';
export { isWorker } from './brief.js';
export { ChunkboardError } from './errors.js';
export { Pool } from './pool.js';
export { checkPurity } from './purity.js';
export { runWorker } from './serve.js';
export { STEPS } from './task.js';

/** @typedef {import('./request.js').Band} Band */
/** @template [T=unknown] @template [V=undefined] @typedef {import('./request.js').Chunk<T, V>} Chunk */
/** @template [C=Chunk] @typedef {import('./request.js').ChunkStream<C>} ChunkStream */
/** @typedef {import('./request.js').Payload} Payload */
/** @template [V=undefined] @typedef {import('./pool.js').PoolOptions<V>} PoolOptions */
/** @typedef {import('./pool.js').Stats} Stats */
/** @template [C=Chunk] @typedef {import('./store.js').Store<C>} Store */
/** @template T @typedef {import('./state.js').State<T>} State */
/** @typedef {import('./pipeline.js').Pipeline} Pipeline */
/** @template T @template {string} [N=string] @typedef {import('./pipeline.js').Stage<T, N>} Stage */
/** @typedef {import('./pipeline.js').Decoration} Decoration */
/** @template {import('./pipeline.js').TypedArray} T @typedef {import('./task.js').StageTask<T>} StageTask */
/** @template {import('./pipeline.js').TypedArray} T @typedef {import('./task.js').PatchedTask<T>} PatchedTask */
/** @typedef {import('./task.js').DecorationTask} DecorationTask */
/** @typedef {import('./task.js').FeatureTask} FeatureTask */
/** @typedef {import('./task.js').Random} Random */
/** @typedef {import('./task.js').Step} Step */
/** @typedef {import('./world.js').Viewer} Viewer */
/** @template [M=unknown] @template [V=undefined] @typedef {import('./world.js').World<M, V>} World */

/**
 * The id of a state such as `stone` or `oak_log[axis=x]`: that of Java 1.21.1, which newer states follow. With a `release`
 * such as '26.3', that release's own, for packets that you write.
 * @param {string} name @param {string} [release]
 */
export function blockId(name, release) {
  // As a callback of `map`, it is given an index.
  return native(() => (typeof release === 'string' ? addon().blockIdIn(addon().blockId(name), release) : addon().blockId(name)));
}

/** The name and properties of a state. @param {number} id */
export function blockName(id) {
  integer(id, 'a block state', 0, 65535);
  return native(() => addon().blockName(id));
}

/** The name of a biome, from its id in the `biomes` payload. @param {number} id */
export function biomeName(id) {
  integer(id, 'a biome', 0, 255);
  return native(() => addon().biomeName(id));
}

/** The digest that `chunkboard generate` prints, from the chunks' `digest` payloads. @param {Uint8Array[]} digests */
export function sumDigests(digests) {
  return native(() => addon().sumDigests(Buffer.concat(digests)));
}
