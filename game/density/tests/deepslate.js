// Usage: node deepslate.js time|answer FILE
// Runs deepslate, an independent implementation, on the overworld of some packs. FILE has those as
// `Packs` serializes them; for `answer` it has a list of { packs, seed, points, chunk }.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import * as deepslate from 'deepslate';

const { BiomeSource, Chunk, DensityFunction, Identifier, NoiseChunkGenerator, NoiseGeneratorSettings, NoiseParameters, RandomState, WorldgenRegistries } =
  deepslate;
const ROUTES = `temperature vegetation continents erosion depth ridges barrier fluidLevelFloodedness fluidLevelSpread lava
  preliminarySurfaceLevel finalDensity veinToggle veinRidged veinGap`.split(/\s+/);

// Its interval_select calls the visitor without its `this`.
const { mapChildren } = DensityFunction.IntervalSelect.prototype;
DensityFunction.IntervalSelect.prototype.mapChildren = function (visitor) {
  return mapChildren.call(this, { apply: (it) => visitor.apply(it) });
};

// It skips operands by their ranges, and those of its splines are too narrow.
if (process.argv[2] !== 'time') DensityFunction.Spline.prototype.range = () => deepslate.Interval.INFINITE;

/** It drops an interval_select's last function unless that has a threshold, and misnames a key of y_above. */
function asItReads(key, value) {
  if (key === 'thresholds') return [...value, Infinity];
  return value?.type?.endsWith?.('y_above') ? { ...value, add_surface_depth: value.add_stone_depth } : value;
}

function load({ files }, seed) {
  const find = (kind, name) => {
    if (typeof name !== 'string') return name;
    const { namespace, path } = Identifier.parse(name);
    const found = files[`${namespace}/${kind}/${path}`];
    return found && JSON.parse(found.at(-1).text, asItReads);
  };
  for (const key of Object.keys(files)) {
    const [, namespace, kind, path] = key.match(/^([^/]+)\/worldgen\/(noise|density_function)\/(.+)/) ?? [];
    if (!kind) continue;
    const [registry, type] = kind === 'noise' ? [WorldgenRegistries.NOISE, NoiseParameters] : [WorldgenRegistries.DENSITY_FUNCTION, DensityFunction];
    registry.register(new Identifier(namespace, path), () => type.fromJson(find(`worldgen/${kind}`, `${namespace}:${path}`)));
  }
  const { generator } = find('dimension', 'overworld') ?? find('worldgen/world_preset', 'normal').dimensions['minecraft:overworld'];
  const settings = NoiseGeneratorSettings.fromJson(find('worldgen/noise_settings', generator.settings));
  const report = generator.biome_source.preset && find('biome_parameters', 'overworld');
  const source = BiomeSource.fromJson(report ? { type: 'multi_noise', biomes: report.biomes ?? report } : generator.biome_source);
  return { settings, generator: new NoiseChunkGenerator(source, settings), random: new RandomState(settings, BigInt(seed)) };
}

/** A chunk after noise, and its biomes with y slowest. */
function generate({ settings, generator, random }, [x, z]) {
  const { minY, height } = settings.noise;
  const [chunk, biomes] = [new Chunk(minY, height, [x, z]), []];
  // By column, which is the order that its caches suit.
  for (let column = 0; column < 16; column++) {
    for (let y = 0; y < height / 4; y++) {
      biomes[16 * y + column] = generator.computeBiome(random, 4 * x + (column & 3), minY / 4 + y, 4 * z + (column >> 2)).toString();
    }
  }
  generator.fill(random, chunk);
  return { chunk, biomes };
}

function answer({ packs, seed, points, chunk: at }) {
  const world = load(packs, seed);
  const values = ROUTES.map((route) => points.map(([x, y, z]) => world.random.router[route].compute({ x, y, z })));
  if (!at) return { values };
  const { chunk, biomes } = generate(world, at);
  const names = (count, place) => Array.from({ length: count }, (_, nth) => chunk.getBlockState(place(nth)).getName().path);
  const noise = names(256 * chunk.height, (nth) => [nth & 15, chunk.minY + (nth >> 8), (nth >> 4) & 15]);
  // It dresses only the chunk's first row.
  world.generator.buildSurface(world.random, chunk);
  return { values, biomes, noise, surface: names(16 * chunk.height, (nth) => [nth & 15, chunk.minY + (nth >> 4), 0]) };
}

function time(packs) {
  const [world, chunks] = [load(packs, 42), 8];
  const { chunk } = generate(world, [-1, 0]);
  const [bottom, top] = [chunk.minY, chunk.maxY - 1].map((y) => chunk.getBlockState([0, y, 0]));
  assert.ok(!bottom.equals(top), 'it has made no terrain');
  const start = process.cpuUsage();
  for (let x = 0; x < chunks; x++) generate(world, [x, 0]);
  const { user, system } = process.cpuUsage(start);
  return { chunks, cpu_seconds: (user + system) / 1e6 };
}

const input = JSON.parse(readFileSync(process.argv[3], 'utf8'));
console.log(JSON.stringify(process.argv[2] === 'time' ? time(input) : input.map(answer)));
