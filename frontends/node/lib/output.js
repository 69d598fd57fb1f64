// What a worker prints.
import { writeSync } from 'node:fs';

/** @param {number} descriptor @param {Uint8Array} bytes */
function writeAll(descriptor, bytes) {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      // A stream that nobody reads any more is no reason to fail a chunk.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') return;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/**
 * Has each write reach its stream before it returns. Node would queue it behind a full pipe, or on a thread until
 * the main one has had a turn, and a worker can be stopped at any moment.
 */
export function printAtOnce() {
  for (const [descriptor, stream] of /** @type {const} */ ([[1, process.stdout], [2, process.stderr]])) {
    stream._writev = undefined;
    stream._write = (chunk, encoding, done) => {
      writeAll(descriptor, typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk);
      done();
    };
  }
}
