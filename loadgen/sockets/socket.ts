export interface Address {
  readonly address: string;
  readonly port: number;
}

/** The server that a TLS connection expects. */
export interface TlsPeer {
  /** What the certificate must be for. It is sent by SNI unless it is an IP address. */
  readonly name: string;
  /** From `Socket.session`, to resume with. */
  readonly session?: Buffer | undefined;
}

export interface Destination extends Address {
  /** The local address to connect from. */
  readonly from?: string | undefined;
  /** Set if TLS begins at once. */
  readonly tls?: TlsPeer | undefined;
  /** An address of the other IP version, to try if this one cannot be reached. */
  readonly fallback?: string | undefined;
}

/** Shared by many sockets. `WorkerClock` holds the times of whatever is being told. Nothing is told after `destroy`. */
export interface SocketListener<Owner> {
  /** The connection is up, and so is TLS if it began at once. */
  connected(owner: Owner): void;
  /** A step of a TLS handshake, which may have waited for this process. */
  progressed?(owner: Owner): void;
  /** The first `length` bytes are new. The next read overwrites them. */
  read(owner: Owner, bytes: Buffer, length: number): void;
  /** The socket is already destroyed. The cause is `ENDED`, or the code that Node gives the error. */
  ended(owner: Owner, cause: string): void;
}

export const ENDED = 'connection ended';
export const READ_BUFFER_BYTES = 65_536;

/** One TCP connection, with or without TLS. No method calls the listener before it returns. */
export abstract class Socket<Owner = unknown> {
  /** The most that one read takes. */
  readBytes = READ_BUFFER_BYTES;
  protected readonly owner: Owner;
  /** Undefined once the socket is destroyed. */
  protected listener: SocketListener<Owner> | undefined;
  /** Kept until TCP has connected. */
  protected destination: Destination | undefined;
  #firstCause: string | undefined;

  constructor(owner: Owner, listener: SocketListener<Owner>) {
    this.owner = owner;
    this.listener = listener;
  }

  connect(destination: Destination): void {
    if (this.listener === undefined) return;
    this.destination = destination;
    this.open(destination);
  }

  /** Bytes written before the connection is up are sent when it is. They must not change afterwards. */
  abstract write(data: Uint8Array | string): void;
  /** Begins TLS on a plain connection. Later writes are encrypted, and `connected` is not told again. */
  abstract secure(peer: TlsPeer): void;
  /** While it is paused, what arrives stays with the kernel, as back-pressure. */
  abstract setPaused(isPaused: boolean): void;
  /** What another connection needs to resume this one's TLS session. It can still be asked for in `ended`. */
  abstract session(): Buffer | undefined;
  protected abstract open(destination: Destination): void;
  /** Closes the kernel's socket, after which `open` may be called again. */
  protected abstract close(): void;
  protected abstract release(): void;

  destroy(): void {
    this.listener = undefined;
    this.close();
    this.release();
  }

  /** Leaves the connection open and unread until `destroy`, and tells the listener nothing more. */
  abandon(): void {
    if (this.listener === undefined) return;
    this.listener = { connected() {}, read() {}, ended() {} };
    this.setPaused(true);
  }

  /** Ends the connection and tells the listener, unless there is another address to try. */
  fail(cause: string): void {
    const { listener, destination } = this;
    if (listener === undefined) return;
    this.close();
    if (destination?.fallback !== undefined) {
      this.#firstCause = cause;
      this.connect({ ...destination, address: destination.fallback, from: undefined, fallback: undefined });
      return;
    }
    this.listener = undefined;
    // The first address is the one that the user expects to work.
    listener.ended(this.owner, destination === undefined ? cause : (this.#firstCause ?? cause));
    this.release();
  }
}

/** Makes the sockets of one worker. */
export interface SocketLayer {
  readonly name: 'epoll' | 'portable';
  socket<Owner>(owner: Owner, listener: SocketListener<Owner>): Socket<Owner>;
  /** Does now what the first TLS connection would otherwise wait for, such as reading the trusted certificates. */
  prepareTls(): void;
}

export function causeOf(error: Error): string {
  return (error as NodeJS.ErrnoException).code ?? 'socket error';
}
