import assert from 'node:assert/strict';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { TRANSPORTS, oneNumber, project } from './project.mjs';

const own = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Bundles each file, and leaves only the bundles and the addon. */
function bundled(t, files, format) {
  const folder = project(t, files);
  const outExtension = { '.js': format === 'cjs' ? '.cjs' : '.mjs' };
  const { warnings } = buildSync({ entryPoints: Object.keys(files).map(folder.path), bundle: true, platform: 'node', format, outdir: folder.path('out'), outExtension });
  assert.deepEqual(warnings, []);
  for (const name of ['node_modules', ...Object.keys(files)]) rmSync(folder.path(name));
  symlinkSync(own(`../native/${process.platform}-${process.arch}/chunkboard.node`), folder.path('out/chunkboard.node'));
  return folder;
}

for (const [format, extension] of [['cjs', 'cjs'], ['esm', 'mjs']]) {
  test(`one ${format} bundle is both the server and its workers`, (t) => {
    const { node } = bundled(t, { 'server.js': readFileSync(own('bundled.mjs'), 'utf8') }, format);
    for (const transport of TRANSPORTS) {
      const { stdout, stderr } = node([`out/server.${extension}`, transport]);
      assert.equal(stdout, `${transport} 8\n`, stderr);
    }
  });
}

test('the server, the worker and the module can each be a bundle, and a missing place is asked for by its option', (t) => {
  const { node } = bundled(t, {
    'gen.js': `import { blockId } from 'chunkboard'; const stone = blockId('stone'); export default ${oneNumber('() => [stone]')};`,
    'worker.js': "import { runWorker } from 'chunkboard'; runWorker();",
    'server.js': `import { Pool } from 'chunkboard';
      for (const options of [{}, { addon: 'out/chunkboard.node' }, { workerEntry: 'out/worker.mjs' }]) {
        const made = Pool.start({ module: 'out/gen.mjs', workers: 1, ...options }).then(async (pool) => (await (await pool.world()).chunk(0, 0)).array[0]);
        console.log(await made.catch((error) => /option "\\w+"/.exec(error.message)[0]));
      }`,
  }, 'esm');
  const { stdout, stderr } = node(['out/server.mjs']);
  assert.equal(stdout, 'option "addon"\noption "workerEntry"\n1\n', stderr);
});

test('a few random closes, exits, deadlines and full heaps abort no server', (t) => {
  const { stdout, stderr } = project(t, {}).node([own('../checks/soak.js'), '8']);
  assert.equal(stdout, 'threads: 8 moments, 0 servers failed\nprocesses: 8 moments, 0 servers failed\n', stderr);
});
