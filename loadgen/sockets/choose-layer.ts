import { once } from 'node:events';
import net from 'node:net';
import { messageOf } from '../../contract/errors.ts';
import type { TlsMaterial } from '../plan/plan.ts';
import { Tally } from '../tally/tally.ts';
import { WorkerClock } from '../worker/worker-clock.ts';
import type { EpollLayer } from './epoll-layer.ts';
import { PortableLayer } from './portable-layer.ts';
import type { SocketLayer } from './socket.ts';

/** The kernel starts to stamp packets a moment after it is first asked to. */
const STAMP_TRIES = 1000;
const TRY_EVERY_MS = 5;
const TLS_HANDSHAKE_RECORD = 22;

export interface ChosenLayer {
  readonly layer: SocketLayer;
  /** Why the `epoll` layer is not used on a machine that it was made for. */
  readonly note?: string;
}

/** The `epoll` layer where it passes its self-test, and otherwise the portable one. */
export async function chooseLayer(clock: WorkerClock, material: TlsMaterial = {}): Promise<ChosenLayer> {
  const isSupported = process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch);
  if (!isSupported || process.env.GRANDSTAND_SOCKETS === 'portable')
    return { layer: new PortableLayer(clock, material) };
  try {
    const { EpollLayer } = await import('./epoll-layer.ts');
    await selfTest(new EpollLayer(new WorkerClock(new Tally()), { ca: '' }));
    return { layer: new EpollLayer(clock, material) };
  } catch (error) {
    return { layer: new PortableLayer(clock, material), note: messageOf(error) };
  }
}

/** Connects to a server of its own on loopback, reads until the kernel gives an arrival time, and then begins TLS. */
async function selfTest(layer: EpollLayer): Promise<void> {
  const server = net.createServer().listen(0, '127.0.0.1');
  let finish: (error?: Error) => void;
  const outcome = new Promise<Error | undefined>((resolve) => {
    finish = resolve;
  });
  let isStamped = false;
  let peer: net.Socket | undefined;
  let tries = 0;
  const timer = setInterval(() => {
    if (++tries > STAMP_TRIES) finish(new Error('the kernel gave no arrival times'));
    else if (!isStamped) peer?.write('.');
  }, TRY_EVERY_MS);
  const socket = layer.socket(undefined, {
    connected: () => undefined,
    read: () => {
      isStamped = layer.clock.arrivedAtMs < layer.clock.atMs;
      if (isStamped) socket.secure({ name: 'localhost' });
    },
    ended: (_, cause) => finish(new Error(`a connection on loopback failed (${cause})`)),
  });
  server.on('connection', (accepted) => {
    peer = accepted.setNoDelay(true).on('error', () => undefined);
    peer.once('data', ([type]) => finish(type === TLS_HANDSHAKE_RECORD ? undefined : new Error('TLS did not begin')));
    peer.write('.');
  });
  try {
    await once(server, 'listening');
    layer.prepareTls();
    socket.connect(server.address() as net.AddressInfo);
    const error = await outcome;
    if (error !== undefined) throw error;
  } finally {
    clearInterval(timer);
    socket.destroy();
    peer?.destroy();
    server.close();
    layer.close();
  }
}
