// A pool's payloads, and how their bytes are shown.
import { ARRAYS } from './pipeline.js';

/** @typedef {(data: Buffer, x: number, z: number) => unknown} FromBytes */

export class Payloads {
  /** @type {Map<string, import('./pipeline.js').ArrayType<unknown> | undefined>} */
  #types;
  #fromBytes;

  /** @param {import('./pipeline.js').Outline} [outline] @param {FromBytes} [fromBytes] */
  constructor(outline, fromBytes) {
    this.#types = new Map(outline?.arrays.map(([name, type]) => [name, ARRAYS.find((each) => each.name === type)]));
    this.#fromBytes = fromBytes;
    /** What a request gets if it names none. */
    this.usual = outline?.last ?? 'blocks';
  }

  /** @param {import('./native.js').Answer} answer @param {string} payload @returns {any} a chunk, whose type only the module's knows */
  chunk({ x, z, data }, payload) {
    const type = this.#types.get(payload);
    const buffer = /** @type {ArrayBuffer} */ (data.buffer);
    const chunk = type ? { x, z, payload, data, array: new type(buffer, data.byteOffset, Math.floor(data.length / type.BYTES_PER_ELEMENT)) } : { x, z, payload, data };
    const fromBytes = payload === this.usual && this.#fromBytes;
    if (!fromBytes) return chunk;
    /** @type {{ value: unknown } | undefined} */
    let made;
    return Object.defineProperty(chunk, 'value', { enumerable: true, get: () => (made ??= { value: fromBytes(data, x, z) }).value });
  }
}
