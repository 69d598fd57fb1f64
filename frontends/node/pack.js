// Usage: node pack.js add|remove
// The files that the package carries, and that lie elsewhere in the repository.
import { copyFileSync, rmSync } from 'node:fs';

const copies = {
  'types/native.d.ts': 'lib/native.d.ts',
  'LICENSE-APACHE': '../../LICENSE-APACHE',
  'LICENSE-MIT': '../../LICENSE-MIT',
  'README.md': '../../docs/node.md',
};
if (process.argv[2] === 'add') {
  for (const [to, from] of Object.entries(copies)) copyFileSync(from, to);
} else {
  for (const path of [...Object.keys(copies), 'types']) rmSync(path, { recursive: true });
}
