// The outside tables that ours are derived from, and what all scripts do with them.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import minecraftData from 'minecraft-data';

export const require = createRequire(import.meta.url);
const [mappings, blocks262, shulkr] = process.argv.slice(2);
if (!shulkr) throw new Error('usage: node scripts/derive-tables.js MAPPINGS BLOCKS_26.2.json[.gz] SHULKR_ASSETS');

const json = (path) => JSON.parse(path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path));
export const mapping = (name) => json(`${mappings}/mappings/mapping-${name}.json`);
export const difference = (from, to) => json(`${mappings}/mappings/diff/mapping-${from}to${to}.json`);
export const newest = Object.fromEntries(Object.entries(json(`${shulkr}/block.json`).blocks).map(([name, it]) => [plain(name), it]));
export const newestEntityTypes = Object.keys(json(`${shulkr}/block_entity_type.json`)).map(plain);

/** Names, protocol, data version, id of the chunk packet, the mapping's name, and new biomes. A new release adds a row. */
export const RELEASES = [
  ['1.21.1 1.21', 767, 3955, 0x27, '1.21'],
  ['1.21.3 1.21.2', 768, 4082, 0x28, '1.21.2', 'pale_garden'],
  ['1.21.4', 769, 4189, 0x28, '1.21.4'],
  ['1.21.5', 770, 4325, 0x27, '1.21.5'],
  ['1.21.6', 771, 4435, 0x27, '1.21.6'],
  ['1.21.8 1.21.7', 772, 4440, 0x27, '1.21.7'],
  ['1.21.9 1.21.10', 773, 4554, 0x2c, '1.21.9'],
  ['1.21.11', 774, 4671, 0x2c, '1.21.11'],
  ['26.1 26.1.1 26.1.2', 775, 4786, 0x2d, '26.1'],
  ['26.2', 776, 4903, 0x2d, '26.2', 'sulfur_caves'],
  ['26.3', 777, 5023, 0x2e, '26.3', 'dappled_forest'],
].map(([names, protocol, dataVersion, packet, key, ...biomes]) => ({ names, name: names.split(' ')[0], protocol, dataVersion, packet, key, biomes }));

/** A release's blocks as minecraft-data describes them, or undefined. */
export const described = (name) => (name === '26.2' ? json(blocks262) : minecraftData(name)?.blocksArray);

export function plain(name) {
  return name.replace('minecraft:', '');
}

/** A state's name and properties. */
export function split(state) {
  const [name, properties = ''] = plain(state).split(/[[\]]/);
  return [name, Object.fromEntries(properties.split(',').filter(Boolean).map((it) => it.split('=')))];
}

/** A state's text, with its properties sorted. */
export const text = (name, properties) => `${name}[${Object.entries(properties).map((it) => it.join('=')).sort()}]`;

/** The block that stands in for one that a source is too old to know. */
export function relative(name) {
  const others = { straw_bed: 'yellow_bed', red_shrub: 'dead_bush', shelf_mushroom: 'cocoa' };
  return others[name] ?? name.replace(/(red_|orange_|yellow_)?poplar/, 'cherry').replace(/\w+_(wool|concrete)_(?=stairs|slab)/, 'cherry_');
}

export function required(map, key) {
  if (!map.has(key)) throw new Error(`nothing is known of ${key}`);
  return map.get(key);
}

export function write(path, columns, rows) {
  const file = new URL(`../../${path}`, import.meta.url);
  const credit = '# Derived by scripts/derive-tables.js from minecraft-data (MIT), ViaVersion/Mappings and shulkr-data (Apache-2.0).';
  mkdirSync(new URL('.', file), { recursive: true });
  writeFileSync(file, [credit, `# ${columns}`, ...rows.map((row) => row.join('\t')), ''].join('\n'));
}
