// Fails if files of `runtime`, `worldgen` or `game` import each other in a circle, or if a module of
// `runtime` imports one that comes after it. A name that is re-exported counts where it is defined.
import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';

const LAYERS = ['types', 'channel', 'policy', 'table', 'storage', 'keeper', 'api'];

/** The paths that a `use` tree names. @param {string} tree @returns {string[][]} */
function expand(tree) {
  const inner = /((?:\w+::)*)\{([^{}]*)\}/.exec(tree);
  if (!inner) return tree.split(',').filter(Boolean).map((each) => each.split('::'));
  const members = inner[2].split(',').filter(Boolean).map((member) => inner[1] + member);
  return expand(tree.replace(inner[0], members.join(',')));
}

/**
 * What each module imports.
 * @param {Map<string, string>} sources by module path, which is empty for the crate's root
 * @returns {Map<string, Set<string>>}
 */
function importsOf(sources) {
  const parsed = new Map(
    [...sources].map(([module, source]) => {
      // Without tests, comments, and what an inline module takes from its own file.
      const code = source.split('#[cfg(test)]')[0].replace(/\/\/.*|^ +use super::.*/gm, '');
      const statement = /(pub(?:\(\w+\))? )?\buse ([^;]+);/g;
      const uses = [...code.matchAll(statement)].flatMap(([, visibility, tree]) =>
        expand(tree.replace(/ as \w+/g, '').replace(/\s/g, '')).map((names) => ({ names, isExported: Boolean(visibility) })),
      );
      const inline = code.replace(statement, '').match(/(?<![:\w])[a-z_]+(?:::\w+)+/g) ?? [];
      return [module, [...uses, ...inline.map((text) => ({ names: text.split('::'), isExported: false }))]];
    }),
  );
  /** @param {string} module @param {string} name */
  const child = (module, name) => (module ? `${module}::${name}` : name);
  /** @param {string} from @param {string[]} names @returns {string | undefined} */
  const resolve = (from, names) => {
    let [module, isLocal] = [from, false];
    for (const name of names) {
      const exported = parsed.get(module)?.find((it) => it.isExported && it.names.at(-1) === name && it.names !== names);
      if (name === 'crate') module = '';
      else if (name === 'super') module = module.split('::').slice(0, -1).join('::');
      else if (sources.has(child(module, name))) module = child(module, name);
      else if (isLocal && exported) return resolve(module, exported.names);
      else if (name !== 'self') break;
      isLocal = true;
    }
    return isLocal && module !== from ? module : undefined;
  };
  return new Map(
    [...parsed].map(([module, uses]) => [module, new Set(uses.flatMap(({ names }) => resolve(module, names) ?? []))]),
  );
}

/** @param {Map<string, string>} sources @param {string[]} layers @returns {string[]} */
function problems(sources, layers) {
  const imports = importsOf(sources);
  /** @type {string[]} */
  const found = [];
  const done = new Set();
  /** @param {string} module @param {string[]} above */
  const visit = (module, above) => {
    if (above.includes(module)) found.push(`a circle: ${[...above.slice(above.indexOf(module)), module].join(' → ')}`);
    else if (!done.has(module)) imports.get(module)?.forEach((next) => visit(next, [...above, module]));
    done.add(module);
  };
  /** @param {string} module */
  const layer = (module) => layers.indexOf(module.split('::')[0]);
  for (const [module, imported] of imports) {
    visit(module, []);
    const later = [...imported].filter((it) => layer(module) >= 0 && layer(it) > layer(module));
    found.push(...later.map((it) => `${module} imports ${it}, which comes after it`));
  }
  return found;
}

/** @param {string} folder */
function read(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.rs'));
  /** @param {string} file */
  const moduleOf = (file) => file.split(path.sep).join('::').replace(/(^lib|::mod)?\.rs$/, '');
  return new Map(files.map((file) => [moduleOf(file), readFileSync(path.join(folder, file), 'utf8')]));
}

// The negative control: a circle through a re-export, one half of which is also against the layers.
const planted = { '': 'pub use a::A;', a: 'use crate::b::{B, c::C};', b: '', 'b::c': 'fn f(_: crate::A) {}' };
const caught = problems(new Map(Object.entries(planted)), ['b', 'a']);
if (caught.length !== 2) throw new Error(`the planted faults gave: ${caught}`);

const root = path.join(import.meta.dirname, '..');
for (const [crate, layers] of Object.entries({ runtime: LAYERS, worldgen: [], 'game/pack': [], 'game/density': [], 'game/features': [], 'game/structures': [], 'game/dimension': [] })) {
  for (const problem of problems(read(path.join(root, crate, 'src')), layers)) {
    console.error(`${crate}: ${problem}`);
    process.exitCode = 1;
  }
}
