// Rewrites the tables in voxel/data and formats/data. Run `npm ci`, then
//   node scripts/derive-tables.js MAPPINGS BLOCKS_26.2.json[.gz] SHULKR_ASSETS
// MAPPINGS is a checkout of ViaVersion/Mappings (ad27d5a), which lists each release's states. The blocks of 26.2 are
// minecraft-data's (e385f58), since its npm package ends at 26.1. SHULKR_ASSETS is the folder `assets` of the crate
// shulkr-data 0.1.3, which has the defaults of 26.3. A new release is a row in tables/sources.js.
import { writeBedrock } from './tables/bedrock.js';
import { writeJava } from './tables/java.js';
import { writeRenames } from './tables/renames.js';

writeRenames();
writeJava();
writeBedrock();
