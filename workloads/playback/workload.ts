import { share, timeMs } from '../../contract/quantity-schemas.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { audit } from './audit.ts';
import { design, type PlaybackDesign, type PlaybackOptions } from './design.ts';
import { driver } from './driver.ts';
import { engine } from './engine.ts';
import { lastWriteWins } from './flaws/last-write-wins.ts';
import { unseededShuffle } from './flaws/unseeded-shuffle.ts';
import type { ListenerHistory } from './history.ts';
import { orderOf } from './order.ts';
import { type Change, type Listener, rulesOf } from './rules.ts';
import { type Screen, viewerOf } from './screen.ts';

const clockSkew = timeMs.default(30_000).describe("The most that a device's clock is off, either way. Default 30s.");
const delayedHeartbeats = share
  .default(0.1)
  .describe("The share of heartbeats that arrive after another device's command. Default 10%.");

/** The server holds a `Listener` for each topic, and a device makes a `Screen` of it. */
export const playback: ServedWorkload<
  Listener | Screen,
  Change,
  PlaybackOptions,
  PlaybackDesign,
  Map<string, ListenerHistory>
> = {
  description: "Music playback, kept in step across each listener's devices",
  designViewers: 30_000,
  topicsFollowViewers: true,
  keys: { target: { clockSkew, delayedHeartbeats } },
  services: { engine },
  design,
  needsRedis: false,
  latestOnly: true,
  rules: rulesOf(design),
  viewer: viewerOf(orderOf),
  writes: ['command', 'heartbeat', 'offline'],
  driver,
  audit,
  checks: {
    resumesAskedFor: { kind: 'rule', description: 'Playback never resumes by itself' },
    oneOwner: { kind: 'rule', description: 'Only the device that last claimed playback has a heartbeat applied' },
    heartbeatsCurrent: { kind: 'rule', description: 'A heartbeat is refused if a command overtook it, and only then' },
    playsKept: { kind: 'rule', description: 'Each acknowledged play is counted once' },
    heartbeatsRefused: { kind: 'share', description: 'Heartbeats that a command had overtaken' },
    offlinePlays: { kind: 'amount', description: 'The plays that a device brings back from being offline' },
  },
  flaws: { 'last-write-wins': lastWriteWins, 'unseeded-shuffle': unseededShuffle },
};
