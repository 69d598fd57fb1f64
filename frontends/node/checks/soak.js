// Usage: node soak.js [MOMENTS] [SEED] [TRANSPORT]
// Closes a pool, exits, passes a deadline and fills a heap, at so many random moments on each transport. Each trial is in
// a server process, which must end by itself with the code 0, and never by an abort.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SERVER = fileURLToPath(new URL('soak-server.js', import.meta.url));
const [moments = 1000, seed = 1] = process.argv.slice(2, 4).map(Number);
const transports = process.argv[4] ? [process.argv[4]] : ['threads', 'processes'];

/** @param {string[]} args @returns {string | undefined} what went wrong */
function serve(...args) {
  const { status, signal, stdout, stderr } = spawnSync(process.execPath, [SERVER, ...args], { encoding: 'utf8', timeout: 120_000 });
  return status === 0 && stdout.endsWith('exiting\n') ? undefined : `${args.join(' ')}: ${signal ?? `code ${status}`} after ${stdout}${stderr.slice(-3000)}`;
}

if (!serve('threads', '0', 'abort')?.includes('SIGABRT')) throw new Error('a planted abort was not noticed');
for (const transport of transports) {
  let failures = 0;
  // Each server meets all four: a deadline and a full heap in one pool, which it closes, and then it exits with another.
  const servers = Math.ceil(moments / 4);
  for (let server = 0; server < servers; server++) {
    const failure = serve(transport, String(seed * 1e6 + server));
    if (failure) console.error(failure);
    if (failure) failures++;
    if (server % 25 === 24) console.error(`${transport}: ${4 * (server + 1)} moments, ${failures} failed`);
  }
  console.log(`${transport}: ${4 * servers} moments, ${failures} servers failed`);
  if (failures > 0) process.exitCode = 1;
}
