// A real generator from npm: deepslate, filling chunks by a data pack's noise settings. Both subjects run this.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const SEED = 42n;

/** deepslate drops an interval_select's last function unless that has a threshold. */
const asItReads = (key, value) => (key === 'thresholds' ? [...value, Infinity] : value);

/** @param {{ pack: string, noiseSettings: string }} settings @returns {Promise<(x: number, z: number) => Uint16Array>} */
async function setUp({ pack, noiseSettings }) {
  const { Chunk, DensityFunction, FixedBiomeSource, Identifier, NoiseChunkGenerator, NoiseGeneratorSettings, NoiseParameters, RandomState, WorldgenRegistries } =
    await import('deepslate');
  const read = (kind, { namespace, path }) => JSON.parse(readFileSync(join(pack, 'data', namespace, 'worldgen', kind, `${path}.json`), 'utf8'), asItReads);
  for (const file of readdirSync(join(pack, 'data'), { recursive: true })) {
    const [, namespace, kind, path] = /^([^/]+)\/worldgen\/(noise|density_function)\/(.+)\.json$/.exec(file) ?? [];
    const [registry, type] = kind === 'noise' ? [WorldgenRegistries.NOISE, NoiseParameters] : [WorldgenRegistries.DENSITY_FUNCTION, DensityFunction];
    if (kind) registry.register(new Identifier(namespace, path), () => type.fromJson(read(kind, { namespace, path })));
  }
  // Its own calls the visitor without its `this`.
  const { mapChildren } = DensityFunction.IntervalSelect.prototype;
  DensityFunction.IntervalSelect.prototype.mapChildren = function (visitor) {
    return mapChildren.call(this, { apply: (child) => visitor.apply(child) });
  };
  const settings = NoiseGeneratorSettings.fromJson(read('noise_settings', Identifier.parse(noiseSettings)));
  const random = new RandomState(settings, SEED);
  const { minY, height } = settings.noise;
  return (x, z) => {
    const chunk = new Chunk(minY, height, [x, z]);
    // A generator keeps the noise of every chunk that it has made.
    new NoiseChunkGenerator(new FixedBiomeSource(Identifier.create('plains')), settings).fill(random, chunk);
    // The few blocks of this stage differ in the lengths of their names, or in their first letters.
    const idOf = ({ path }) => 256 * path.length + path.charCodeAt(0);
    return new Uint16Array(256 * height).map((_, at) => idOf(chunk.getBlockState([at & 15, minY + (at >> 8), (at >> 4) & 15]).getName()));
  };
}

let generator;

/** For piscina. */
export const run = async ({ settings, x, z }) => (await (generator ??= setUp(settings)))(x, z);

export default function (pipeline, settings) {
  const generate = pipeline.perWorld(() => setUp(settings));
  pipeline.stage('blocks', { type: Uint16Array, length: 256 * 384 }, (task) => generate.value(task.x, task.z));
}
