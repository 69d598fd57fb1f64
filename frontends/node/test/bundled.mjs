// A program that is its own worker, to be bundled. Usage: server TRANSPORT
import { dirname, join } from 'node:path';
import { Pool, blockId, isWorker, runWorker } from 'chunkboard';

function declare(pipeline) {
  pipeline.stage('a', { type: Int32Array, length: 1 }, async (task) => [task.x + blockId('stone')]);
}

async function main() {
  const workerEntry = process.argv[1].endsWith('js') ? process.argv[1] : process.execPath;
  const pool = await Pool.start({ workerEntry, addon: join(dirname(workerEntry), 'chunkboard.node'), transport: process.argv[2], workers: 1 });
  console.log(pool.stats().settings.transport, (await (await pool.world()).chunk(7, 0)).array[0]);
  await pool.close();
}

if (isWorker()) runWorker(declare);
else main();
