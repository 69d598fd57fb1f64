// The module of soak-server.js. At z = 1000 a task never ends, and at z = 2000 it fills the heap.
import { setImmediate as nextTurn } from 'node:timers/promises';

function misbehave(task) {
  // Every other one does so inside calls to the addon.
  const call = task.x % 2 ? () => task.random(1n).int(9) : () => 0;
  if (task.z === 1000) for (;;) call();
  if (task.z === 2000) for (const hoard = []; ; ) hoard.push(new Array(1e4 + 100 * task.x).fill(call() + 0.5));
}

export default function (pipeline) {
  const lent = pipeline.stage('lent', { type: Uint16Array, length: 4096 }, (task) => {
    task.output().fill(task.x);
    return task.x % 3 ? misbehave(task) : nextTurn().then(() => misbehave(task));
  });
  pipeline.stage('small', { type: Uint16Array, length: 1, reads: [[lent, 1]] }, (task) => [task.input(lent, 1, 1)[0]]);
}
