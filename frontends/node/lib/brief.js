// How a process or thread learns that a pool has started it, and what for.
import { workerData } from 'node:worker_threads';

/**
 * @typedef {object} Brief
 * @property {'work' | 'answer'} role to be a worker, or to answer one question about the module and end
 * @property {string} addon the path of the pool's addon
 * @property {{ pool: number, number: number, loading: string, whereabouts: Int32Array }} [thread] for a worker thread
 */

const FLAG = '--chunkboard-brief=';
const flag = process.argv.find((word) => word.startsWith(FLAG));

/** This thread's. @type {Brief | undefined} */
export const brief = workerData?.chunkboard ?? (flag && JSON.parse(flag.slice(FLAG.length)));

/** The argument that gives a process its brief. @param {Brief} given */
export const briefFlag = (given) => FLAG + JSON.stringify(given);

/** Whether a pool has started this process or thread. If so, a program that is its own `workerEntry` calls `runWorker`. */
export const isWorker = () => brief !== undefined;
