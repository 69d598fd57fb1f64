// The program of a worker that runs a module's stages: a child process, or a worker thread.
import { runWorker } from './serve.js';

runWorker();
