// Rewrites the tables in voxel/data and formats/data from the npm package minecraft-data
// (PrismarineJS, MIT licence). Run `npm ci`, then `node scripts/derive-tables.js`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import minecraftData from 'minecraft-data';

const require = createRequire(import.meta.url);
const { version } = require('minecraft-data/package.json');
const java = minecraftData('1.21.1');

function write(path, columns, rows) {
  const file = new URL(`../${path}`, import.meta.url);
  const credit = `# Derived from minecraft-data ${version} (PrismarineJS, MIT) by scripts/derive-tables.js.`;
  mkdirSync(new URL('.', file), { recursive: true });
  writeFileSync(file, [credit, `# ${columns}`, ...rows.map((row) => row.join('\t')), ''].join('\n'));
}

const values = (state) => (state.type === 'bool' ? ['true', 'false'] : state.values);

write(
  'voxel/data/blocks.tsv',
  'In order of state id: name, default state, opacity, emission, has a collision box, properties.',
  java.blocksArray.map((block) => [
    block.name,
    block.defaultState - block.minStateId,
    block.filterLight,
    block.emitLight,
    Number(block.boundingBox === 'block'),
    block.states.map((state) => `${state.name}=${values(state).join(',')}`).join(' '),
  ]),
);
write('voxel/data/biomes.tsv', 'In order of id: name.', java.biomesArray.map((biome) => [biome.name]));

const bedrock = minecraftData('bedrock_1.21.0');
const toBedrock = require('minecraft-data/minecraft-data/data/bedrock/1.21.0/blocksJ2B.json');

/** A state's text with its properties sorted, and bits as Bedrock's own list spells them. */
function canonical(name, pairs) {
  const bit = { true: '1', false: '0' };
  return `${name}[${pairs.map(([key, value]) => `${key}=${bit[value] ?? value}`).sort()}]`;
}

function parse(text) {
  const [, name, properties] = text.match(/^minecraft:(\w+)\[(.*)\]$/);
  return canonical(name, properties.split(',').filter(Boolean).map((pair) => pair.split('=')));
}

function required(map, key) {
  if (!map.has(key)) throw new Error(`nothing is known of ${key}`);
  return map.get(key);
}

const flatten = (states) => Object.entries(states).map(([key, tag]) => [key, tag.value]);
const runtimeIds = new Map(bedrock.blockStates.map((it, id) => [canonical(it.name, flatten(it.states)), id]));
const mapping = new Map(Object.entries(toBedrock).map(([from, to]) => [parse(from), parse(to)]));
const combine = (states, state) => states.flatMap((pairs) => values(state).map((it) => [...pairs, [state.name, it]]));
write(
  'formats/data/bedrock-blocks.tsv',
  "For each Java block, the Bedrock 1.21.0 runtime id of each of its states, in order of state id.",
  java.blocksArray.map((block) =>
    block.states.reduce(combine, [[]]).map((it) => required(runtimeIds, required(mapping, canonical(block.name, it)))),
  ),
);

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
const biomeIds = new Map(bedrock.biomesArray.map((biome) => [biome.name, biome.id]));
write(
  'formats/data/bedrock-biomes.tsv',
  "For each Java biome, Bedrock's id.",
  java.biomesArray.map(({ name }) => [required(biomeIds, olderNames[name] ?? name)]),
);
