// What the addon, built from ../src, offers.

export interface Answer {
  x: number;
  z: number;
  data: Buffer;
}

export interface Delivery extends Answer {
  kind: 'chunk' | 'left' | 'entered' | 'exited' | 'Failed' | 'Unsaved' | 'overdue' | 'warning' | 'broken';
  viewer: number;
  world: number;
  payload: string;
  message: string;
}

export interface NativeRequest {
  poll(): Answer | null;
  setBand(band: string): void;
  close(): void;
}

export interface NativeViewer {
  reportChunks(): number;
  moveTo(x: number, z: number): void;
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

export interface NativePool {
  readonly number: number;
  openWorld(opening: { seed?: string; folder?: string; context?: string; store?: [string, number, boolean] }): Promise<NativeWorld>;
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
  dimension?: string;
  biomeParameters?: string;
  gameVersion?: string;
  folder?: string;
  clients?: string[];
  workers?: number;
  memory?: number;
  grouping?: string;
  deadlineMs?: number;
  command?: string[];
  declared?: string;
  settings?: string;
}

/** Runs the code with a number on a parcel. It returns the length of a small output, or why it failed. */
export type Run = (number: number, parcel: ArrayBuffer) => number | string;

export interface NativeWorker {
  work(run: Run): boolean;
}

export interface Addon {
  startPool(options: Options, callback: (number: number) => void): Promise<NativePool>;
  joinAsProcess(declare: (settings: string) => string): NativeWorker;
  joinAsThread(pool: number, worker: number): NativeWorker;
  checkPurity(options: Options, seed: string, context: string, radius: number, run: Run): void;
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
