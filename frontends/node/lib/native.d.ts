// What the addon, built from ../src, offers.

export interface Answer {
  x: number;
  z: number;
  data: Buffer;
}

export interface Delivery extends Answer {
  kind: 'chunk' | 'left' | 'entered' | 'exited' | 'error' | 'overdue' | 'warning' | 'broken';
  viewer: number;
  world: number;
  payload: string;
  /** As JSON. */
  error: string;
}

export interface NativeRequest {
  poll(): Answer | null;
  setBand(band: string): void;
  close(): void;
}

export interface NativeViewer {
  reportChunks(): number;
  moveTo(x: number, z: number): void;
  setDistance(distance: number): void;
  setVelocity(x: number, z: number): void;
  close(): void;
}

export interface NativeWorld {
  facts(): { id: number; seed: string; minY: number; maxY: number };
  request(number: number, payload: string, corners: number[], band: string): NativeRequest;
  viewer(payload: string, x: number, z: number, distance: number): NativeViewer;
  setBlock(x: number, y: number, z: number, id: number): void;
  replace(payload: string, x: number, z: number, data: Uint8Array): boolean;
  rewrite(payload: string, x: number, z: number, target: number): boolean;
  catchUp(): Promise<void>;
  forget(corners: number[]): void;
  spawnPoint(): Promise<number[]>;
  save(): Promise<void>;
  close(): void;
}

export interface Errand {
  id: number;
  kind: 'load' | 'save' | 'edit' | 'release';
  target: number;
  chunks: Answer[];
}

export interface StoreOptions {
  payload: string;
  target: number;
  saves: boolean;
  positions?: number[];
}

export interface NativePool {
  readonly number: number;
  openWorld(opening: { seed?: string; folder?: string; context?: string; store?: StoreOptions }): Promise<NativeWorld>;
  cover(isNeeded: boolean): void;
  takeErrands(): Errand[];
  answer(id: number, data?: Uint8Array, error?: string): void;
  take(): Delivery | null;
  arm(): void;
  isStartingUp(): boolean;
  setPaused(paused: boolean): void;
  reportTick(millis: number): void;
  stats(): string;
  close(): Promise<void>;
  closeNow(): void;
}

export interface Options {
  config?: string;
  packs?: string[];
  preset?: string;
  features?: boolean;
  structures?: boolean;
  dimension?: string;
  biomeParameters?: string;
  gameVersion?: string;
  folder?: string;
  clients?: string[];
  workers?: number;
  memory?: number;
  grouping?: string;
  priority?: string;
  deadlineMs?: number;
  command?: string[];
  declared?: string;
  settings?: string;
}

/** A task's parcel; what a module is to be loaded by; or 0 for the end, 1 for a turn of the event loop and 2 for a rest. */
export type Next = ArrayBuffer | string | number;

/** Each call runs a worker's loop until that needs JavaScript. */
export interface NativeWorker {
  resume(): Next;
  declare(text: string, isDeclared: boolean): Next;
  finish(parcel: ArrayBuffer, length: number): Next;
  fail(parcel: ArrayBuffer, why: string): Next;
}

export interface Addon {
  startPool(options: Options, callback: (number: number) => void): Promise<NativePool>;
  joinAsProcess(wake: () => void): NativeWorker;
  joinAsThread(pool: number, number: number, wake: () => void): NativeWorker;
  checkPurity(options: Options, seed: string, context: string, radius: number): NativeWorker;
  hashFile(path: string): string | null;
  taskInput(number: number): ArrayBuffer;
  taskOutput(bytes: number): ArrayBuffer;
  taskChunk(x: number, z: number): ArrayBuffer;
  taskContext(): string;
  taskCheckpoint(): void;
  taskWrite(x: number, y: number, z: number, value: number, condition: number): void;
  taskWrites(lists?: string): Buffer;
  taskTerrain(x: number, y: number, z: number, which: number): number;
  taskPlace(x: number, y: number, z: number, block: number, when: number, other: number): void;
  taskRng(kind: number, index?: number, seed?: bigint): number;
  taskDraw(number: number, what: number): number;
  biomeName(id: number): string;
  blockId(name: string): number;
  blockIdIn(id: number, release: string): number;
  blockName(id: number): string;
  sumDigests(bytes: Buffer): string;
}
