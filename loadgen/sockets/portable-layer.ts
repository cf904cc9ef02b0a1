import net from 'node:net';
import tls from 'node:tls';
import type { TlsMaterial } from '../plan/plan.ts';
import type { WorkerClock } from '../worker/worker-clock.ts';
import { KEY_EXCHANGES } from './key-shares.ts';
import {
  causeOf,
  type Destination,
  ENDED,
  READ_BUFFER_BYTES,
  Socket,
  type SocketLayer,
  type SocketListener,
  type TlsPeer,
} from './socket.ts';

const NO_DETAILS = (): tls.DetailedPeerCertificate => ({}) as tls.DetailedPeerCertificate;

/** Sockets on Node's `net` and `tls`, for any system. Bytes count as having arrived when they are read. */
export class PortableLayer implements SocketLayer {
  readonly name = 'portable';
  readonly clock: WorkerClock;
  readonly buffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);
  readonly #material: TlsMaterial;
  #context: tls.SecureContext | undefined;

  constructor(clock: WorkerClock, material: TlsMaterial) {
    this.clock = clock;
    this.#material = material;
  }

  socket<Owner>(owner: Owner, listener: SocketListener<Owner>): Socket<Owner> {
    return new PortableSocket(owner, listener, this);
  }

  prepareTls(): void {
    this.#context ??= tls.createSecureContext({ ...this.#material, ecdhCurve: KEY_EXCHANGES });
  }

  /** Node would turn the whole chain into objects, only to read the names of one. OpenSSL is asked directly instead. */
  connectTls({ name, session }: TlsPeer, options: tls.ConnectionOptions): tls.TLSSocket {
    function checkServerIdentity(): Error | undefined {
      const certificate = stream.getPeerX509Certificate();
      if ((net.isIP(name) ? certificate?.checkIP(name) : certificate?.checkHost(name)) !== undefined) return undefined;
      return Object.assign(new Error("The server's certificate is for another name."), {
        code: 'ERR_TLS_CERT_ALTNAME_INVALID',
      });
    }
    this.prepareTls();
    const servername = net.isIP(name) ? '' : name;
    const stream = tls.connect({ ...options, secureContext: this.#context, servername, session, checkServerIdentity });
    stream.getPeerCertificate = NO_DETAILS;
    return stream;
  }
}

class PortableSocket<Owner> extends Socket<Owner> {
  readonly #layer: PortableLayer;
  #stream: net.Socket | undefined;
  /** Written before the connection or its TLS was up. It is undefined while writes go straight out. */
  #early: (Uint8Array | string)[] | undefined = [];
  #session: Buffer | undefined;
  #isPaused = false;

  constructor(owner: Owner, listener: SocketListener<Owner>, layer: PortableLayer) {
    super(owner, listener);
    this.#layer = layer;
  }

  write(data: Uint8Array | string): void {
    if (this.#early === undefined) this.#stream?.write(data);
    else this.#early.push(data);
  }

  secure(peer: TlsPeer): void {
    const stream = this.#connectTls(peer, { socket: this.#stream }, () => this.#writeEarly());
    this.#early = [];
    this.#adopt(stream.on('data', (bytes: Buffer) => this.#read(bytes, bytes.length)));
  }

  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    if (isPaused) this.#stream?.pause();
    else this.#stream?.resume();
  }

  session(): Buffer | undefined {
    return this.#session;
  }

  protected open({ address, port, from, tls: peer }: Destination): void {
    const { clock, buffer: whole } = this.#layer;
    const buffer = this.readBytes < whole.length ? whole.subarray(0, this.readBytes) : whole;
    const onread = { buffer, callback: (length: number): boolean => this.#read(buffer, length) };
    const options = { host: address, port, localAddress: from, onread };
    const announce = (): void => {
      this.#writeEarly();
      this.listener?.connected(this.owner);
    };
    const stream = peer === undefined ? net.connect(options) : this.#connectTls(peer, options, announce);
    stream.setNoDelay(true).once('connect', () => {
      this.destination = undefined;
      clock.read();
      if (peer === undefined) announce();
      else this.listener?.progressed?.(this.owner);
    });
    this.#adopt(stream);
  }

  protected close(): void {
    this.#stream?.destroy();
    this.#stream = undefined;
  }

  protected release(): void {
    this.#session = undefined;
  }

  #connectTls(peer: TlsPeer, options: tls.ConnectionOptions, onSecure: () => void): tls.TLSSocket {
    const { clock } = this.#layer;
    const stream = this.#layer.connectTls(peer, options);
    stream.on('session', (session) => {
      this.#session = session;
    });
    return stream.once('secureConnect', () => {
      clock.read();
      clock.countHandshake(stream.isSessionReused());
      onSecure();
    });
  }

  #adopt(stream: net.Socket): void {
    const end = (cause: string): void => {
      if (this.#stream !== stream) return;
      this.#layer.clock.read();
      this.fail(cause);
    };
    this.#stream = stream.on('error', (error) => end(causeOf(error))).on('close', () => end(ENDED));
    if (this.#isPaused) stream.pause();
  }

  #writeEarly(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const data of early) this.write(data);
  }

  #read(bytes: Buffer, length: number): boolean {
    this.#layer.clock.read();
    this.listener?.read(this.owner, bytes, length);
    return true;
  }
}
