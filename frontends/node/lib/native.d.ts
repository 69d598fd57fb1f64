// What the addon, built from ../src, offers.

export interface Answer {
  x: number;
  z: number;
  data: Buffer;
}

export interface Delivery extends Answer {
  kind: 'chunk' | 'left' | 'Failed' | 'Unsaved' | 'warning' | 'broken';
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
  moveTo(x: number, z: number): void;
  setVelocity(x: number, z: number): void;
  close(): void;
}

export interface NativeWorld {
  facts(): { id: number; seed: string; minY: number; maxY: number };
  request(number: number, payload: string, corners: number[], band: string): NativeRequest;
  viewer(payload: string, x: number, z: number, distance: number): NativeViewer;
  setBlock(x: number, y: number, z: number, id: number): void;
  spawnPoint(): Promise<number[]>;
  save(): Promise<void>;
  close(): void;
}

export interface NativePool {
  openWorld(seed?: string, folder?: string): Promise<NativeWorld>;
  take(): Delivery | null;
  arm(): void;
  isStartingUp(): boolean;
  setPaused(paused: boolean): void;
  reportTick(millis: number): void;
  stats(): string;
  close(): Promise<void>;
  closeNow(): void;
}

export interface Addon {
  startPool(
    options: { config?: string; gameVersion?: string; workers?: number; memory?: number; program?: string },
    callback: (number: number) => void,
  ): Promise<NativePool>;
  blockId(name: string): number;
  blockName(id: number): string;
  sumDigests(bytes: Buffer): string;
}
