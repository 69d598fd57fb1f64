// A block of code under a comment that names a file must be that file, which the tests run.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const pages = readdirSync(new URL('../docs', import.meta.url)).filter((name) => name.endsWith('.md'));
let blocks = 0;
for (const page of ['README.md', ...pages.map((name) => `docs/${name}`)]) {
  for (const [, path, code] of read(page).matchAll(/^<!-- (\S+) -->\n```\w+\n(.*?)^```$/gms)) {
    assert.ok(read(path).endsWith(code), `${page} does not show ${path} as it is`);
    blocks++;
  }
}
assert.ok(blocks > 0);
console.log(`${blocks} guides show the code that is tested`);
