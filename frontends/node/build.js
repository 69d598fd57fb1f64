// Usage: node build.js [FOLDER]
// Puts the addon and its worker program in native/. They are built, or taken from FOLDER.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('.', import.meta.url));

/** @returns {string} the folder that cargo has built them in */
function build() {
  const packages = ['-p', 'chunkboard-node', '-p', 'chunkboard-builtin'];
  execFileSync('cargo', ['build', '--release', '--locked', ...packages], { cwd: here, stdio: ['ignore', 2, 2] });
  const metadata = execFileSync('cargo', ['metadata', '--no-deps', '--format-version=1'], { cwd: here });
  return join(JSON.parse(metadata.toString()).target_directory, 'release');
}

const from = process.argv[2] ?? build();
const to = join(here, 'native', `${process.platform}-${process.arch}`);
const library = process.platform === 'win32' ? 'chunkboard_node.dll' : `libchunkboard_node.${process.platform === 'darwin' ? 'dylib' : 'so'}`;
const exe = process.platform === 'win32' ? '.exe' : '';
// A running program may have the old files mapped, so they are not written over.
rmSync(to, { recursive: true, force: true });
mkdirSync(to, { recursive: true });
copyFileSync(join(from, library), join(to, 'chunkboard.node'));
copyFileSync(join(from, `chunkboard-builtin-worker${exe}`), join(to, `chunkboard-worker${exe}`));
