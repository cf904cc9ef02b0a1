import type { ProtocolName } from '../../loadgen/protocols/table.ts';

export type Suite = 'peers' | 'topics' | 'protocols' | 'envelopes' | 'churn' | 'gateway';
export type ClientName = 'grandstand' | 'portable' | 'ws' | 'artillery' | 'tsung' | 'k6' | 'floor';

export interface Cell {
  readonly name: string;
  readonly suite: Suite;
  readonly clients: readonly ClientName[];
  readonly server: 'uwebsockets' | 'socket.io' | 'envelopes' | 'nats' | 'gateway';
  readonly protocol: ProtocolName;
  readonly viewers: number;
  readonly joinsPerSecond: number;
  readonly eventBytes: number;
  readonly topics: number;
  /** Each viewer asks for this many topics by message. Without it, the URL names the viewer's one topic. */
  readonly topicsEach?: number;
  /** So many of the viewers write the events, each once in a broadcast, and the server passes them on to the room. */
  readonly talkers?: number;
  /** Not counting the warm-up. */
  readonly deliveries: number;
  readonly deliveriesPerSecond: number;
  /**
   * What differs for each viewer: its name in the event, the timestamp too, which makes Grandstand parse each message, or
   * only the protocol's envelope.
   */
  readonly perViewer?: 'name' | 'stamp' | 'envelope';
  readonly snapshots?: boolean;
  readonly storm?: boolean;
  /** The mean stay of viewers that are replaced when they leave. Such a cell measures joins, and has no events. */
  readonly churnMs?: number;
  readonly tls?: boolean;
  readonly deflate?: boolean;
  /** For NATS and MQTT. */
  readonly overWebSocket?: boolean;
}

type Variation = Partial<Cell> & Pick<Cell, 'name'>;

export const BASE: Cell = {
  name: 'base',
  suite: 'peers',
  clients: ['grandstand', 'ws', 'artillery', 'tsung', 'k6', 'floor'],
  server: 'uwebsockets',
  protocol: 'websocket',
  viewers: 10_000,
  joinsPerSecond: 5000,
  eventBytes: 200,
  topics: 1,
  deliveries: 300_000,
  deliveriesPerSecond: 70_000,
};

/** A handshake costs Node milliseconds. Any faster and a queue of them builds, until the server times some out. */
const TLS_JOINS_PER_SECOND = 300;
const TLS = { tls: true, joinsPerSecond: TLS_JOINS_PER_SECOND, deliveriesPerSecond: 50_000 } as const;
const WITH_PORTABLE: readonly ClientName[] = [...BASE.clients, 'portable'];

/** The cells of `--cells headline`, with the most that Grandstand aims to cost as a multiple of another client. */
export const HEADLINE_GOALS = [
  { cell: 'base', figure: 'deliveryUs', against: 'best peer', most: 1 / 3 },
  { cell: 'base', figure: 'deliveryUs', against: 'floor', most: 1.6 },
  { cell: 'base', figure: 'joinUs', against: 'best peer', most: 1 / 3 },
  { cell: 'tls', figure: 'deliveryUs', against: 'best peer', most: 1 / 2 },
  { cell: 'tls', figure: 'joinUs', against: 'best peer', most: 0.3 },
  { cell: 'tls', figure: 'joinUs', against: 'best peer that verifies', most: 0.3 },
  { cell: 'tls', figure: 'viewerBytes', against: 'best peer', most: 2 / 3 },
] as const;

const PEERS: Variation[] = [
  { name: 'base', clients: WITH_PORTABLE },
  { ...TLS, name: 'tls', clients: WITH_PORTABLE, viewers: 5000 },
  // Linux acknowledges a new connection's first messages on the sender's core, and later ones on the reader's.
  { name: 'long', deliveries: 1_000_000 },
  { name: '1k-viewers', viewers: 1000, deliveriesPerSecond: 25_000 },
  { name: '100k-viewers', viewers: 100_000 },
  { name: '100B', eventBytes: 100 },
  { name: '16KB', eventBytes: 16_000, deliveriesPerSecond: 35_000 },
  { name: '1k-topics', topics: 1000 },
  { name: 'per-viewer', perViewer: 'name' },
  { name: 'own-stamp', perViewer: 'stamp' },
  { name: 'snapshots', snapshots: true, joinsPerSecond: 3000 },
  { name: 'storm', storm: true },
];

const FOLLOWERS = { viewers: 5000, topics: 500, joinsPerSecond: 2000 } as const;
/** The first two have the same events, so that they differ by their subscriptions alone. */
const TOPICS: Variation[] = [
  { ...FOLLOWERS, name: '1-of-500', topicsEach: 1, deliveries: 30_000, deliveriesPerSecond: 10_000 },
  { ...FOLLOWERS, name: '20-of-500', topicsEach: 20, deliveries: 600_000 },
  { name: 'chat', topics: 100, talkers: 500, deliveries: 500_000, deliveriesPerSecond: 50_000 },
];

/** Once the crowd is in, 2,000 viewers a second come and go, or 200 over TLS. */
const CHURN: Variation[] = [
  { name: 'churn-plain', viewers: 4000, churnMs: 2000 },
  { ...TLS, name: 'churn-tls', viewers: 400, churnMs: 2000 },
];

const NATS = { server: 'nats', joinsPerSecond: 2500, deliveriesPerSecond: 40_000 } as const;
const PROTOCOLS: Variation[] = [
  { name: 'websocket', clients: ['grandstand', 'ws'] },
  { name: 'deflate', deflate: true, deliveriesPerSecond: 35_000 },
  { name: 'sse', protocol: 'sse' },
  { name: 'socket.io', protocol: 'socket.io', server: 'socket.io', joinsPerSecond: 1500, deliveriesPerSecond: 35_000 },
  { ...NATS, name: 'nats', protocol: 'nats' },
  { ...NATS, name: 'nats-ws', protocol: 'nats', overWebSocket: true },
  { ...NATS, name: 'mqtt', protocol: 'mqtt', joinsPerSecond: 1500 },
  { ...NATS, name: 'mqtt-ws', protocol: 'mqtt', joinsPerSecond: 1500, overWebSocket: true },
];

/** The most that a delivery aims to cost in an envelope, as a multiple of one on plain WebSocket. */
export const ENVELOPE_GOAL = 1.5;
const IN_ENVELOPES = ['graphql-ws', 'stomp', 'actioncable', 'phoenix', 'signalr', 'centrifugo', 'pusher'] as const;
/** One server sends all of these at the same pace, so that they differ by the protocol alone. */
const ENVELOPES: Variation[] = [
  { name: 'plain' },
  ...IN_ENVELOPES.map((protocol) => ({ name: protocol, protocol })),
  { name: 'actioncable-own-id', protocol: 'actioncable', perViewer: 'envelope' },
  { name: 'graphql-ws-per-viewer', protocol: 'graphql-ws', perViewer: 'name' },
  { name: 'nats-envelope', protocol: 'nats' },
  { name: 'mqtt-envelope', protocol: 'mqtt' },
  { name: 'long-poll', protocol: 'long-poll', deliveries: 45_000, deliveriesPerSecond: 15_000 },
];

/** The gateway pings each viewer every 3.5 s, so these last a whole number of such cycles. */
const GATEWAY_PACES = [
  { eventsPerSecond: 1, seconds: 14 },
  { eventsPerSecond: 4, seconds: 7 },
];

export const CELLS: readonly Cell[] = [
  ...PEERS.map((variation): Cell => ({ ...BASE, ...variation })),
  ...TOPICS.map((variation): Cell => ({ ...BASE, suite: 'topics', clients: ['grandstand', 'ws'], ...variation })),
  ...PROTOCOLS.flatMap((variation): Cell[] => {
    const plain: Cell = { ...BASE, suite: 'protocols', clients: ['grandstand'], viewers: 5000, ...variation };
    const deliveriesPerSecond = Math.min(plain.deliveriesPerSecond, 50_000);
    return [
      plain,
      { ...plain, name: `${plain.name}-tls`, tls: true, joinsPerSecond: TLS_JOINS_PER_SECOND, deliveriesPerSecond },
    ];
  }),
  ...ENVELOPES.map(
    (variation): Cell => ({
      ...BASE,
      suite: 'envelopes',
      clients: ['grandstand'],
      server: 'envelopes',
      viewers: 5000,
      deliveries: 150_000,
      deliveriesPerSecond: 50_000,
      ...variation,
    }),
  ),
  ...CHURN.map(
    (variation): Cell => ({
      ...BASE,
      suite: 'churn',
      clients: ['grandstand', 'portable', 'ws'],
      deliveries: 0,
      ...variation,
    }),
  ),
  ...GATEWAY_PACES.flatMap(({ eventsPerSecond, seconds }): Cell[] => {
    const deliveriesPerSecond = BASE.viewers * eventsPerSecond;
    const load = { deliveriesPerSecond, deliveries: deliveriesPerSecond * seconds };
    const bare: Cell = { ...BASE, ...load, name: `bare-${eventsPerSecond}`, suite: 'gateway', clients: ['grandstand'] };
    return [bare, { ...bare, name: `gateway-${eventsPerSecond}`, server: 'gateway' }];
  }),
];

/** The names that choose a cell on the command line. */
export function namesOf({ name, suite }: Cell): string[] {
  return [...(HEADLINE_GOALS.some(({ cell }) => cell === name) ? ['headline'] : []), suite, name];
}

export const WARM_UP_BROADCASTS = 2;

/** A broadcast is one event on each topic, or one from each talker. */
export function deliveriesPerBroadcast({ viewers, topics, topicsEach = 1, talkers }: Cell): number {
  return viewers * (talkers === undefined ? topicsEach : talkers / topics);
}

export function broadcastsOf(cell: Cell): number {
  return Math.ceil(cell.deliveries / deliveriesPerBroadcast(cell));
}

export function broadcastEveryMs(cell: Cell): number {
  return (1000 * deliveriesPerBroadcast(cell)) / cell.deliveriesPerSecond;
}

/** The same broadcasts at the same times to another crowd. Its figures are for checking the harness, not for quoting. */
export function resized(cell: Cell, wanted: number): Cell {
  // A chat keeps the size of its rooms, and has fewer of them.
  const roomSize = cell.talkers === undefined ? 1 : cell.viewers / cell.topics;
  const viewers = roomSize * Math.ceil(wanted / roomSize);
  const scaled = (value: number): number => (value * viewers) / cell.viewers;
  return {
    ...cell,
    ...(cell.talkers !== undefined && { topics: scaled(cell.topics), talkers: scaled(cell.talkers) }),
    name: `${cell.name}@${viewers}`,
    viewers,
    deliveries: scaled(broadcastsOf(cell) * deliveriesPerBroadcast(cell)),
    deliveriesPerSecond: scaled(cell.deliveriesPerSecond),
  };
}
