// Code that was not written for a pool, in its workers.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { checkPurity } from 'chunkboard';
import { transformSync } from 'esbuild';
import ts from 'typescript';
import { TRANSPORTS, first, oneNumber, project, until } from './project.mjs';

const MAIN = `import { Pool } from 'chunkboard';
  const pool = await Pool.start({ module: process.argv[2], transport: process.argv[3], workers: 1 });
  console.log('made', (await (await pool.world()).chunk(7, 0)).array[0]);
  await pool.close();`;

for (const transport of TRANSPORTS) {
  test(`on ${transport}, a module may use its standard streams, and all that it prints is seen`, (t) => {
    const { node } = project(t, {
      'main.mjs': MAIN,
      'gen.mjs': `import process from 'node:process';
        process.stdin.on('data', () => process.exit(9)).unref?.();
        export default ${oneNumber(`(task) => {
          for (let line = 0; line < 2000; line++) console.log('out'.padEnd(99, '.'));
          console.error('err');
          return [task.x];
        }`)};`,
    });
    const { status, stdout, stderr } = node(['main.mjs', 'gen.mjs', transport]);
    // A worker that is kept off the CPU may have its task run again.
    assert.ok(stdout.match(/^out\.{96}$/gm).length >= 2000);
    assert.deepEqual([status, /made 7\n/.test(stdout), [...new Set(stderr.trim().split('\n'))]], [0, true, ['err']]);
  });

  test(`on ${transport}, TypeScript loads through tsx`, (t) => {
    const { node } = project(t, {
      'main.mjs': MAIN,
      'scale.ts': 'export enum Scale { Large = 3 }',
      'gen.ts': `import { Scale } from './scale'; export default ${oneNumber('(task: { x: number }) => [Scale.Large * task.x]')};`,
    });
    const { stdout, stderr } = node(['--import', 'tsx', 'main.mjs', 'gen.ts', transport]);
    assert.equal(stdout, 'made 21\n', stderr);
  });

  test(`on ${transport}, set-up and stages may be async, and set-up is done where it is declared`, async (t) => {
    const { start } = project(t, {
      'gen.mjs': `import { setTimeout as sleep } from 'node:timers/promises';
        import { readFile } from 'node:fs/promises';
        const counts = [0, 0];
        export default async (pipeline, { scale }) => {
          await sleep(1);
          const table = pipeline.perWorker(async () => (counts[0]++, await sleep(1), scale));
          const offset = pipeline.perWorld(async ({ seed, context }) => (counts[1]++, await sleep(1), table.value * Number(seed) + context.extra));
          const large = pipeline.stage('large', { type: Int32Array, length: 5000 }, async (task) => {
            const output = task.output();
            await readFile(new URL(import.meta.url));
            output.fill(offset.value + task.x);
          });
          pipeline.stage('counts', { type: Int32Array, length: 2 }, () => counts);
          pipeline.stage('stuck', { type: Int32Array, length: 2 }, () => new Promise(() => {}));
          pipeline.stage('wrong', { type: Int32Array, length: 2 }, (task) => [new Float32Array(2), new Map(), [1, 2, 3]][task.x]);
          pipeline.stage('sum', { type: Int32Array, length: 1, reads: [[large, 1]] }, async (task) => {
            const west = task.input(large, -1, 0);
            await sleep(1);
            return Int32Array.of(west[4999] + task.input(large, 1, 0)[0]);
          });
        };`,
    });
    const pool = await start({ transport, settings: { scale: 100 }, priority: 'normal' });
    const worlds = await Promise.all([[1, 0], [2, 0], [2, 5]].map(([seed, extra]) => pool.world({ seed, context: { extra } })));
    for (const x of [0, 10]) assert.deepEqual(await Promise.all(worlds.map((world) => first(world, x, 0))), [200, 400, 410].map((sum) => sum + 2 * x));
    await assert.rejects(worlds[0].chunk(3, 4, { payload: 'stuck' }), { code: 'Failed', stage: 'stuck', x: 3, z: 4, message: /nothing is left to settle/ });
    for (const [x, message] of [/class Float32Array, where the stage declares Int32Array/, /class Map/, /needs 3 items/].entries()) {
      await assert.rejects(worlds[0].chunk(x, 0, { payload: 'wrong' }), { message });
    }
    assert.deepEqual([...(await worlds[0].chunk(0, 0, { payload: 'counts' })).array], [1, 3]);
  });

  test(`on ${transport}, a worker that cannot start fails the pool with its own words`, async (t) => {
    const { start } = project(t, {
      'gen.mjs': `export default (pipeline, { how }) => {
        const die = () => {
          if (how.endsWith('throw')) throw new Error('no licence file');
          console.error('no licence file');
          process.exit(3);
        };
        if (how === 'early exit') die();
        pipeline.perWorker(die);
        pipeline.builtin();
      };`,
    });
    await assert.rejects(start({ transport, settings: { how: 'throw' } }), { code: 'Refused', message: /no licence file/ });
    const message = transport === 'processes' ? /code 3 \(no licence file/ : /code 3/;
    for (const how of ['exit', 'early exit']) await assert.rejects(start({ transport, settings: { how } }), { code: 'Refused', message });
  });

  test(`on ${transport}, a pool keeps to its code while any worker has it, and the next has the new code`, async (t) => {
    const { start, write, path } = project(t, {
      'value.mjs': 'export default 1;',
      joined: '',
      'gen.mjs': `import { appendFileSync } from 'node:fs';
        import value from './value.mjs';
        export default (pipeline) => {
          pipeline.perWorker(() => setTimeout(() => appendFileSync(new URL('joined', import.meta.url), '.')));
          (${oneNumber('(task) => (task.z < 0 ? process.exit(1) : [value])')})(pipeline);
        };`,
    });
    const pool = await start({ transport });
    const world = await pool.world();
    await until(() => readFileSync(path('joined'), 'utf8') === '..');
    write('value.mjs', 'export default 2;');
    if (transport === 'processes') {
      process.kill(pool.stats().workers.at(-1).pid, 'SIGKILL');
      for await (const { array } of world.area(0, 0, 9, 9)) assert.equal(array[0], 1);
    }
    await assert.rejects(world.chunk(0, -1), { message: /no worker.*value\.mjs has changed since the pool started/ });
    assert.equal(await first(await (await start({ transport })).world(), 0, 0), 2);
  });
}

test('every kind of change to the code keeps a replacement out, and rewriting the same bytes does not', async (t) => {
  const files = {
    'data.json': '1',
    'old/part.cjs': 'module.exports = 1;',
    'new/part.cjs': 'module.exports = 2;',
    'lazy.mjs': 'export default 1;',
    'gen.cjs': `const sum = require('./data.json') + require('./current/part.cjs');
      module.exports = (pipeline) => {
        const lazy = pipeline.perWorker(() => import('./lazy.mjs'));
        (${oneNumber('() => [sum + lazy.value.default]')})(pipeline);
      };`,
  };
  const changes = [
    [undefined, ({ write }) => write('gen.cjs', files['gen.cjs'])],
    [/data\.json has changed/, ({ write }) => write('data.json', '2')],
    [/lazy\.mjs has changed/, ({ write }) => write('lazy.mjs', 'export default 2;')],
    [/part\.cjs has taken another file's place/, ({ path }) => (rmSync(path('current')), symlinkSync('new', path('current')))],
  ];
  for (const [message, change] of changes) {
    const folder = project(t, files);
    symlinkSync('old', folder.path('current'));
    const pool = await folder.start({ module: 'gen.cjs', priority: 'normal' });
    change(folder);
    process.kill(pool.stats().workers[0].pid, 'SIGKILL');
    await until(() => pool.stats().worker_deaths > 0);
    const made = first(await pool.world(), 0, 0);
    if (message) await assert.rejects(made, { message });
    else assert.equal(await made, 3);
  }
});

test('a default export is found in each form that compilers emit', async (t) => {
  const source = `export default ${oneNumber('() => [5]')};`;
  const forms = {
    'tsc.cjs': ts.transpile(source, { module: 'commonjs' }),
    'esbuild.cjs': transformSync(source, { format: 'cjs' }).code,
    'assigned.cjs': ts.transpile(source.replace('export default', 'export ='), { module: 'commonjs' }),
    'passed-on.mjs': "export { default } from './tsc.cjs';",
  };
  const { start } = project(t, { ...forms, 'none.mjs': 'export const stages = () => {};' });
  for (const module of Object.keys(forms)) assert.equal(await first(await (await start({ module, priority: 'low' })).world(), 0, 0), 5, module);
  await assert.rejects(start({ module: 'none.mjs' }), { code: 'Invalid', message: /default export must be a function/ });
});

test('under --inspect, each worker process listens on a port of its own', (t) => {
  const { node } = project(t, {
    'main.mjs': MAIN,
    'gen.mjs': `import { url } from 'node:inspector'; export default ${oneNumber("() => [new URL(url()).hostname === '127.0.0.1']")};`,
  });
  for (const { stdout, stderr } of [node(['--inspect=127.0.0.1:0', 'main.mjs', 'gen.mjs']), node(['main.mjs', 'gen.mjs'], { NODE_OPTIONS: '--inspect=127.0.0.1:0' })]) {
    assert.equal(stdout, 'made 1\n', stderr);
  }
});

test('a module that starts a pool is told not to', async (t) => {
  const { start } = project(t, { 'gen.mjs': "import { Pool } from 'chunkboard'; await Pool.start({ module: import.meta.url });" });
  await assert.rejects(start(), { code: 'Invalid', message: /a worker cannot start a pool/ });
});

test('a whole async generator is one call, and its purity can be checked', async (t) => {
  const { start, path } = project(t, {
    'gen.mjs': `let calls = 0;
      export default (pipeline, { counts }) => pipeline.generator({
        generate: async (x, z, seed) => ({ x, z, half: seed / 2, calls: counts && calls++ }),
        toBytes: (chunk) => Buffer.from(JSON.stringify(chunk)),
      });`,
  });
  const pool = await start({ fromBytes: (data) => JSON.parse(data.toString()) });
  assert.deepEqual((await (await pool.world({ seed: 9 })).chunk(1, -2)).value, { x: 1, z: -2, half: 4.5 });
  await assert.rejects(checkPurity({ module: path('gen.mjs'), settings: { counts: true } }), { code: 'Failed', stage: 'chunk', message: /is not pure/ });
});
