// The server: a pool, a world, a listening socket and a tick.
import { once } from 'node:events';
import { performance } from 'node:perf_hooks';
import { Pool } from 'chunkboard';
import protocol from 'minecraft-protocol';
import { VERSION } from './connection.js';
import { Player } from './player.js';
import { Terrain } from './terrain.js';

const TICK_MS = 50;
const SAVE_EVERY_MS = 5000;

/** @param {Error} error */
const report = (error) => console.error(error.message);

/** @param {Set<Player>} players */
function showMovement(players) {
  const moves = [...players].map((player) => ({ player, bytes: player.takeMovement() }));
  for (const player of players) {
    const others = moves.flatMap((it) => (it.bytes && it.player !== player ? [it.bytes] : []));
    if (others.length > 0) player.sendFrame(Buffer.concat(others));
  }
}

/**
 * Anyone who can reach it may join under any name: there is no authentication.
 * @param {{ folder: string, seed?: string, config?: string, host?: string, port?: number, distance?: number }} options
 */
export async function startServer({ folder, seed, config, host = '127.0.0.1', port = 25565, distance = 8 }) {
  if (!Number.isInteger(distance) || distance < 2 || distance > 32) throw new Error('the distance must be 2 to 32 chunks');
  if (!Number.isInteger(port) || port < 0 || port > 65535) throw new Error('the port must be 0 to 65535');
  const pool = await Pool.start({ config, folder, clients: [VERSION] });
  const world = (await pool.world({ seed, folder })).on('error', report);
  if (world.minY !== -64 || world.maxY !== 319) throw new Error("clients are told of the game's own height, y = -64 to 319");
  const game = { terrain: new Terrain(world, distance), spawn: await world.spawnPoint(), players: new Set() };

  // The library takes the number 0 for no port at all, and the text for any free one.
  const anyPort = /** @type {number} */ (/** @type {unknown} */ ('0'));
  const server = protocol.createServer({
    version: VERSION,
    'online-mode': false,
    host,
    port: port || anyPort,
    motd: 'chunkboard',
    errorHandler: (client) => void client.socket.destroy(),
  });
  server.on('playerJoin', (client) => void new Player(game, client));
  await once(server, 'listening');
  server.on('error', report);

  let last = performance.now();
  const tick = setInterval(() => {
    const now = performance.now();
    pool.reportTick(now - last - TICK_MS);
    last = now;
    showMovement(game.players);
  }, TICK_MS);
  const saving = setInterval(() => world.save().catch(report), SAVE_EVERY_MS);

  const { socketServer } = /** @type {{ socketServer: import('node:net').Server }} */ (/** @type {unknown} */ (server));
  return {
    pool,
    world,
    address: /** @type {import('node:net').AddressInfo} */ (socketServer.address()),
    async stop() {
      [tick, saving].forEach(clearInterval);
      // What a client has already sent must not reach a closed world.
      for (const client of Object.values(server.clients)) client.socket.destroy();
      server.close();
      await once(server, 'close');
      await pool.close();
    },
  };
}
