// Blocks and items that a later version spells differently.
import { difference, mapping, split, write } from './sources.js';

/** The two mappings, and the data version from which files have the later spelling. */
const STEPS = [
  ['1.13', '1.13.2', 1802], ['1.15', '1.16', 2566], ['1.16.2', '1.17', 2724], ['1.19.4', '1.20', 3463], ['1.20.2', '1.20.3', 3698],
  ['1.20.3', '1.20.5', 3837], ['1.21.2', '1.21.4', 4189], ['1.21.4', '1.21.5', 4325],
];

const pairs = (properties) => Object.entries(properties).map((it) => it.join('='));
const common = (lists) => lists.reduce((all, list) => all.filter((it) => list.includes(it)));
const only = (names) => (new Set(names).size === 1 ? names[0] : undefined);

function rulesOf([from, to, version]) {
  const changes = difference(from, to).blockstates;
  const blocks = new Map(Object.keys(changes).map((state) => [split(state)[0], []]));
  for (const state of mapping(from).blockstates) {
    const [name, before] = split(state);
    const [newName, after] = split(changes[state] ?? state);
    blocks.get(name)?.push({ name: newName, before: pairs(before), after: pairs(after) });
  }
  return [...blocks].flatMap(([name, states]) => {
    const [newName, everywhere] = [only(states.map((it) => it.name)), common(states.map((it) => it.after))];
    const rules = [...new Set(states.flatMap((it) => it.before))].flatMap((pair) => {
      const having = states.filter((it) => it.before.includes(pair));
      const come = common(having.map((it) => it.after)).filter((it) => !everywhere.includes(it));
      const named = only(having.map((it) => it.name));
      return named && (!come.includes(pair) || !newName) && having.length < states.length ? [[version, name, pair, named, come.join(',')]] : [];
    });
    return newName && newName !== name ? [[version, name, '', newName, '']] : rules;
  });
}

// The mappings turn one state of the creaking heart by mistake, and leave an inactive one dormant, which its default is not.
export const rules = STEPS.flatMap(rulesOf)
  .filter((it) => !it[2].startsWith('axis='))
  .map((it) => it.with(4, it[4].replace('state=dormant', 'state=uprooted')));

/** A state of a file of that data version, as the table of blocks spells it. */
export function upgraded(state, dataVersion) {
  let [name, properties] = split(state);
  for (const step of new Set(rules.map((it) => it[0]).filter((it) => it > dataVersion))) {
    const had = pairs(properties);
    for (const [, , pair, newName, come] of rules.filter((it) => it[0] === step && it[1] === name && (!it[2] || had.includes(it[2])))) {
      delete properties[pair.split('=')[0]];
      [name, properties] = [newName, { ...properties, ...split(`[${come}]`)[1] }];
    }
  }
  return [name === 'iron_chain' ? 'chain' : name, properties];
}

export function writeRenames() {
  write('voxel/data/renames.tsv', 'In files before a data version: a block and a property, and what takes their place.', rules);
  // The table of blocks keeps the older name of the chain.
  const items = [...STEPS, ['1.21.7', '1.21.9', 4554]].flatMap(([from, to, version]) => Object.entries(difference(from, to).items ?? {}).map(([old, name]) => [version, mapping(from).items[old] ?? old, name]));
  write('voxel/data/item-renames.tsv', 'In files before a data version: an item, and its later name.', items);
}
