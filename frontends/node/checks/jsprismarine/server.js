import { Logger } from '@jsprismarine/logger';
import { Config, Server } from '@jsprismarine/prismarine';
import Chunk from '@jsprismarine/prismarine/world/chunk/Chunk';
import { Pool } from 'chunkboard';
import { pooledGenerator } from 'chunkboard/jsprismarine';

export const pool = await Pool.start({ module: new URL('terrain.js', import.meta.url) });
export const server = new Server({ logger: new Logger(), config: new Config(), headless: true });
server.getWorldManager().getGeneratorManager().registerClassGenerator('chunkboard', pooledGenerator(pool, Chunk), server);
await server.bootstrap('127.0.0.1', Number(process.env.PORT ?? 19132));
