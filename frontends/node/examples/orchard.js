/** @param {import('chunkboard').Pipeline} pipeline */
export default function (pipeline) {
  const ground = pipeline.stage('ground', { type: Uint8Array, length: 256 }, (task) => {
    const heights = task.output();
    for (let at = 0; at < 256; at++) {
      const [x, z] = [16 * task.x + (at & 15), 16 * task.z + (at >> 4)];
      heights[at] = 20 + 6 * Math.sin(x / 23) * Math.cos(z / 17);
    }
  });

  const trees = pipeline.decoration('trees', { reads: [[ground, 0]], maxWrites: 30 }, (task) => {
    if (task.step !== 'vegetal_decoration') return;
    const random = task.featureRandom(0);
    const [x, z] = [random.int(16), random.int(16)];
    const y = task.input(ground)[16 * z + x];
    for (let up = 0; up < 5; up++) task.write(x, y + up, z, 131); // oak log
    for (let at = 0; at < 25; at++) task.write(x + (at % 5) - 2, y + 5, z + Math.floor(at / 5) - 2, 264); // leaves
  });

  pipeline.stage('world', { type: Uint16Array, length: 256 * 32, reads: [[ground, 0], [trees, 1]] }, (task) => {
    const [blocks, heights] = [task.output(), task.input(ground)];
    for (let at = 0; at < blocks.length; at++) blocks[at] = at >> 8 < heights[at & 255] ? 1 : 0;
    task.merge(trees, (x, y, z, block) => (blocks[256 * y + 16 * z + x] ||= block));
  });
}
