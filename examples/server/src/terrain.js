// Keeps each player supplied with the chunks around it.

import { VERSION } from './connection.js';

/** @import { Connection } from './connection.js' */

/** @param {number} x @param {number} z */
const keyOf = (x, z) => `${x},${z}`;

/** The world delivers a chunk once for all its viewers, so its packet is kept while any sees it. */
export class Terrain {
  /** @type {Map<string, Buffer>} */
  packets = new Map();
  /** @type {Set<Sight>} */
  sights = new Set();

  /** @param {import('chunkboard').World} world @param {number} distance */
  constructor(world, distance) {
    this.world = world;
    this.distance = distance;
    world.on('left', ({ x, z }) => this.packets.delete(keyOf(x, z)));
    world.on('chunk', ({ x, z, data }) => {
      this.packets.set(keyOf(x, z), data);
      for (const sight of this.sights) if (sight.includes(x, z)) sight.send(x, z, data);
    });
  }
}

/** What one player sees, and has been sent. */
export class Sight {
  #terrain;
  #connection;
  #viewer;
  /** @type {Map<string, { chunkX: number, chunkZ: number }>} */
  #sent = new Map();
  #x = NaN;
  #z = NaN;

  /** @param {Terrain} terrain @param {Connection} connection @param {number} x @param {number} z in chunks */
  constructor(terrain, connection, x, z) {
    this.#terrain = terrain;
    this.#connection = connection;
    this.#viewer = terrain.world.viewer(x, z, { payload: `java_compressed_${VERSION}`, distance: terrain.distance });
    terrain.sights.add(this);
    this.moveTo(x, z);
  }

  /** @param {number} x @param {number} z */
  includes(x, z) {
    return Math.max(Math.abs(x - this.#x), Math.abs(z - this.#z)) <= this.#terrain.distance;
  }

  /** @param {number} x @param {number} z @param {Buffer} packet */
  send(x, z, packet) {
    this.#sent.set(keyOf(x, z), { chunkX: x, chunkZ: z });
    this.#connection.sendFrame(packet);
  }

  /** @param {number} chunkX @param {number} chunkZ */
  moveTo(chunkX, chunkZ) {
    if (chunkX === this.#x && chunkZ === this.#z) return;
    this.#x = chunkX;
    this.#z = chunkZ;
    this.#viewer.moveTo(chunkX, chunkZ);
    this.#connection.send('update_view_position', { chunkX, chunkZ });
    for (const [key, place] of this.#sent) {
      if (!this.includes(place.chunkX, place.chunkZ) && this.#sent.delete(key)) this.#connection.send('unload_chunk', place);
    }
    const { distance, packets } = this.#terrain;
    for (let z = chunkZ - distance; z <= chunkZ + distance; z++) {
      for (let x = chunkX - distance; x <= chunkX + distance; x++) {
        const packet = this.#sent.has(keyOf(x, z)) ? undefined : packets.get(keyOf(x, z));
        if (packet) this.send(x, z, packet);
      }
    }
  }

  close() {
    this.#viewer.close();
    this.#terrain.sights.delete(this);
  }
}
