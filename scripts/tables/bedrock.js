// Bedrock's numbers for Java's blocks and biomes.
import minecraftData from 'minecraft-data';
import { biomes, kinds, usualState } from './java.js';
import { relative, require, required, split, text, write } from './sources.js';

const file = (version, name) => require(`minecraft-data/minecraft-data/data/bedrock/${version}/${name}.json`);
const bit = (value) => ({ true: '1', false: '0' })[value] ?? value;
const canonical = (name, properties) => text(name, Object.fromEntries(Object.entries(properties).map(([key, it]) => [key, bit(it.value ?? it)])));
const fromJava = (version) => new Map(Object.entries(file(version, 'blocksJ2B')).map(([from, to]) => [text(...split(from)), splitBedrock(to)]));

function splitBedrock(state) {
  const [name, properties] = state.slice('minecraft:'.length, -1).split('[');
  return [name, Object.fromEntries(properties.split(',').filter(Boolean).map((it) => it.split('=')))];
}

/** FNV-1a of the state as little-endian NBT, with its properties sorted. */
function hash({ name, states }) {
  const string = (it) => [it.length, 0, ...Buffer.from(it)];
  const tag = ([key, { type, value }]) =>
    ({ byte: () => [1, ...string(key), value], int: () => [3, ...string(key), value, 0, 0, 0], string: () => [8, ...string(key), ...string(value)] })[type]();
  const sorted = Object.entries(states).sort(([a], [b]) => (a < b ? -1 : 1));
  const bytes = [10, 0, 0, 8, ...string('name'), ...string(`minecraft:${name}`), 10, ...string('states'), ...sorted.flatMap(tag), 0, 0];
  return bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193) >>> 0, 0x811c9dc5);
}

/** The newest mapping is for an older Bedrock: blocks that it lacks follow a relative, and new properties follow Java's. */
function current(mapping, name, state) {
  if (name === 'shelf_mushroom') return [name, { growth: state.age, 'minecraft:cardinal_direction': state.facing }];
  if (name === 'red_shrub') return [name, {}];
  if (name === 'straw_bed') return [name, { head_piece_bit: String(state.part === 'head'), 'minecraft:cardinal_direction': state.facing, occupied_bit: state.occupied }];
  const known = name === 'chain' ? 'iron_chain' : relative(name);
  const [found, properties] = required(mapping, text(known, state));
  const stem = name.match(/((red_|orange_|yellow_)?poplar|^\w+_(wool|concrete)(?=_stairs|_slab))/)?.[0];
  const sides = ['east', 'north', 'south', 'west'].map((side) => [`minecraft:connection_${side}`, state[side]]);
  const added = name.endsWith('_stairs') ? [['minecraft:corner', state.shape.replace('straight', 'none')]] : /(_fence|_pane|_bars|tripwire)$/.test(name) ? sides : [];
  return [stem ? found.replace('cherry', stem) : found, { ...properties, ...Object.fromEntries(added) }];
}

// Bedrock keeps the older names. It has one End, and the package's list lacks the cherry grove.
const olderNames = {
  badlands: 'mesa', cherry_grove: 'meadow', dark_forest: 'roofed_forest', end_barrens: 'the_end',
  end_highlands: 'the_end', end_midlands: 'the_end', eroded_badlands: 'mesa_bryce',
  ice_spikes: 'ice_plains_spikes', mushroom_fields: 'mushroom_island', nether_wastes: 'hell',
  old_growth_birch_forest: 'birch_forest_mutated', old_growth_pine_taiga: 'mega_taiga',
  old_growth_spruce_taiga: 'redwood_taiga_mutated', small_end_islands: 'the_end',
  snowy_beach: 'cold_beach', snowy_plains: 'ice_plains', snowy_taiga: 'cold_taiga',
  soul_sand_valley: 'soulsand_valley', sparse_jungle: 'jungle_edge', stony_shore: 'stone_beach',
  swamp: 'swampland', the_void: 'plains', windswept_forest: 'extreme_hills_plus_trees',
  windswept_gravelly_hills: 'extreme_hills_mutated', windswept_hills: 'extreme_hills',
  windswept_savanna: 'savanna_mutated', wooded_badlands: 'mesa_plateau_stone',
};
const newerNames = { pale_garden: 'roofed_forest', sulfur_caves: 'dripstone_caves', dappled_forest: 'forest' };
const currentIds = { cherry_grove: 192, pale_garden: 193, sulfur_caves: 194, dappled_forest: 195 };

/** Bedrock has one flower pot, and keeps the plant's state in its block entity. */
function pottedPlants() {
  const [first, mapping] = ['1.21.0', '1.26.30'].map(fromJava);
  const stateIn = (version, [name, properties]) => {
    const { states } = file(version, 'blockStates').find((it) => canonical(it.name, it.states) === canonical(name, properties));
    return [name, ...Object.entries(states).map(([key, { type, value }]) => `${key}:${type}=${value}`)].join(' ');
  };
  const row = (pot) => {
    const plant = pot.slice('potted_'.length).replace('azalea_bush', 'azalea');
    const state = usualState(plant);
    const old = first.get(text(plant, state));
    return [pot, old ? stateIn('1.21.0', old) : '', stateIn('1.26.51', current(mapping, plant, state))];
  };
  return ['For each potted plant, its Bedrock name and typed states in 1.21.0 and in 1.26.51.', kinds.map((it) => it.name).filter((it) => it.startsWith('potted_')).map(row)];
}

export function writeBedrock() {
  const [first, mapping] = ['1.21.0', '1.26.30'].map(fromJava);
  const runtimeIds = new Map(file('1.21.0', 'blockStates').map((it, id) => [canonical(it.name, it.states), id]));
  write(
    'formats/data/bedrock-blocks.tsv',
    'For each block of Java 1.21.1, the Bedrock 1.21.0 runtime id of each of its states, in order of state id.',
    kinds.slice(0, minecraftData('1.21.1').blocksArray.length).map(({ name, states }) => states.map((it) => required(runtimeIds, canonical(...required(first, text(name, it)))))),
  );
  const hashes = new Map(file('1.26.51', 'blockStates').map((it) => [canonical(it.name, it.states), hash(it).toString(36)]));
  const shortened = (row) => row.map((it, at) => (it === row[at - 1] ? '"' : it));
  write(
    'formats/data/bedrock-hashes.tsv',
    'For each Java block, the Bedrock 1.26.51 hash of each of its states, in base 36; " repeats the one before.',
    kinds.map(({ name, states }) => shortened(states.map((it) => required(hashes, canonical(...current(mapping, name, it)))))),
  );
  write('formats/data/bedrock-plants.tsv', ...pottedPlants());
  const ids = new Map(minecraftData('bedrock_1.21.0').biomesArray.map((it) => [it.name, it.id]));
  const old = (name) => required(ids, olderNames[name] ?? newerNames[name] ?? name);
  write('formats/data/bedrock-biomes.tsv', "For each Java biome, Bedrock's id in 1.21.0 and in 1.26.51.", biomes.map((name) => [old(name), currentIds[name] ?? old(name)]));
}
