import { writeSync } from 'node:fs';
import net from 'node:net';
import { getSystemErrorName } from 'node:util';

interface Request {
  oncomplete?: (status: number, handle: TcpHandle) => void;
  /** Keeps the bytes of a write alive until it is done. */
  bytes?: Uint8Array;
}

/** What `net.Socket` wraps. Each method gives 0 or a negative error number. */
interface TcpHandle {
  readonly fd: number;
  owner: BareSocket;
  onread: (this: TcpHandle) => void;
  bind(address: string, port: number): number;
  bind6(address: string, port: number, flags: number): number;
  connect(request: Request, address: string, port: number): number;
  connect6(request: Request, address: string, port: number): number;
  setNoDelay(isOn: boolean): number;
  useUserBuffer(buffer: Buffer): number;
  readStart(): number;
  readStop(): number;
  writeBuffer(request: Request, bytes: Uint8Array): number;
  close(): void;
}

interface Bindings {
  binding(name: 'tcp_wrap'): {
    TCP: new (type: number) => TcpHandle;
    TCPConnectWrap: new () => Request;
    constants: { SOCKET: number };
  };
  binding(name: 'stream_wrap'): {
    WriteWrap: new () => Request;
    streamBaseState: Int32Array;
    kReadBytesOrError: number;
  };
}

const { TCP, TCPConnectWrap, constants } = (process as unknown as Bindings).binding('tcp_wrap');
const { WriteWrap, streamBaseState, kReadBytesOrError } = (process as unknown as Bindings).binding('stream_wrap');

/** Shared by all of a worker's sockets. Nothing is called after `destroy`. */
export interface BareSocketListener {
  readonly buffer: Buffer;
  connected(socket: BareSocket): void;
  /** `length` bytes are at the start of `buffer`. */
  read(socket: BareSocket, length: number): void;
  /** The cause is `EOF`, or the name of an error. */
  ended(socket: BareSocket, cause: string): void;
}

/**
 * A plain TCP connection on Node's own handle, with no stream around it. That halves the CPU of a join and the memory
 * of a viewer. The handle is not a documented interface, so CI runs on the oldest and the newest Node that we support.
 */
export class BareSocket {
  readonly viewer: number;
  /** -1 unless it is connected. Only `destroy` frees it, so it never comes to mean another socket. */
  descriptor = -1;
  readonly #listener: BareSocketListener;
  #handle: TcpHandle | undefined;
  #isQueueing = false;

  constructor(
    viewer: number,
    to: { address: string; port: number },
    from: string | undefined,
    listener: BareSocketListener,
  ) {
    const handle = new TCP(constants.SOCKET);
    const request = new TCPConnectWrap();
    const isV6 = to.address.includes(':');
    this.viewer = viewer;
    this.#listener = listener;
    this.#handle = handle;
    handle.owner = this;
    handle.setNoDelay(true);
    request.oncomplete = BareSocket.#onConnect;
    const status =
      (from === undefined ? 0 : isV6 ? handle.bind6(from, 0, 0) : handle.bind(from, 0)) ||
      (isV6 ? handle.connect6(request, to.address, to.port) : handle.connect(request, to.address, to.port));
    if (status !== 0) this.#failSoon(status);
  }

  /** What a viewer sends is small, and nearly always fits the kernel's buffer at once. */
  write(data: Uint8Array | string): void {
    if (this.#handle === undefined) return;
    let bytes = typeof data === 'string' ? Buffer.from(data) : data;
    if (!this.#isQueueing) {
      const written = writeNow(this.descriptor, bytes);
      if (written === bytes.length) return;
      bytes = bytes.subarray(written);
      // Once one write has been queued on the handle, all later ones must be too, or they could overtake it.
      this.#isQueueing = true;
    }
    const request = new WriteWrap();
    request.bytes = bytes;
    request.oncomplete = (status) => status < 0 && this.#fail(status);
    const status = this.#handle.writeBuffer(request, bytes);
    if (status !== 0) this.#failSoon(status);
  }

  /** Hands the connection over to a stream, which TLS needs beneath it. Nothing more is called for this socket. */
  intoStream(): net.Socket {
    const handle = this.#handle;
    handle?.readStop();
    this.#handle = undefined;
    this.descriptor = -1;
    return new net.Socket({ handle, manualStart: true } as net.SocketConstructorOpts);
  }

  destroy(): void {
    this.#handle?.close();
    this.#handle = undefined;
    this.descriptor = -1;
  }

  static #onConnect(status: number, handle: TcpHandle): void {
    const socket = handle.owner;
    if (status < 0 || socket.#handle === undefined) {
      socket.#fail(status);
      return;
    }
    socket.descriptor = handle.fd;
    handle.onread = BareSocket.#onRead;
    handle.useUserBuffer(socket.#listener.buffer);
    handle.readStart();
    socket.#listener.connected(socket);
  }

  static #onRead(this: TcpHandle): void {
    // biome-ignore lint/complexity/noThisInStatic: Node calls it on the handle.
    const socket = this.owner;
    const length = streamBaseState[kReadBytesOrError]!;
    if (length > 0) socket.#listener.read(socket, length);
    else if (length < 0) socket.#fail(length);
  }

  /** This is deferred, because the caller may be in the middle of setting this socket up, or of reading from it. */
  #failSoon(status: number): void {
    process.nextTick(() => this.#fail(status));
  }

  #fail(status: number): void {
    if (this.#handle !== undefined) this.#listener.ended(this, getSystemErrorName(status));
  }
}

/** How many bytes the kernel took. After an error it is none, and the handle then meets and reports that error. */
function writeNow(descriptor: number, bytes: Uint8Array): number {
  try {
    return writeSync(descriptor, bytes);
  } catch {
    return 0;
  }
}
