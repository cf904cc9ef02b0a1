import { constants, createUnzip, type Unzip } from 'node:zlib';
import { ProtocolError } from './protocol-error.ts';

/** What Node's own `unzipSync` calls. Its public streams are asynchronous, which would add a wait to every age. */
interface Native {
  readonly _handle: {
    writeSync(flush: number, from: Buffer, at: number, bytes: number, to: Buffer, toAt: number, room: number): void;
  };
  /** The room that is left in the output, and the bytes that are left of the input. */
  readonly _writeState: Uint32Array;
}

const output = Buffer.allocUnsafeSlow(64 * 1024);

/** Undoes gzip or deflate on one connection, as the bytes arrive. */
export class GunzipStream {
  readonly #zlib = createUnzip({ chunkSize: constants.Z_MIN_CHUNK }).on('error', () => {}) as Unzip & Native;

  /** The bytes that `take` is given last only for the call, and it may close the stream. Throws `ProtocolError`. */
  read(bytes: Buffer, start: number, end: number, take: (bytes: Buffer, length: number) => void): void {
    const zlib = this.#zlib;
    let left = end - start;
    let room = 0;
    while (room === 0 && !zlib.destroyed) {
      zlib._handle.writeSync(constants.Z_SYNC_FLUSH, bytes, end - left, left, output, 0, output.length);
      if (zlib.destroyed) throw new ProtocolError('bad compressed data');
      room = zlib._writeState[0]!;
      left = zlib._writeState[1]!;
      if (room < output.length) take(output, output.length - room);
    }
  }

  close(): void {
    this.#zlib.destroy();
  }
}
