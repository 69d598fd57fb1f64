// One table of every block state, and each release's numbers for them.
import assert from 'node:assert/strict';
import minecraftData from 'minecraft-data';
import { upgraded } from './renames.js';
import { RELEASES, described, mapping, newest, newestEntityTypes, plain, relative, required, split, text, write } from './sources.js';

/** Each has a name, its properties' values, and its states in the order of their ids. */
export const kinds = [];
const ids = new Map();

/** In shulkr-data's flags of a state. */
const SOLID = 1 << 10;

/** What the game's heightmaps go by. */
function blocksMotion(name) {
  const { stateProperties, defaultStateId } = newest[name === 'chain' ? 'iron_chain' : name];
  const flags = stateProperties[defaultStateId] ?? stateProperties['*'];
  return (flags & SOLID) !== 0 && name !== 'cobweb' && name !== 'bamboo_sapling';
}

function add(name, values, usual, { filterLight, emitLight, boundingBox }) {
  const combine = (states, [key, list]) => states.flatMap((state) => list.map((it) => ({ ...state, [key]: it })));
  const [states, first] = [values.reduce(combine, [{}]), ids.size];
  for (const state of states) ids.set(text(name, state), ids.size);
  const offset = typeof usual === 'number' ? usual : Math.max(0, ids.get(text(name, usual)) - first);
  const entity = name.endsWith('_bed') && name !== 'straw_bed' ? 'bed' : plain(newest[name]?.blockEntity ?? '');
  const properties = values.map(([key, list]) => `${key}=${list}`).join(' ');
  kinds.push({ name, states, usual: first + offset, row: [name, offset, filterLight, emitLight, Number(boundingBox === 'block'), properties, entity, Number(blocksMotion(name))] });
}

for (const block of described('1.21.1')) {
  const values = block.states.map((it) => [it.name, it.type === 'bool' ? ['true', 'false'] : it.values]);
  add(block.name, values, block.defaultState - block.minStateId, block);
}

const statesOf = (release) => mapping(release.key).blockstates.map((it) => upgraded(it, release.dataVersion));
const defaultsOf = (release) => described(release.name)?.map((it) => it.defaultState) ?? Object.values(newest).map((it) => it.defaultStateId);

// States are appended in the order of the releases that brought them, so that a new release moves no id.
const [last, looks] = [statesOf(RELEASES.at(-1)), new Map(described('26.2').map((it) => [it.name, it]))];
const lastDefaults = new Map(defaultsOf(RELEASES.at(-1)).map((id) => last[id]));
for (const release of RELEASES) {
  const fresh = new Map();
  for (const [name, properties] of statesOf(release)) {
    // Its first form lacked a property.
    if (!ids.has(text(name, properties)) && name !== 'creaking_heart') fresh.set(name, [...(fresh.get(name) ?? []), properties]);
    else if (!kinds.some((it) => it.name === name)) fresh.set(name, last.filter((it) => it[0] === name).map((it) => it[1]));
  }
  for (const [name, states] of fresh) {
    const values = Object.keys(states[0]).sort().map((key) => [key, [...new Set(states.map((it) => it[key]))]]);
    add(name, values, lastDefaults.get(name), looks.get(name) ?? required(looks, relative(name)));
  }
}

/** The properties of a block's default state. */
export const usualState = (name) => split([...ids.keys()][kinds.find((it) => it.name === name).usual])[1];

function rowOf(release) {
  const ours = statesOf(release).map(([name, it]) => ids.get(text(name, it)) ?? required(ids, text(name, { ...usualState(name), ...it })));
  assert.equal(new Set(ours).size, ours.length);
  assert.equal(ours.length, (described(release.name) ?? Object.values(newest)).at(-1).maxStateId + 1);
  const runs = [];
  for (const id of ours) {
    if (runs.at(-1)?.[1] === id - 1) runs.at(-1)[1] = id;
    else runs.push([id, id]);
  }
  const usuals = new Set(kinds.map((it) => it.usual));
  const defaults = defaultsOf(release).map((id) => ours[id]).filter((id) => !usuals.has(id));
  const { blockentities, blockstates } = mapping(release.key);
  const renamed = blockstates.some((it) => it.startsWith('iron_chain')) ? 'chain=iron_chain' : '';
  const biomes = 64 + RELEASES.slice(0, RELEASES.indexOf(release) + 1).flatMap((it) => it.biomes).length;
  const { names, protocol, dataVersion, packet } = release;
  return [names, protocol, dataVersion, packet, biomes, renamed, blockentities.join(' '), defaults.join(' '), runs.map((it) => it.join('-')).join(' ')];
}

export const biomes = [...minecraftData('1.21.1').biomesArray.map((it) => it.name), ...RELEASES.flatMap((it) => it.biomes)];

export function writeJava() {
  assert.deepEqual(mapping(RELEASES.at(-1).key).blockentities, newestEntityTypes);
  write('voxel/data/blocks.tsv', 'In order of state id: name, default state, opacity, emission, has a collision box, properties, block entity, blocks motion.', kinds.map((it) => it.row));
  write('voxel/data/biomes.tsv', 'In order of id: name.', biomes.map((name) => [name]));
  const columns = 'Names, protocol, data version, chunk packet, biomes, renamed blocks, block entity types, other default states, and our ids in the order of its own.';
  write('voxel/data/releases.tsv', columns, RELEASES.map(rowOf));
}
