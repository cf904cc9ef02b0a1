// The calls into the C library, for Linux on x86-64 and Arm 64. Each structure is laid out once in a typed array and
// passed by its address, so a read allocates nothing. A call that fails gives the negative of its error number.
import koffi from 'koffi';
import { type Address, READ_BUFFER_BYTES } from './socket.ts';

const libc = koffi.load(null);
const c = {
  socket: libc.func('int socket(int, int, int)'),
  setsockopt: libc.func('int setsockopt(int, int, int, uintptr_t, int)'),
  getsockopt: libc.func('int getsockopt(int, int, int, uintptr_t, uintptr_t)'),
  inetPton: libc.func('int inet_pton(int, str, uintptr_t)'),
  bind: libc.func('int bind(int, uintptr_t, int)'),
  connect: libc.func('int connect(int, uintptr_t, int)'),
  recvmsg: libc.func('intptr_t recvmsg(int, uintptr_t, int)'),
  send: libc.func('intptr_t send(int, const void *, size_t, int)'),
  close: libc.func('int close(int)'),
  epollCreate: libc.func('int epoll_create1(int)'),
  epollCtl: libc.func('int epoll_ctl(int, int, int, uintptr_t)'),
  epollWait: libc.func('int epoll_wait(int, uintptr_t, int, int)'),
  clockGettime: libc.func('int clock_gettime(int, uintptr_t)'),
};

const [AF_INET, AF_INET6, SOCK_STREAM, SOCK_NONBLOCK, CLOEXEC] = [2, 10, 1, 0x800, 0x80000];
const [SOL_SOCKET, SO_ERROR, SO_TIMESTAMPNS, IPPROTO_TCP, TCP_NODELAY] = [1, 4, 35, 6, 1];
const [MSG_NOSIGNAL, EPOLL_CTL_ADD, EPOLLET, CLOCK_REALTIME] = [0x4000, 1, 1 << 31, 0];
const [EINVAL, EINPROGRESS] = [22, 115];
export const WOULD_BLOCK = -11;

/** The bits of a readiness event. */
export const READY = { read: 0x1, write: 0x4, error: 0x8, hangUp: 0x10, peerClosed: 0x2000 } as const;

/** The memory must stay referenced for as long as its address is used. An `ArrayBuffer`'s bytes never move. */
export function addressOf(memory: ArrayBufferView): number {
  return Number(koffi.address(memory.buffer)) + memory.byteOffset;
}

const checked = (result: number): number => (result < 0 ? -koffi.errno() : result);

/** Room for all the small structures. */
const memory = new ArrayBuffer(256);
const words = new Int32Array(memory);
const view = new DataView(memory);
const base = addressOf(view);
const AT = { message: 0, vector: 56, control: 72, time: 104, one: 120, option: 124, event: 136, address: 152 } as const;
const CONTROL_BYTES = 32;
const WORD = {
  controlLength: (AT.message + 40) / 4,
  vectorLength: (AT.vector + 8) / 4,
  stamp: (AT.control + 16) / 4,
  time: AT.time / 4,
  option: AT.option / 4,
  event: AT.event / 4,
} as const;

/** `receive` reads into this. */
export const received = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);

for (const [at, value] of [
  [AT.message + 16, base + AT.vector],
  [AT.message + 24, 1],
  [AT.message + 32, base + AT.control],
  [AT.vector, addressOf(received)],
] as const)
  view.setBigUint64(at, BigInt(value), true);
view.setInt32(AT.one, 1, true);

/** Wall-clock times are counted from this second, so that a double holds them to the nanosecond. */
const FIRST_SECOND = Math.floor(Date.now() / 1000) | 0;
const msAt = (word: number): number => ((words[word]! - FIRST_SECOND) | 0) * 1000 + words[word + 2]! / 1e6;

/** The time on the clock that stamps arrivals. */
export function wallClockMs(): number {
  c.clockGettime(CLOCK_REALTIME, base + AT.time);
  return msAt(WORD.time);
}

/** Gives the number of bytes, which is 0 at the end of the stream. */
export function receive(descriptor: number, mostBytes: number): number {
  words[WORD.vectorLength] = mostBytes;
  words[WORD.controlLength] = CONTROL_BYTES;
  return checked(c.recvmsg(descriptor, base + AT.message, 0));
}

/** When the last packet that `receive` took reached this machine, as by `wallClockMs`. It is NaN if none was stamped. */
export function arrivalMs(): number {
  return words[WORD.controlLength] === 0 ? NaN : msAt(WORD.stamp);
}

/** Gives the number of bytes that the kernel took. */
export function send(descriptor: number, bytes: Uint8Array): number {
  return checked(c.send(descriptor, bytes, bytes.length, MSG_NOSIGNAL));
}

function callWithAddress(call: typeof c.bind, descriptor: number, address: string, port: number): number {
  const isV6 = address.includes(':');
  words.fill(0, AT.address / 4, AT.address / 4 + 7);
  view.setUint16(AT.address, isV6 ? AF_INET6 : AF_INET, true);
  view.setUint16(AT.address + 2, port);
  if (c.inetPton(isV6 ? AF_INET6 : AF_INET, address, base + AT.address + (isV6 ? 8 : 4)) !== 1) return -EINVAL;
  return checked(call(descriptor, base + AT.address, isV6 ? 28 : 16));
}

/** Begins a connection that never blocks, and gives its descriptor. */
export function connect({ address, port }: Address, from: string | undefined): number {
  const family = address.includes(':') ? AF_INET6 : AF_INET;
  const descriptor = checked(c.socket(family, SOCK_STREAM | SOCK_NONBLOCK | CLOEXEC, 0));
  if (descriptor < 0) return descriptor;
  c.setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, base + AT.one, 4);
  c.setsockopt(descriptor, SOL_SOCKET, SO_TIMESTAMPNS, base + AT.one, 4);
  const status =
    (from === undefined ? 0 : callWithAddress(c.bind, descriptor, from, 0)) ||
    callWithAddress(c.connect, descriptor, address, port);
  if (status === 0 || status === -EINPROGRESS) return descriptor;
  close(descriptor);
  return status;
}

/** Why a connection could not be made, or 0. */
export function connectError(descriptor: number): number {
  words[WORD.option + 1] = 4;
  return (
    checked(c.getsockopt(descriptor, SOL_SOCKET, SO_ERROR, base + AT.option, base + AT.option + 4)) ||
    -words[WORD.option]!
  );
}

export function close(descriptor: number): void {
  c.close(descriptor);
}

/** An event is its bits and then our two words of data. The structure is packed on x86-64, and padded on Arm. */
const EVENT_WORDS = process.arch === 'x64' ? 3 : 4;
const DATA_WORD = EVENT_WORDS - 2;

/** A set of sockets, each of which is reported once for each change in its readiness. Closing a socket removes it. */
export class EpollSet {
  readonly #descriptor = checked(c.epollCreate(CLOEXEC));
  readonly #watcher: ReturnType<typeof koffi.node.poll>;
  #events = new Int32Array(0);

  /** Node's event loop calls `onReady` while there is something to `poll`. */
  constructor(onReady: () => void) {
    this.#watcher = koffi.node.poll(this.#descriptor, onReady);
    this.#watcher.unref();
  }

  /** Whether the set keeps the process running, as an open socket of Node's does. */
  keepAlive(isKept: boolean): void {
    if (isKept) this.#watcher.ref();
    else this.#watcher.unref();
  }

  /** `serial` comes back with each event, to tell this socket from a later one with its descriptor. */
  add(descriptor: number, serial: number): number {
    words[WORD.event] = READY.read | READY.write | READY.peerClosed | EPOLLET;
    words[WORD.event + DATA_WORD] = descriptor;
    words[WORD.event + DATA_WORD + 1] = serial;
    return checked(c.epollCtl(this.#descriptor, EPOLL_CTL_ADD, descriptor, base + AT.event));
  }

  /** Reports every socket that is ready. `sockets` is how many the set holds. */
  poll(sockets: number, report: (descriptor: number, serial: number, bits: number) => void): void {
    if (this.#events.length <= sockets * EVENT_WORDS) this.#events = new Int32Array((2 * sockets + 64) * EVENT_WORDS);
    const events = this.#events;
    const count: number = c.epollWait(this.#descriptor, addressOf(events), events.length / EVENT_WORDS, 0);
    for (let at = 0; at < count * EVENT_WORDS; at += EVENT_WORDS)
      report(events[at + DATA_WORD]!, events[at + DATA_WORD + 1]!, events[at]!);
  }

  close(): void {
    this.#watcher.close();
    close(this.#descriptor);
  }
}
