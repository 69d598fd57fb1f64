// Usage: node executable.js
// Makes a single executable of test/bundled.mjs with the running Node, as docs/node-workers.md says, and runs it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { inject } from 'postject';

const own = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'chunkboard-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
process.chdir(folder);

buildSync({ entryPoints: [own('../test/bundled.mjs')], bundle: true, platform: 'node', outfile: join(folder, 'server.cjs') });
writeFileSync('sea.json', JSON.stringify({ main: 'server.cjs', output: 'sea.blob', disableExperimentalSEAWarning: true }));
execFileSync(process.execPath, ['--experimental-sea-config', 'sea.json'], { stdio: 'ignore' });
copyFileSync(process.execPath, 'server');
await inject('server', 'NODE_SEA_BLOB', readFileSync('sea.blob'), { sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2' });
rmSync('server.cjs');
copyFileSync(own(`../native/${process.platform}-${process.arch}/chunkboard.node`), 'chunkboard.node');
assert.equal(execFileSync('./server', ['processes'], { encoding: 'utf8', timeout: 60_000 }), 'processes 8\n');
console.log(`a single executable of Node ${process.version} generates on worker processes`);
