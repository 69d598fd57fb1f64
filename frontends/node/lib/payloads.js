// A pool's payloads, and how their bytes are shown.

/** @import { Chunk } from './request.js' */

export class Payloads {
  #declared;

  /** @param {import('./pipeline.js').Declared} [declared] */
  constructor(declared) {
    this.#declared = declared;
    /** What a request gets if it names none. */
    this.usual = declared?.last ?? 'blocks';
  }

  /** @param {import('./native.js').Answer} answer @param {string} payload @returns {Chunk} */
  chunk({ x, z, data }, payload) {
    const type = this.#declared?.handles.get(payload)?.type;
    if (!type) return { x, z, payload, data };
    const buffer = /** @type {ArrayBuffer} */ (data.buffer);
    return { x, z, payload, data, array: new type(buffer, data.byteOffset, Math.floor(data.length / type.BYTES_PER_ELEMENT)) };
  }
}
