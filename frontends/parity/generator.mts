// The generator of README.md in TypeScript.
import type { Pipeline, Stage } from 'chunkboard';

const CELLS = 16 * 8 * 16;

const cell = (x: number, y: number, z: number): number => 256 * y + 16 * (z & 15) + (x & 15);
export const mix = (hash: number, value: number): number => Math.imul(hash ^ value, 16777619) >>> 0;

export default function declare(pipeline: Pipeline): Stage<Uint16Array> {
  const terrain = pipeline.stage('terrain', { type: Uint16Array, length: CELLS }, (task) => {
    const [cells, seed] = [task.output(), Number(BigInt.asIntN(32, task.seed))];
    for (let at = 0; at < 256; at++) {
      const height = (mix(mix(seed, 16 * task.x + (at & 15)), 16 * task.z + (at >> 4)) >> 20) & 3;
      for (let y = 0; y <= height; y++) cells[256 * y + at] = 1;
    }
  });
  const trees = pipeline.decoration('trees', { reads: [[terrain, 1]], maxWrites: 60 }, (task) => {
    if (!['lakes', 'surface_structures', 'vegetal_decoration'].includes(task.step)) return;
    const random = task.featureRandom(7);
    let earlier = 0;
    task.earlier(() => earlier++);
    for (let nth = 0; nth < 20; nth++) {
      const [x, z] = [random.int(48) - 16, random.int(48) - 16];
      task.write(x, 2 + task.input(terrain, x >> 4, z >> 4)[cell(x, 2, z)], z, 2 + earlier + nth, Number(random.boolean()));
    }
  });
  const merged = pipeline.stage('merged', { type: Uint16Array, length: CELLS, reads: [[terrain, 0], [trees, 1]] }, (task) => {
    const cells = task.output();
    cells.set(task.input(terrain));
    task.merge(trees, (x, y, z, value, condition) => {
      if (condition === 0 || cells[cell(x, y, z)] === 0) cells[cell(x, y, z)] = value;
    });
  });
  return pipeline.patched('veins', { base: merged, maxChanged: 200, sight: 1 }, (task) => {
    if (task.step !== 'underground_ores' && task.step !== 'fluid_springs') return;
    const random = task.featureRandom(3, 'java_xoroshiro');
    for (let nth = 0; nth < 100; nth++) {
      const [x, z] = [random.int(32) - 8, random.int(32) - 8];
      const cells = task.chunk(x >> 4, z >> 4);
      cells[cell(x, 2, z)] = 31 * cells[cell(x, 2, z)] + Math.floor(random.float() * 256);
    }
  });
}
