// Finding a stage whose output depends on more than its inputs.
import { addon } from './addon.js';
import { integer, native, noOthers, seedText } from './errors.js';
import { Module } from './module.js';
import { runner } from './task.js';

/**
 * For tests: runs a module's stages over the chunks within `radius` of the origin, in shuffled orders on 1 to 16
 * worker processes, then again on the same inputs. It rejects with the first stage and position that differ. It
 * blocks the event loop meanwhile.
 * @param {{ module: string | URL, settings?: unknown, config?: string, packs?: string[], dimension?: string,
 *   biomeParameters?: string, memory?: number, seed?: bigint | number | string,
 *   context?: unknown, radius?: number }} options
 */
export async function checkPurity({ module, settings, config, packs, dimension, biomeParameters, memory, seed, context, radius = 2, ...rest }) {
  noOthers(rest);
  const { command, declared, options } = await Module.load(module, settings);
  const world = /** @type {const} */ ([seedText(seed) ?? '0', JSON.stringify(context) ?? '', integer(radius, 'radius', 0)]);
  native(() => addon.checkPurity({ ...options, command, config, packs, dimension, biomeParameters, memory }, ...world, runner(declared)));
}
