// Errors, and the checks of arguments that the addon would silently round.

/** @typedef {'Invalid' | 'OutOfRange' | 'Budget' | 'Refused' | 'System' | 'Failed' | 'Unsaved' | 'Closed'} ErrorCode */

export class ChunkboardError extends Error {
  /** @param {ErrorCode} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.name = 'ChunkboardError';
    /** What kind of thing went wrong. */
    this.code = code;
  }
}

/** @param {unknown} error what the addon threw @returns {never} */
export function rethrow(error) {
  const text = error instanceof Error ? error.message : String(error);
  const [, code = 'Invalid', message = text] = /^([A-Za-z]+): (.*)$/s.exec(text) ?? [];
  throw new ChunkboardError(/** @type {ErrorCode} */ (code), message);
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
