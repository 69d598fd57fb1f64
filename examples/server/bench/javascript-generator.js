// A worker thread that makes chunks with diamond-square, flying-squid's generator, and serialises
// their blocks and light. It gets a row's z, and answers with each chunk.
import { parentPort } from 'node:worker_threads';
import diamondSquare from 'diamond-square';

const generate = diamondSquare({ version: '1.21.1', seed: 42 });
parentPort.on('message', ({ z, width }) => {
  for (let x = 0; x < width; x++) {
    const chunk = generate(x, z);
    chunk.dumpLight();
    parentPort.postMessage({ last: x === width - 1, bytes: chunk.dump() });
  }
});
