// One ordered path to a client, for packets that we encode and for those that workers have framed.
import { deflateSync } from 'node:zlib';
import protocol from 'minecraft-protocol';

export const VERSION = '1.21.4';
/** The one that minecraft-protocol announces. */
const COMPRESSION_THRESHOLD = 256;
/** A client that is this far behind is dropped. */
const MAX_UNSENT_BYTES = 64 << 20;

const serializer = protocol.createSerializer({
  state: protocol.states.PLAY,
  isServer: true,
  version: VERSION,
  customPackets: undefined,
});

/** @param {number} value @returns {number[]} */
const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

/** A packet as it goes on the wire. @param {string} name @param {object} params @returns {Buffer} */
export function frame(name, params) {
  const packet = serializer.createPacketBuffer({ name, params });
  const large = packet.length >= COMPRESSION_THRESHOLD;
  const [size, body] = large ? [varint(packet.length), deflateSync(packet)] : [[0], packet];
  return Buffer.concat([Buffer.from([...varint(size.length + body.length), ...size]), body]);
}

/**
 * The library's own `write` compresses on another thread, so a chunk written past it could overtake
 * an earlier unload. Only its keep-alives still go that way.
 */
export class Connection {
  #socket;

  /** @param {import('node:net').Socket} socket of a client that is in play and not encrypted */
  constructor(socket) {
    this.#socket = socket;
  }

  /** @param {string} name @param {object} params */
  send(name, params) {
    this.sendFrame(frame(name, params));
  }

  /** @param {Buffer} bytes */
  sendFrame(bytes) {
    const socket = this.#socket;
    if (socket.writableLength > MAX_UNSENT_BYTES) socket.destroy();
    if (!socket.writable) return;
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(bytes);
  }
}
