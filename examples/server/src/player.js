// One player in creative mode: joining, moving, mining and placing.
import { blockId } from 'chunkboard';
import minecraftData from 'minecraft-data';
import { Connection, VERSION, frame } from './connection.js';
import { Sight } from './terrain.js';

/** @typedef {{ x: number, y: number, z: number }} Point */
/** @typedef {{ terrain: import('./terrain.js').Terrain, spawn: Point, players: Set<Player> }} Game */

const data = minecraftData(VERSION);
/** Those that a world of any version can hold. */
const WORLD_BLOCKS = minecraftData('1.21.1').blocksByName;
const HOTBAR = ['stone', 'cobblestone', 'dirt', 'oak_planks', 'oak_log', 'glass', 'bricks', 'glowstone', 'torch'];
const FIRST_HOTBAR_SLOT = 36;
/** The way out of each face of a block. */
const FACES = [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]];
const STILL = { dx: 0, dy: 0, dz: 0 };
const REACH = 10;
const BORDER = 29_999_984;
/** Without these a client cannot swim. The entries are each fluid's flowing and still ids. */
const FLUID_TAGS = [
  { tagName: 'minecraft:water', entries: [1, 2] },
  { tagName: 'minecraft:lava', entries: [3, 4] },
];

/** @param {number} degrees */
const angle = (degrees) => (Math.round((degrees * 256) / 360) << 24) >> 24;
/** @param {number} axis */
const chunkOf = (axis) => Math.floor(axis / 16);

export class Player {
  #game;
  #client;
  #connection;
  #sight;
  #place;
  /** Item ids by slot. @type {Map<number, number | undefined>} */
  #items = new Map();
  #hand = 0;
  #moved = false;

  /** @param {Game} game @param {import('minecraft-protocol').ServerClient} client */
  constructor(game, client) {
    this.#game = game;
    this.#client = client;
    this.#connection = new Connection(client.socket);
    this.#place = { x: game.spawn.x + 0.5, y: game.spawn.y, z: game.spawn.z + 0.5, yaw: 0, pitch: 0 };
    this.#greet();
    this.#sight = new Sight(game.terrain, this.#connection, chunkOf(this.#place.x), chunkOf(this.#place.z));
    game.players.add(this);
    for (const other of game.players) {
      other.#meet(this);
      if (other !== this) this.#meet(other);
    }

    for (const name of ['position', 'position_look', 'look']) client.on(name, (packet) => this.#move(packet));
    client.on('held_item_slot', ({ slotId }) => (this.#hand = slotId));
    client.on('set_creative_slot', ({ slot, item }) => void this.#items.set(slot, item.itemId));
    client.on('block_dig', ({ status, location, sequence }) => this.#build(location, status === 0 ? 'air' : undefined, sequence));
    client.on('block_place', ({ hand, location, direction, sequence }) => {
      const [x, y, z] = FACES[direction] ?? [NaN, NaN, NaN];
      const item = data.items[this.#items.get(FIRST_HOTBAR_SLOT + this.#hand) ?? -1];
      const block = hand === 0 && item && item.name in WORLD_BLOCKS ? item.name : undefined;
      this.#build({ x: location.x + x, y: location.y + y, z: location.z + z }, block, sequence);
    });
    client.once('end', () => this.#leave());
  }

  get #entityId() {
    return this.#client.id + 1;
  }

  /** What others must be sent if it has moved since the last call. @returns {Buffer | undefined} */
  takeMovement() {
    if (!this.#moved) return undefined;
    this.#moved = false;
    const [entityId, yaw] = [this.#entityId, angle(this.#place.yaw)];
    return Buffer.concat([
      frame('sync_entity_position', { entityId, ...this.#place, ...STILL, onGround: true }),
      frame('entity_head_rotation', { entityId, headYaw: yaw }),
    ]);
  }

  /** @param {Buffer} bytes */
  sendFrame(bytes) {
    this.#connection.sendFrame(bytes);
  }

  #greet() {
    const { terrain, spawn } = this.#game;
    const to = this.#connection;
    const login = /** @type {{ worldState: object }} */ (/** @type {unknown} */ (data.loginPacket));
    const worldState = { ...login.worldState, gamemode: 'creative', isFlat: false };
    to.send('login', { ...login, entityId: this.#entityId, viewDistance: terrain.distance, worldState });
    to.send('tags', { tags: [{ tagType: 'minecraft:fluid', tags: FLUID_TAGS }] });
    // Invulnerable, may fly, breaks blocks at once.
    to.send('abilities', { flags: 1 | 4 | 8, flyingSpeed: 0.05, walkingSpeed: 0.1 });
    to.send('spawn_position', { location: spawn, angle: 0 });
    to.send('position', { ...this.#place, ...STILL, flags: {}, teleportId: 1 });
    to.send('game_state_change', { reason: 'level_chunks_load_start', gameMode: 0 });
    to.send('update_health', { health: 20, food: 20, foodSaturation: 5 });
    HOTBAR.forEach((name, at) => {
      const [slot, itemId] = [FIRST_HOTBAR_SLOT + at, data.itemsByName[name].id];
      const plain = { addedComponentCount: 0, removedComponentCount: 0, components: [], removeComponents: [] };
      this.#items.set(slot, itemId);
      to.send('set_slot', { windowId: 0, stateId: 0, slot, item: { itemCount: 1, itemId, ...plain } });
    });
  }

  /** @param {Player} other */
  #meet(other) {
    const { uuid, username } = other.#client;
    this.#connection.send('player_info', {
      action: { add_player: true, update_game_mode: true, update_listed: true },
      data: [{ uuid, player: { name: username, properties: [] }, gamemode: 1, listed: 1 }],
    });
    if (other === this) return;
    const still = { yaw: 0, pitch: 0, headPitch: 0, objectData: 0, velocity: { x: 0, y: 0, z: 0 } };
    const type = data.entitiesByName.player.id;
    this.#connection.send('spawn_entity', { entityId: other.#entityId, objectUUID: uuid, type, ...other.#place, ...still });
  }

  /** @param {Partial<Point & { yaw: number, pitch: number }>} packet */
  #move(packet) {
    const { x, y, z, yaw, pitch } = { ...this.#place, ...packet };
    if (![x, y, z, yaw, pitch].every((it) => Math.abs(it) <= BORDER)) return this.#client.end('You have left the world.');
    this.#place = { x, y, z, yaw, pitch };
    this.#moved = true;
    this.#sight.moveTo(chunkOf(x), chunkOf(z));
  }

  /**
   * Everyone sees the block at once; its light follows with the chunks.
   * @param {Point} location @param {string | undefined} block @param {number} sequenceId
   */
  #build(location, block, sequenceId) {
    const [{ x, y, z }, { world }, from] = [location, this.#game.terrain, this.#place];
    const allowed = Math.hypot(x - from.x, y - from.y, z - from.z) <= REACH && y >= world.minY && y <= world.maxY;
    if (allowed && block !== undefined) {
      world.setBlock(x, y, z, block);
      const change = frame('block_change', { location, type: blockId(block, VERSION) });
      for (const player of this.#game.players) if (player.#sight.includes(x >> 4, z >> 4)) player.sendFrame(change);
    }
    this.#connection.send('acknowledge_player_digging', { sequenceId });
  }

  #leave() {
    this.#sight.close();
    this.#game.players.delete(this);
    for (const other of this.#game.players) {
      other.#connection.send('entity_destroy', { entityIds: [this.#entityId] });
      other.#connection.send('player_remove', { players: [this.#client.uuid] });
    }
  }
}
