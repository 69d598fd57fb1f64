import { Pool } from 'chunkboard';

const pool = await Pool.start({ module: new URL('orchard.js', import.meta.url) });
const world = await pool.world({ seed: 42 });
const { array } = await world.chunk(0, 0);
console.log(`${array?.filter((block) => block === 264).length} leaves hang over the first chunk`);
