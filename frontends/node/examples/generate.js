import { Pool, blockName, sumDigests } from 'chunkboard';

const radius = Number(process.argv[2] ?? 32);
const pool = await Pool.start();
const world = await pool.world({ seed: 42 });

const { data } = await world.chunk(0, 0);
console.log(`the world rests on ${blockName(data.readUInt16LE(0))}`);

const digests = [];
for await (const chunk of world.area(-radius, -radius, radius, radius, { payload: 'digest' })) {
  digests.push(chunk.data);
}
console.log(`${digests.length} chunks, digest ${sumDigests(digests)}`);
