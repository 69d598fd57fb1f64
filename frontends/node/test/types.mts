// Only compiled: chunks have the types of their stages.
import { type Pipeline, Pool } from 'chunkboard';

function declare(pipeline: Pipeline) {
  const scale = pipeline.perWorld(async ({ seed }) => Number(seed));
  const heights = pipeline.stage('heights', { type: Float32Array, length: 1 }, async () => [scale.value * 2]);
  const blocks = pipeline.stage('blocks', { type: Uint16Array, length: 1, reads: [[heights, 0]] }, (task) => {
    task.input(heights) satisfies Float32Array;
    task.output() satisfies Uint16Array;
  });
  return { heights, blocks };
}

const world = await (await Pool.start<typeof declare>({ module: 'stages.js' })).world();
(await world.chunk(0, 0, { payload: 'blocks' })).array satisfies Uint16Array;
// @ts-expect-error it is a Float32Array
(await world.chunk(0, 0, { payload: 'heights' })).array satisfies Uint16Array;
for await (const { array } of world.area(0, 0, 1, 1, { payload: 'heights' })) array satisfies Float32Array;
await world.edit(0, 0, (array) => array satisfies Uint16Array, { payload: 'blocks' });

const single = await Pool.start<(pipeline: Pipeline) => ReturnType<typeof declare>['blocks']>({ module: 'stages.js' });
const stored = await single.world({ store: { load: () => undefined, save: (chunks) => chunks[0].array satisfies Uint16Array } });
(await stored.chunk(0, 0)).array satisfies Uint16Array;
stored.on('chunk', ({ array }) => array satisfies Uint16Array);

const plain = await (await Pool.start({ module: 'stages.js', fromBytes: (data) => data.toString() })).world();
(await plain.chunk(0, 0)).value satisfies string;
// @ts-expect-error nothing says that it has an array
(await plain.chunk(0, 0)).array.length satisfies number;
