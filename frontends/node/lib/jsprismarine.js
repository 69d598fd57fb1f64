// A generator of JSPrismarine's, run by a pool. JSPrismarine is passed in, so that this package does not depend on it.

/** @import { Pipeline } from './pipeline.js' */
/** @import { Pool } from './pool.js' */

/**
 * What is used of a chunk. Its own `networkDeserialize` drops the blocks, so it crosses in a form of ours.
 * @typedef {{ palette: number[], blocks: number[] }} Storage
 * @typedef {{ getStorages(): Storage[], getStorage(layer: number): Storage }} SubChunk
 * @typedef {{ hasChanged: boolean, getSubChunks(): Map<number, SubChunk>, getOrCreateSubChunk(y: number): SubChunk }} Column
 */
/** @template C @typedef {{ generateChunk(x: number, z: number, seed: number, config?: any): C | Promise<C> }} Generator */

const BLOCKS = 4096;

/**
 * In 32-bit words: whether it has changed; then for each layer of each sub-chunk its y, the layer, its palette's length,
 * the palette, and 16 bits for each block.
 * @param {Column} column
 */
function toBytes(column) {
  const layers = [...column.getSubChunks()].flatMap(([y, subChunk]) => subChunk.getStorages().map((storage, layer) => ({ y, layer, storage })));
  const words = new Int32Array(layers.reduce((sum, { storage }) => sum + 3 + storage.palette.length + BLOCKS / 2, 1));
  words[0] = Number(column.hasChanged);
  let at = 1;
  for (const { y, layer, storage } of layers) {
    words.set([y, layer, storage.palette.length, ...storage.palette], at);
    at += 3 + storage.palette.length;
    new Uint16Array(words.buffer, 4 * at, BLOCKS).set(storage.blocks);
    at += BLOCKS / 2;
  }
  return words;
}

/** @param {Column} column an empty one @param {Buffer} data */
function fill(column, data) {
  const words = new Int32Array(data.buffer, data.byteOffset, data.length / 4);
  column.hasChanged = words[0] === 1;
  for (let at = 1; at < words.length; at += BLOCKS / 2) {
    const [y, layer, length] = words.subarray(at, (at += 3));
    const storage = (column.getSubChunks().get(y) ?? column.getOrCreateSubChunk(y)).getStorage(layer);
    storage.palette = Array.from(words.subarray(at, (at += length)));
    const blocks = new Uint16Array(data.buffer, data.byteOffset + 4 * at, BLOCKS);
    for (let index = 0; index < BLOCKS; index++) storage.blocks[index] = blocks[index];
  }
}

/**
 * In the generator's module: declares the stage that runs a generator. Each worker gets JSPrismarine's own blocks, and
 * makes one instance for each world.
 * @param {Pipeline} pipeline
 * @param {{ BlockManager: new (server: any) => { enable(): Promise<void> }, BlockMappings: { initMappings(server: any): Promise<void> } }} prismarine
 *   what `@jsprismarine/prismarine` exports
 * @param {new (blockManager: any) => Generator<unknown>} GeneratorClass
 */
export function declareGenerator(pipeline, prismarine, GeneratorClass) {
  const blockManager = pipeline.perWorker(async () => {
    const logger = { debug() {}, verbose() {}, error: console.error };
    const server = { getLogger: () => logger, emit() {} };
    await prismarine.BlockMappings.initMappings(server);
    const manager = new prismarine.BlockManager(server);
    await manager.enable();
    return manager;
  });
  const generator = pipeline.perWorld(() => new GeneratorClass(blockManager.value));
  return pipeline.generator({
    generate(x, z, seed, task) {
      return generator.value.generateChunk(x, z, seed, task.context);
    },
    toBytes: (column) => toBytes(/** @type {Column} */ (column)),
  });
}

/**
 * In the server: a class for `registerClassGenerator`, whose chunks come from a pool of such a module.
 * @template C @param {Pool<any, any>} pool @param {new (x: number, z: number) => C} Chunk JSPrismarine's
 * @returns {new () => Generator<C>}
 */
export function pooledGenerator(pool, Chunk) {
  /** @type {Map<string, ReturnType<typeof pool.world>>} */
  const worlds = new Map();
  return class Chunkboard {
    /** @param {number} x @param {number} z @param {number} seed @param {unknown} [config] */
    async generateChunk(x, z, seed, config) {
      const key = JSON.stringify([seed, config]);
      const world = worlds.get(key) ?? pool.world({ seed, context: config });
      worlds.set(key, world);
      const { data } = await (await world).chunk(x, z, { band: 'soon' });
      const column = new Chunk(x, z);
      fill(/** @type {Column} */ (column), data);
      return column;
    }
  };
}
