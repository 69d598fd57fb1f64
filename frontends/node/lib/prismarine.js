// A world of this package as the world of prismarine-world, and so of flying-squid.
import { ChunkboardError } from './errors.js';

/** @typedef {import('./world.js').World<any, any>} World */
/** @typedef {{ x: number, y: number, z: number }} Place */

/**
 * What is used of a prismarine-chunk column of 1.18 or later.
 * @typedef {object} Column
 * @property {number} minY
 * @property {number} numSections
 * @property {{ version: { minecraftVersion?: string } }} registry
 * @property {(at: Place) => number} getBlockStateId
 * @property {(at: Place, state: number) => void} setBlockStateId
 * @property {(at: Place, biome: number) => void} setBiome
 * @property {(sky: Buffer[], block: Buffer[], ...masks: number[][][]) => void} loadParsedLight
 */

/** @typedef {{ Chunk: new () => unknown, payload?: string }} Options `Chunk` is what prismarine-chunk gives for the server's version. */

/**
 * Calls `each` with the place of every item of an array: y slowest, then z, then x.
 * @param {number} count @param {number} minY @param {number} side in blocks @param {(at: Place, index: number) => void} each
 */
function eachPlace(count, minY, side, each) {
  const at = { x: 0, y: minY, z: 0 };
  for (let index = 0; index < count; at.y += side) {
    for (at.z = 0; at.z < 16; at.z += side) for (at.x = 0; at.x < 16; at.x += side) each(at, index++);
  }
}

/** @param {{ data: Buffer }} chunk */
const statesOf = ({ data }) => new Uint16Array(data.buffer, data.byteOffset, data.length >> 1);

/**
 * Gives a column its light as a packet would, which is how it reaches clients unchanged. Where there are no `levels`,
 * it is broad daylight.
 * @param {Column} column @param {Buffer} levels @param {number} minY
 */
function light(column, levels, minY) {
  const sections = Array.from({ length: column.numSections + 2 }, (_, index) => 4096 * (index - 1) - 256 * (minY - column.minY));
  const [sky, block] = [4, 0].map((shift) =>
    sections.map((start) => {
      const nibbles = Buffer.alloc(2048, shift ? 255 : 0);
      for (let at = 0; start >= 0 && start < levels.length && at < 2048; at++) {
        nibbles[at] = ((levels[start + 2 * at] >> shift) & 15) | (((levels[start + 2 * at + 1] >> shift) & 15) << 4);
      }
      return nibbles;
    }),
  );
  const all = [[0, 2 ** sections.length - 1]];
  column.loadParsedLight(sky, block, all, all, [[0, 0]], [[0, 0]]);
}

/**
 * A storage provider for prismarine-world, which would not await a generator. Blocks that the server changes become
 * edits of `world`, for its folder or store to save.
 *
 * Without a `payload` it serves the built-in world, for Java 1.21.1. With one, that stage must be a Uint16Array of the
 * server's block states: y slowest, from the bottom of its world up, then z, then x.
 * @param {World} world @param {Options} options
 */
export function storageProvider(world, { Chunk, payload }) {
  const newColumn = () => /** @type {Column} */ (new Chunk());
  const { minY: bottom, registry } = newColumn();
  const version = registry?.version.minecraftVersion;
  if (bottom === undefined || (payload === undefined && version !== '1.21' && version !== '1.21.1')) {
    throw new ChunkboardError('Invalid', `the server's version is ${version}; the built-in world needs 1.21.1, and a stage of your own 1.18 or later`);
  }
  const minY = payload === undefined ? world.minY : bottom;
  const names = payload === undefined ? ['blocks', 'light_levels', 'biomes'] : [payload];
  return {
    /** @param {number} x @param {number} z */
    async load(x, z) {
      const [blocks, levels, biomes] = await Promise.all(names.map((name) => world.chunk(x, z, { payload: name })));
      const [column, states] = [newColumn(), statesOf(blocks)];
      eachPlace(states.length, minY, 1, (at, index) => states[index] !== 0 && column.setBlockStateId(at, states[index]));
      if (biomes) eachPlace(biomes.data.length, minY, 4, (at, index) => column.setBiome(at, biomes.data[index]));
      light(column, levels?.data ?? Buffer.alloc(0), minY);
      return column;
    },

    /** @param {number} x @param {number} z @param {Column} column */
    async save(x, z, column) {
      const states = statesOf(await world.chunk(x, z, { payload: names[0] }));
      eachPlace(states.length, minY, 1, (at, index) => {
        const state = column.getBlockStateId(at);
        if (payload === undefined && state !== states[index]) world.setBlock(16 * x + at.x, at.y, 16 * z + at.z, state);
        states[index] = state;
      });
      if (payload !== undefined) await world.edit(x, z, states, { payload });
    },
  };
}

/**
 * Makes `world` the source of a prismarine-world, such as flying-squid's `server.overworld`, before that has loaded
 * any chunk.
 * @param {{ storageProvider: unknown, chunkGenerator: unknown, startSaving(): void, stopSaving(): void, waitSaving(): Promise<void> }} target
 * @param {World} world @param {Options} options
 * @returns {() => Promise<void>} hands over the last changes and stops; call it before closing the pool
 */
export function attach(target, world, options) {
  target.stopSaving();
  const provider = storageProvider(world, options);
  const loads = new Set();
  /** @param {number} x @param {number} z */
  function load(x, z) {
    const column = provider.load(x, z);
    loads.add(column);
    return column.finally(() => loads.delete(column));
  }
  target.storageProvider = { ...provider, load };
  target.chunkGenerator = null;
  target.startSaving();
  return async () => {
    target.stopSaving();
    await target.waitSaving();
    // A server goes on sending chunks to players who are leaving, and does not expect a load to fail.
    target.storageProvider = null;
    target.chunkGenerator = () => new options.Chunk();
    await Promise.allSettled(loads);
  };
}
