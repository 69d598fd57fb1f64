// The program of a worker that runs a module's stages: a child process, or a worker thread.
import { isMainThread, workerData } from 'node:worker_threads';
import { addon } from './addon.js';
import { load } from './pipeline.js';
import { runner } from './task.js';

/** @type {import('./native.js').Run} */
let run = () => 'the module has not been declared';
/** @type {import('./native.js').NativeWorker} */
let worker;
if (isMainThread) {
  // The pool hears of a module that does not load only once this has joined.
  const declare = await load(process.argv[2]).catch((error) => () => {
    throw error;
  });
  worker = addon.joinAsProcess((settings) => {
    const declared = declare(settings);
    run = runner(declared);
    return JSON.stringify(declared);
  });
} else {
  const declared = (await load(workerData.url))(workerData.settings);
  if (JSON.stringify(declared) !== workerData.declared) throw new Error(`${workerData.url} has declared another pipeline than before`);
  run = runner(declared, workerData.whereabouts);
  worker = addon.joinAsThread(workerData.pool, workerData.worker);
}

// The event loop gets a turn between spells, in which Node frees what was lent, and prints.
(function work() {
  if (worker.work(run)) setImmediate(work);
  else process.exit();
})();
