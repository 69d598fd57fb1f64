import * as prismarine from '@jsprismarine/prismarine';
import { declareGenerator } from 'chunkboard/jsprismarine';
import MyGenerator from './my-generator.js';

export default (pipeline) => declareGenerator(pipeline, prismarine, MyGenerator);
