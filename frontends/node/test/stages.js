// The module that module.test.js runs. In row 0, each x does something wrong.
import { existsSync } from 'node:fs';
import { blockId } from 'chunkboard';

let kept;
let keptTask;
let counter = 0;

function dig() {
  throw new RangeError('no ore at this depth');
}

const MISTAKES = [
  () => {},
  () => dig(),
  () => {
    for (;;);
  },
  () => {
    for (const hoard = []; ; ) hoard.push(new Array(1e5).fill(Math.random()));
  },
  (task) => task.output(1e6),
  () => Promise.reject(new Error('late')),
  () => kept.fill(1),
  () => keptTask.output(),
  (task) => task.write(0, 0, 0, 1),
  (task) => structuredClone(0, { transfer: [task.output().buffer] }),
  () => process.exit(7),
  (task) => task.input('base'),
];

export default function (pipeline, { length = 2, impure, tame, builtin, broken, mistake }) {
  if (broken && existsSync(broken)) throw new Error('the module has been broken');
  if (mistake === 'generator') pipeline.stage('late', { type: Uint8Array, length: 1 }, function* () {});
  if (mistake === 'reads') pipeline.stage('lost', { type: Uint8Array, length: 1, reads: { base: 1 } }, () => {});
  if (mistake === 'step') pipeline.feature('vegetation', 100, () => {});
  if (builtin) {
    const { blocks, heightmap } = pipeline.builtin();
    const gold = blockId('gold_block');
    pipeline.feature('top_layer_modification', 100, (task) => {
      if (task.blockAt(3, -64, 5) === blockId('bedrock')) task.place(3, task.heightAt(3, 5) + 100 + task.ownRandom().int(1), 5, gold, 'air');
    });
    pipeline.stage('tops', { type: Uint16Array, length: 256, reads: [[blocks, 0], [heightmap, 0]] }, (task) => {
      task.output().set(Array.from(task.input(heightmap), (y, at) => task.input(blocks)[256 * (y + 63) + at]));
    });
    return;
  }
  const base = pipeline.stage('base', { type: Int32Array, length }, (task) => {
    const lacksWhatItKeeps = !kept && (task.x === 6 || task.x === 7);
    if (task.z === 0 && task.x > 0 && !tame && !lacksWhatItKeeps) return MISTAKES[task.x](task);
    kept = task.output().fill(task.x + (task.context?.offset ?? 0) + (impure ? counter++ : 0));
    keptTask = task;
  });
  pipeline.stage('sum', { type: Int32Array, length: 1, reads: [[base, 1]] }, (task) => {
    const sum = task.output();
    for (let at = 0; at < 9; at++) sum[0] += task.input(base, (at % 3) - 1, Math.floor(at / 3) - 1).at(-1);
  });
  pipeline.stage('draws', { type: BigInt64Array, length: 1 }, (task) => (task.output()[0] = task.random(task.seed, 'java_legacy').long()));
}
