// Finding a stage whose output depends on more than its inputs.
import { loadAddon } from './addon.js';
import { integer, noOthers, seedText } from './errors.js';
import { Module } from './module.js';

/**
 * For tests: runs a module's stages over the chunks within `radius` of the origin, in shuffled orders on 1 to 16
 * worker processes, then again on the same inputs. It rejects with the first stage and position that differ.
 * @param {Pick<import('./pool.js').PoolOptions, 'module' | 'settings' | 'config' | 'packs' | 'dimension' | 'preset' | 'biomeParameters' | 'features' | 'structures' | 'memory' | 'addon' | 'workerEntry'>
 *   & { seed?: bigint | number | string, context?: unknown, radius?: number }} options
 */
export async function checkPurity({ module, settings, config, packs, dimension, preset, biomeParameters, features, structures, memory, addon, workerEntry, seed, context, radius = 2, ...rest }) {
  noOthers(rest);
  const world = { seed: seedText(seed) ?? '0', context: JSON.stringify(context) ?? '', radius: integer(radius, 'radius', 0) };
  loadAddon(addon);
  const { launcher, target, options } = await Module.load({ module, settings, workerEntry }, 'processes');
  const pool = { ...options, command: launcher.command('work'), config, packs, dimension, preset, biomeParameters, features, structures, memory };
  await launcher.askProcess({ ...target, check: { options: pool, ...world } });
}
