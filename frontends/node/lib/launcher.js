// Starting a process or a thread for a generator's module.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { addonPath, ownFile, pathOf } from './addon.js';
import { briefFlag } from './brief.js';
import { ChunkboardError, describe, integer } from './errors.js';

/** @import { Brief } from './brief.js' */
/** @import { Findings, Question } from './serve.js' */

/** How much of what a process has printed goes into an error, from the end. */
const LAST_WORDS = 2048;

/** This process's flags that say how modules load, such as those for TypeScript. Others could have a worker run something else. */
function loadingFlags() {
  const takesValue = /^(--import|--require|-r|--loader|--experimental-loader|--conditions|-C|--disable-warning)$/;
  const stands = /^--(import=|require=|loader=|conditions=|(no-)?experimental-(?!test)|enable-source-maps|no-warnings|no-deprecation|disable-warning=|preserve-symlinks)/;
  return process.execArgv.filter((flag, at, all) => takesValue.test(flag) || takesValue.test(all[at - 1] ?? '') || stands.test(flag));
}

const isInspected = () => process.features.inspector && createRequire(process.execPath)('node:inspector').url() !== undefined;

/** @param {any} answer @returns {Findings} */
function findings({ error, ...found }) {
  if (!error) return found;
  const cause = error.cause && Object.assign(new Error(), error.cause);
  throw Object.assign(new ChunkboardError(error.code, error.message, error), cause && { cause });
}

/** The first message that is ours, and not the module's own. @param {NodeJS.EventEmitter} from */
const ourMessage = (from) => new Promise((resolve) => from.on('message', (message) => message?.chunkboard && resolve(message.chunkboard)));

export class Launcher {
  #entry;
  /** In MiB. */
  #heap;

  /** @param {string | URL} [workerEntry] @param {number} [heap] in bytes */
  constructor(workerEntry, heap) {
    const entry = workerEntry === undefined ? ownFile('worker.js') : pathOf(workerEntry);
    if (entry === undefined) throw new ChunkboardError('Invalid', 'a bundled program must say where its workers start, with the option "workerEntry"');
    if (!existsSync(entry)) throw new ChunkboardError('Invalid', `there is no worker's entry at ${entry}`);
    if (entry === process.execPath && heap !== undefined) throw new ChunkboardError('Invalid', 'a single executable takes no flags, so its workers cannot be given a "heap"');
    this.#entry = entry;
    this.#heap = heap === undefined ? undefined : Math.ceil(integer(heap, 'heap', 2 ** 24, 2 ** 40) / 2 ** 20);
  }

  /** A process's program and arguments. Its collector stays on its own thread, whose priority is lowered. @param {Brief['role']} role */
  command(role) {
    const brief = briefFlag({ role, addon: addonPath() });
    if (this.#entry === process.execPath) return [process.execPath, brief];
    const heap = this.#heap ? [`--max-old-space-size=${this.#heap}`] : [];
    // These also override NODE_OPTIONS, by which each would ask for the main process's port, or wait for a debugger.
    const inspect = isInspected() ? ['--no-inspect-brk', role === 'work' ? '--inspect=127.0.0.1:0' : '--no-inspect'] : [];
    return [process.execPath, '--single-threaded-gc', ...heap, ...inspect, ...loadingFlags(), this.#entry, brief];
  }

  /** @param {Brief['role']} role @param {Brief['thread']} [thread] */
  thread(role, thread) {
    if (this.#entry === process.execPath) throw new ChunkboardError('Invalid', 'a thread cannot start in an executable: give a script as "workerEntry"');
    const workerData = { chunkboard: { role, addon: addonPath(), thread } };
    return new Worker(this.#entry, { workerData, execArgv: loadingFlags(), resourceLimits: { maxOldGenerationSizeMb: this.#heap } });
  }

  /** Has a new thread load the module. @param {Question} question */
  async askThread(question) {
    const thread = this.thread('answer');
    let why = '';
    thread.on('error', (error) => (why = ` (${describe(error)})`)).postMessage(question);
    const ended = new Promise((resolve) => thread.on('exit', resolve));
    const refusal = ended.then((code) => ({ error: { code: 'Refused', message: `the thread that loads the module exited with code ${code}${why}` } }));
    return findings(await Promise.race([ourMessage(thread), refusal]));
  }

  /** Has a new process load it, or a thread where none can be started. @param {Question} question */
  async askProcess(question) {
    const [program, ...args] = this.command('answer');
    let child;
    try {
      child = spawn(program, args, { stdio: ['ignore', 'inherit', 'pipe', 'ipc'] });
      await once(child, 'spawn');
    } catch {
      return this.askThread(question);
    }
    let printed = '';
    child.stderr?.setEncoding('utf8').on('data', (text) => {
      process.stderr.write(text);
      printed = (printed + text).slice(-LAST_WORDS);
    });
    const answered = ourMessage(child);
    const closed = new Promise((resolve) => child.on('close', resolve));
    // If it cannot be sent, the process has ended.
    child.send(question, () => {});
    const [code, signal] = await once(child, 'exit');
    // A child of its own may hold the pipe for good.
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    child.stderr?.destroy();
    const how = signal ? `crashed with ${signal}` : `exited with code ${code}`;
    const message = `the process that loads the module ${how}${printed && ` (${printed.trim()})`}`;
    return findings(await Promise.race([answered, { error: { code: 'Refused', message } }]));
  }
}
