// A generator's module, as the pool's own process knows it. That never loads it: Node could not forget it for the next pool.
import { pathToFileURL } from 'node:url';
import { pathOf } from './addon.js';
import { Launcher } from './launcher.js';

/** @typedef {{ module?: string | URL, settings?: unknown, heap?: number, workerEntry?: string | URL }} ModuleOptions */

export class Module {
  /** @param {ModuleOptions} options @param {'processes' | 'threads'} transport */
  static async load({ module, settings, heap, workerEntry }, transport) {
    const launcher = new Launcher(workerEntry, heap);
    const isUrl = module instanceof URL || /^file:/.test(String(module));
    const target = { url: module && (isUrl ? String(module) : pathToFileURL(pathOf(module)).href), settings: JSON.stringify(settings ?? {}) };
    return new Module(launcher, target, await (transport === 'threads' ? launcher.askThread(target) : launcher.askProcess(target)));
  }

  /** @param {Launcher} launcher @param {import('./serve.js').Target} target @param {import('./serve.js').Findings} findings */
  constructor(launcher, target, findings) {
    this.launcher = launcher;
    this.target = target;
    /** @type {import('./pipeline.js').Outline} */
    this.outline = JSON.parse(findings.declared);
    /** What the addon needs to build the pipeline, and passes on to each worker process. */
    this.options = { declared: findings.declared, settings: JSON.stringify({ ...target, ...findings }) };
  }
}
