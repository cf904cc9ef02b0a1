import { setTimeout as sleep } from 'node:timers/promises';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { broadcastEveryMs, broadcastsOf, type Cell, deliveriesPerBroadcast, WARM_UP_BROADCASTS } from './cells.ts';
import { makeCertificates } from './certificates.ts';
import type { Client, Setting } from './clients/client.ts';
import { launchClient, type RunningClient } from './clients/launch.ts';
import {
  anonymousBytesByPid,
  grownBytes,
  proportionalBytes,
  type TreeUsage,
  untilQuiet,
  usageOf,
} from './process-tree.ts';
import type { Server } from './servers/server.ts';
import { SERVERS } from './servers/table.ts';
import { tcpQueuesOf } from './tcp-queues.ts';

const POLL_MS = 25;
/** Grandstand takes an unconfirmed subscription as made after half a second, and that work is part of its join. */
const JOIN_TAIL_MS = 500;
const QUIET_AFTER_PHASE_MS = 150;
const QUIET_BETWEEN_BROADCASTS_MS = 10;
const STALL_MS = 60_000;
const QUEUE_CHECKS = 10;

/** Churn is measured while the crowd is replaced this many times. */
const TURNOVERS = 4;

/** A cell with churn has no figures of deliveries. */
export interface Figures {
  readonly deliveryUs?: number;
  readonly joinUs: number;
  readonly rejoinUs?: number | undefined;
  readonly viewerBytes: number;
  readonly totalBytes: number;
  readonly serverDeliveryUs?: number;
  readonly serverCores?: number;
  /** The share of the cell's delivery rate that was reached. */
  readonly pace?: number;
  /** All the client's CPU before its first connection, which no other figure counts. */
  readonly startUpUs: number;
}

interface Baseline {
  readonly cpuUs: number;
  readonly bytesByPid: ReadonlyMap<number, number>;
}

interface Rig {
  readonly cell: Cell;
  readonly server: Server;
  readonly client: RunningClient;
}

/** One client on one cell, with a fresh server. Throws unless every viewer got every event. */
export function measure(cell: Cell, client: Client, nodePath: string, clientCore: number): Promise<Figures> {
  return withServer(cell, nodePath, (setting, supervisor) => {
    const rig = { ...setting, client: launchClient(client, setting, supervisor, clientCore) };
    return cell.churnMs ? runChurn(rig) : runPhases(rig);
  });
}

/** Starts the cell's server, and afterwards ends it and all else that the supervisor was given. */
export async function withServer<Value>(
  cell: Cell,
  nodePath: string,
  use: (setting: Setting, supervisor: Supervisor) => Promise<Value>,
): Promise<Value> {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  let server: Server | undefined;
  try {
    const certificates = cell.tls ? makeCertificates(supervisor.scratchDir()) : undefined;
    server = await SERVERS[cell.server]({ cell, supervisor, ports, certificates });
    return await use({ cell, server, caFile: certificates?.caFile, nodePath }, supervisor);
  } finally {
    await server?.close?.();
    await supervisor.close();
    ports.release();
  }
}

async function runPhases(rig: Rig): Promise<Figures> {
  const { cell, server, client } = rig;
  const idle = await beforeFirstConnection(rig);
  const joinUs = ((await untilJoined(rig, cell.viewers)) - idle.cpuUs) / cell.viewers;

  let rejoinUs: number | undefined;
  if (cell.storm) {
    const fromUs = usageOf(client.pids).cpuUs;
    await server.dropAll?.();
    rejoinUs = ((await untilJoined(rig, 2 * cell.viewers)) - fromUs) / cell.viewers;
  }

  const play = cell.talkers ? awaitTalk : broadcast;
  await play(rig, 1, WARM_UP_BROADCASTS);
  await untilSettled(rig, QUIET_AFTER_PHASE_MS);
  const broadcasts = broadcastsOf(cell);
  const deliveries = broadcasts * deliveriesPerBroadcast(cell);
  const from = { clientUs: usageOf(client.pids).cpuUs, serverUs: usageOf(server.pids).cpuUs };
  const elapsedMs = await play(rig, 1 + WARM_UP_BROADCASTS, broadcasts);
  const serverUs = usageOf(server.pids).cpuUs - from.serverUs;
  const deliveryUs = ((await untilAllRead(rig)) - from.clientUs) / deliveries;

  const memory = memoryOf(cell, idle, usageOf(client.pids));
  await verify(rig, (WARM_UP_BROADCASTS + broadcasts) * deliveriesPerBroadcast(cell));
  return {
    deliveryUs,
    joinUs,
    rejoinUs,
    ...memory,
    serverDeliveryUs: serverUs / deliveries,
    serverCores: serverUs / 1000 / elapsedMs,
    pace: deliveries / (elapsedMs / 1000) / cell.deliveriesPerSecond,
    startUpUs: idle.cpuUs,
  };
}

/** A join here includes the leaving of the viewer that it replaces. The first turnover is a warm-up. */
async function runChurn(rig: Rig): Promise<Figures> {
  const { cell, server, client } = rig;
  const idle = await beforeFirstConnection(rig);
  const joinsBefore = await awaitJoins(rig, 2 * cell.viewers);
  const fromUs = usageOf(client.pids).cpuUs;
  const joins = (await awaitJoins(rig, joinsBefore + TURNOVERS * cell.viewers)) - joinsBefore;
  const full = usageOf(client.pids);
  const memory = memoryOf(cell, idle, full);
  const { connections } = await tcpQueuesOf(server.ports);
  if (Math.abs(connections / cell.viewers - 1) > 0.2)
    throw new Error(`held ${connections} connections for ${cell.viewers} viewers`);
  return { joinUs: (full.cpuUs - fromUs) / joins, ...memory, startUpUs: idle.cpuUs };
}

function memoryOf({ viewers }: Cell, idle: Baseline, full: TreeUsage): Pick<Figures, 'viewerBytes' | 'totalBytes'> {
  return { viewerBytes: grownBytes(idle.bytesByPid, full) / viewers, totalBytes: proportionalBytes(full) };
}

/** The last sample but one at which the server had seen nobody, since it hears of a connection a little late. */
async function beforeFirstConnection({ server, client }: Rig): Promise<Baseline> {
  const samples: Baseline[] = [];
  for (const deadlineMs = performance.now() + 2 * STALL_MS; performance.now() < deadlineMs; await sleep(POLL_MS)) {
    client.assertRunning();
    const usage = usageOf(client.pids);
    const sample = { cpuUs: usage.cpuUs, bytesByPid: anonymousBytesByPid(usage) };
    if ((await server.counts()).opened > 0) return samples.at(-2) ?? { cpuUs: 0, bytesByPid: new Map() };
    samples.push(sample);
  }
  throw new Error('never connected');
}

/** Gives the server's count of joins, once it is at least this. */
async function awaitJoins(rig: Rig, joins: number): Promise<number> {
  let progress = { joined: 0, atMs: performance.now() };
  while (progress.joined < joins) {
    await sleep(4 * POLL_MS);
    rig.client.assertRunning();
    const { opened, snapshots = 0 } = await rig.server.counts();
    const joined = rig.cell.snapshots ? Math.min(opened, snapshots) : opened;
    if (joined > progress.joined) progress = { joined, atMs: performance.now() };
    if (performance.now() - progress.atMs > STALL_MS) throw new Error(`stopped at ${joined} of ${joins} joins`);
  }
  return progress.joined;
}

/** Gives the client's CPU time once the server has seen this many joins. */
async function untilJoined(rig: Rig, joins: number): Promise<number> {
  await awaitJoins(rig, joins);
  await sleep(JOIN_TAIL_MS);
  await untilSettled(rig, QUIET_AFTER_PHASE_MS);
  return usageOf(rig.client.pids).cpuUs;
}

function untilSettled({ server, client }: Rig, windowMs: number): Promise<void> {
  return untilQuiet([...server.pids, ...client.pids], windowMs);
}

/**
 * Gives the time that it took. A client that is behind reads several events at once and so looks cheap, so the next
 * broadcast waits for it.
 */
async function broadcast(rig: Rig, firstSequence: number, count: number): Promise<number> {
  const everyMs = broadcastEveryMs(rig.cell);
  const startMs = performance.now();
  for (let index = 0; index < count; index++) {
    await rig.server.broadcast(firstSequence + index, Date.now());
    await sleep(Math.max(0, startMs + (index + 1) * everyMs - QUIET_BETWEEN_BROADCASTS_MS - performance.now()));
    await untilSettled(rig, QUIET_BETWEEN_BROADCASTS_MS);
  }
  return performance.now() - startMs;
}

/** In a chat the talkers keep the time, and the harness follows by what the server has sent. Gives the time that it took. */
async function awaitTalk({ cell, server, client }: Rig, firstTurn: number, turns: number): Promise<number> {
  const sent = async (): Promise<number> => (await server.counts()).sent ?? 0;
  const before = (firstTurn - 1) * deliveriesPerBroadcast(cell);
  const after = before + turns * deliveriesPerBroadcast(cell);
  if ((await sent()) !== before) throw new Error('was still busy when its talkers began');
  let startMs = performance.now();
  const deadlineMs = startMs + turns * broadcastEveryMs(cell) + STALL_MS;
  for (let count = before; count < after; count = await sent()) {
    if (count === before) startMs = performance.now();
    if (performance.now() > deadlineMs) throw new Error(`stopped talking at ${count} of ${after} deliveries`);
    client.assertRunning();
    await sleep(4 * POLL_MS);
  }
  return performance.now() - startMs;
}

/** Gives the client's CPU time once it is quiet and the kernel holds nothing more for it. */
async function untilAllRead(rig: Rig): Promise<number> {
  for (let check = 1; ; check++) {
    await untilSettled(rig, QUIET_AFTER_PHASE_MS);
    const { cpuUs } = usageOf(rig.client.pids);
    const { connections, unreadBytes } = await tcpQueuesOf(rig.server.ports);
    if (connections < rig.cell.viewers) throw new Error(`kept ${connections} of ${rig.cell.viewers} connections`);
    if (unreadBytes === 0) return cpuUs;
    if (check === QUEUE_CHECKS) throw new Error(`left ${unreadBytes} bytes unread`);
  }
}

async function verify({ cell, server, client }: Rig, owed: number): Promise<void> {
  client.assertRunning();
  const { opened, sent = owed } = await server.counts();
  const joins = cell.viewers * (cell.storm ? 2 : 1);
  if (opened !== joins) throw new Error(`joined ${opened} times, not ${joins}`);
  if (sent !== owed) throw new Error(`was sent ${sent} of ${owed} events`);
  const count = await client.count();
  if (count && (count.received !== owed || count.faults > 0))
    throw new Error(
      `counted ${count.received} of ${owed} events, and ${count.faults} lost, repeated, out of order, misrouted or corrupted`,
    );
}
