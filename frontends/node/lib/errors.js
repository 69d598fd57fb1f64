// Errors, and the checks of arguments that the addon would silently round.

import { inspect } from 'node:util';

/** @typedef {'Invalid' | 'OutOfRange' | 'Budget' | 'Refused' | 'System' | 'Failed' | 'Unsaved' | 'TimedOut' | 'Closed'} ErrorCode */

export class ChunkboardError extends Error {
  /** @param {ErrorCode} code @param {string} message @param {{ stage?: string | null, x?: number | null, z?: number | null }} [where] */
  constructor(code, message, { stage, x, z } = {}) {
    super(message);
    this.name = 'ChunkboardError';
    /** What kind of thing went wrong. */
    this.code = code;
    /** The stage whose task, load, edit or save has failed. It may lie beneath the one that was asked for. */
    this.stage = stage ?? undefined;
    /** Its chunk. */
    this.x = x ?? undefined;
    this.z = z ?? undefined;
    /** In a world's `error` event, the viewed chunk that has not come for it. @type {{ x: number, z: number, payload: string } | undefined} */
    this.viewed = undefined;
  }
}

/** @param {unknown} error the addon's: ours as JSON, or plain words for an argument that it cannot take */
export function fromNative(error) {
  if (error instanceof ChunkboardError) return error;
  const text = error instanceof Error ? error.message : String(error);
  const { code = 'Invalid', message = text, ...where } = text.startsWith('{"') ? JSON.parse(text) : {};
  return new ChunkboardError(code, message, where);
}

/** @param {unknown} error what the addon threw @returns {never} */
export function rethrow(error) {
  throw fromNative(error);
}

/** Calls the addon. @template T @param {() => T} call @returns {T} */
export function native(call) {
  try {
    return call();
  } catch (error) {
    rethrow(error);
  }
}

/** @param {unknown} value @param {string} name @returns {number} */
export function integer(value, name, least = -(2 ** 31), most = 2 ** 31 - 1) {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  throw new ChunkboardError('Invalid', `${name} must be a whole number from ${least} to ${most}, not ${String(value)}`);
}

/** Refuses what a typing mistake would otherwise hide. @param {object} rest the options left over */
export function noOthers(rest) {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new ChunkboardError('Invalid', `there is no option "${name}"`);
}

/** @template {string} T @param {unknown} value @param {readonly T[]} choices @returns {number} its place among them */
export function oneOf(value, choices) {
  const place = choices.indexOf(/** @type {T} */ (value));
  if (place < 0) throw new ChunkboardError('Invalid', `"${String(value)}" is not one of: ${choices.join(', ')}`);
  return place;
}

/** A seed as the addon reads it. @param {bigint | number | string | undefined} seed */
export function seedText(seed) {
  if (typeof seed === 'number') integer(seed, 'a seed that is no bigint', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  return typeof seed === 'bigint' ? String(BigInt.asIntN(64, seed)) : seed?.toString();
}

/** This folder, as stacks name it. In a bundle, our frames cannot be told from the user's. */
const own = /(file:\S*\/lib\/)errors\.js/.exec(new Error().stack ?? '')?.[1] ?? 'node:';

/**
 * What user code threw, on one line, with the frames of its own stack and their files' names alone: the
 * board keeps only 254 bytes of it.
 * @param {unknown} error
 */
export function describe(error) {
  if (!(error instanceof Error)) return `it threw ${inspect(error, { breakLength: Infinity })}`;
  const frames = (error.stack ?? '').split('\n').filter((it) => /^\s+at /.test(it) && !it.includes(own) && !/node:|<anonymous>\)$/.test(it));
  const hint = /detached/.test(error.message) ? ' (an array was kept past its task)' : '';
  return [`${error.name}: ${error.message}${hint}`, ...frames.map((it) => it.trim().replace(/(file:\/\/)?\/\S*\//, ''))].join(' ');
}
