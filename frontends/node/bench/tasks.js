// The benchmark's tasks: the built-in generator's shape, with busy work. Both subjects run these.

/** @param {number} rounds @param {number} state */
export function spin(rounds, state) {
  for (let round = 0; round < rounds; round++) state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 1) | 0;
  return state | 0;
}

/** Each stage's name, and the radius at which it reads the one before. */
export const STAGES = [['terrain', 0], ['decorate', 1], ['merge', 1]];

export const start = (x, z) => Math.imul(x, 73856093) ^ Math.imul(z, 19349663);

/** For piscina. */
export const run = ({ rounds, x, z, inputs }) => spin(rounds, inputs.reduce((hash, input) => Math.imul(hash, 31) ^ input, start(x, z)));

export default function (pipeline, { rounds }) {
  STAGES.reduce((before, [name, radius]) => {
    return pipeline.stage(name, { type: Int32Array, length: 1, reads: before ? [[before, radius]] : [] }, (task) => {
      let hash = start(task.x, task.z);
      for (let at = 0; before && at < 9; at++) hash = Math.imul(hash, 31) ^ task.input(before, (at % 3) - 1, Math.floor(at / 3) - 1)[0];
      task.output()[0] = spin(rounds, hash);
    });
  }, undefined);
}
