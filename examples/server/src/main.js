// Usage: node main.js [--folder DIR] [--seed S] [--config FILE] [--host ADDRESS] [--port N] [--distance CHUNKS]
import { parseArgs } from 'node:util';
import { startServer } from './server.js';

/** @param {unknown} error @returns {never} */
function fail(error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}

try {
  const text = /** @type {const} */ ({ type: 'string' });
  const { values } = parseArgs({ options: { folder: text, seed: text, config: text, host: text, port: text, distance: text } });
  const { folder = 'server-world', port = 25565, distance = 8, ...rest } = values;
  const { address, stop } = await startServer({ folder, port: Number(port), distance: Number(distance), ...rest });
  console.log(`Java Edition 1.21.4 can join at ${address.address}:${address.port}. Edits are saved in ${folder}.`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop().then(() => process.exit(0), fail));
} catch (error) {
  fail(error);
}
