// Prints what Khronos's validator finds in a file. Usage: node validate-gltf.js FILE.glb
import { readFileSync } from 'node:fs';
import validator from 'gltf-validator';

const { issues, info } = await validator.validateBytes(new Uint8Array(readFileSync(process.argv[2])));
console.log(JSON.stringify({ ...issues, triangles: info?.totalTriangleCount }));
