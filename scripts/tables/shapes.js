// Rewrites voxel/data/{shapes,forms,state-forms}.tsv: what the game knows of each block state.
//   node scripts/tables/shapes.js SHULKR_ASSETS
// SHULKR_ASSETS is the folder `assets` of the crate shulkr-data 0.1.3, whose states are those of 26.3.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';

const [assets] = process.argv.slice(2);
if (!assets) throw new Error('usage: node scripts/tables/shapes.js SHULKR_ASSETS');
const { shapes, blocks } = JSON.parse(readFileSync(`${assets}/block.json`));
const fluids = JSON.parse(readFileSync(`${assets}/fluid.json`)).states;

/** Bits of the crate's flags, by the letter that our table has for each. */
const FLAGS = { s: 10, o: 11, r: 13, l: 9, d: 18 };
const [CAN_OCCLUDE, SHAPES_LIGHT] = [12, 14];
/** Axis and end: down, up, north, south, west, east. */
const SIDES = [[1, 0], [1, 1], [2, 0], [2, 1], [0, 0], [0, 1]];

/** In sixteenths. */
const boxesOf = (shape) => shapes[shape].map((box) => box.split(',').map((it) => 16 * Number(it)));

/** The rectangles that a shape has just inside one side of its block. On the four walls, y is second. */
function face(shape, [axis, end]) {
  const [u, v] = [[2, 1], [0, 2], [0, 1]][axis];
  const depth = end ? 16 - 1e-6 : 1e-6;
  return boxesOf(shape).filter((box) => box[axis] < depth && depth < box[axis + 3]).map((box) => [box[u], box[v], box[u + 3], box[v + 3]]);
}

function covers(rectangles, wanted) {
  const middles = (axis) => {
    const edges = [wanted, ...rectangles].flatMap((it) => [it[axis], it[axis + 2]]).filter((it) => it >= wanted[axis] && it <= wanted[axis + 2]);
    const sorted = [...new Set(edges)].sort((a, b) => a - b);
    return sorted.slice(1).map((edge, at) => (edge + sorted[at]) / 2);
  };
  return middles(0).every((u) => middles(1).every((v) => rectangles.some((it) => it[0] < u && u < it[2] && it[1] < v && v < it[3])));
}

/** A digit for each side: 1 if it is whole, plus 2 if its centre is, plus 4 if its rim is. */
function sturdiness(shape) {
  const whole = [[0, 0, 16, 16]];
  const flat = [whole, [[7, 7, 9, 9]], [[0, 0, 16, 2], [0, 14, 16, 16], [0, 0, 2, 16], [14, 0, 16, 16]]];
  const upright = [whole, [[7, 0, 9, 10]], whole];
  const digit = (side) => (side[0] === 1 ? flat : upright).reduce((sum, parts, bit) => sum + (Number(parts.every((it) => covers(face(shape, side), it))) << bit), 0);
  return SIDES.map(digit).join('');
}

/** Numbers each text in the order of first use. */
const numberIn = (map, text) => map.get(text) ?? map.set(text, map.size).size - 1;
const [ourShapes, forms] = [new Map(), new Map()];
const shapeNumber = (shape) => numberIn(ourShapes, boxesOf(shape).map((box) => box.map((it) => Number(it.toFixed(4)))).join(' ') || '-');
[0, 1].forEach(shapeNumber);

function formOf(block, id) {
  const of = (map) => map?.[id] ?? map?.['*'];
  const [flags, fluid] = [of(block.stateProperties), fluids[of(block.fluidStates) ?? 0]];
  const [outline, collision, , occlusion, , support] = of(block.shapes).split(',');
  const has = (bit) => (flags >> bit) & 1;
  const [emission, dampening] = [flags & 15, (flags >> 4) & 15];
  const shapesLight = has(CAN_OCCLUDE) && has(SHAPES_LIGHT);
  // The lighter relies on both.
  assert([0, 1, 15].includes(dampening));
  assert(!shapesLight || boxesOf(occlusion).flat().every(Number.isInteger));
  const letters = Object.keys(FLAGS).filter((it) => has(FLAGS[it])).join('') + (shapesLight ? 'f' : '');
  const held = fluid.amount ? [fluid.fluid.includes('lava') ? 'lava' : 'water', fluid.amount, Number(fluid.isSource), Number(fluid.falling)] : '-';
  return numberIn(forms, [letters || '-', emission, dampening, held, sturdiness(support), [outline, collision, occlusion, support].map(shapeNumber)].join('\t'));
}

let next = 0;
const rows = Object.entries(blocks).sort((a, b) => a[1].minStateId - b[1].minStateId).map(([name, block]) => {
  assert.equal(block.minStateId, next);
  next = block.maxStateId + 1;
  const all = Array.from({ length: next - block.minStateId }, (_, at) => formOf(block, block.minStateId + at));
  const period = all.findIndex((_, at) => all.every((it, other) => it === all[other % (at + 1)])) + 1;
  return [name.replace('minecraft:', ''), all.length, all.slice(0, period).join(' ')].join('\t');
});

function write(name, columns, lines) {
  const credit = '# Derived by scripts/tables/shapes.js from shulkr-data 0.1.3 (Apache-2.0).';
  writeFileSync(new URL(`../../voxel/data/${name}.tsv`, import.meta.url), [credit, `# ${columns}`, ...lines, ''].join('\n'));
}

write('shapes', 'A shape in each row: its boxes, each the least x, y and z and then the most, in sixteenths of a block.', ourShapes.keys());
write('forms', 'Flags (solid, opaque cube, replaceable, liquid, dynamic shape, faces stop light), emission, dampening, fluid (kind, amount, source, falling), sturdy sides, and the shapes of outline, collision, occlusion and support.', forms.keys());
write('state-forms', "In order of 26.3's state ids: block, number of states, and their forms, repeated as often as needed.", rows);
