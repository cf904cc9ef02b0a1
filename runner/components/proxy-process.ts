/**
 * One process of a proxy. A connection takes two file descriptors, so the process that listens starts others as it
 * fills. It passes orders on to them, and adds their reports to its own.
 */
import type { Socket } from 'node:net';
import { isShortage } from '../../contract/doubt.ts';
import { messageOf } from '../../contract/errors.ts';
import type { LinkOrder } from '../../faults/link.ts';
import { TcpProxy } from '../../faults/proxy/tcp-proxy.ts';
import { FAULT_KINDS } from '../../faults/table.ts';
import type { FromProxy, ProxyReport, ProxyRequest, ProxySettings, ToProxy } from './proxy-line.ts';
import { ProxyOverflow } from './proxy-overflow.ts';

const BEAT_MS = 10;
const REPORT_EVERY_MS = 100;
/** Another process is started when the room that is left is this share of one, so that no connection waits for it. */
const LEAST_ROOM = 0.4;

const proxy = new TcpProxy(FAULT_KINDS);
const overflows: ProxyOverflow[] = [];
let settings: ProxySettings;
let inForce: LinkOrder | undefined;
let joined = 0;
let lagMs = 0;
/** The CPU time that the other processes have reported, and how much of the whole has been passed on. */
let othersCpuMs = 0;
let reportedCpuMs = 0;
let failure: string | undefined;

const ignore = (): void => undefined;
const send = (message: FromProxy): unknown => process.send?.(message, ignore);
const allConnections = (): number => overflows.reduce((sum, { connections }) => sum + connections, proxy.connections);

function note(news: Partial<ProxyReport>): void {
  lagMs = Math.max(lagMs, news.lagMs ?? 0);
  othersCpuMs += news.cpuMs ?? 0;
  failure ??= news.failure;
}

function join(client: Socket | undefined): void {
  joined++;
  if (client) proxy.join(client, settings.to);
}

function accept(client: Socket): void {
  const { mostConnections } = settings;
  if (overflows.length + 1 - allConnections() / mostConnections <= LEAST_ROOM) {
    const overflow = new ProxyOverflow(settings, note);
    if (inForce) overflow.line.ask({ type: 'impair', order: inForce }).catch(ignore);
    overflows.push(overflow);
  }
  const roomy =
    proxy.connections < mostConnections ? undefined : overflows.find((one) => one.connections < mostConnections);
  if (roomy) void roomy.hand(client).then((waitedMs) => note({ lagMs: waitedMs }));
  else join(client);
}

function report(): void {
  if (overflows.length > 0) {
    // A process with no connections keeps a share, since the next may be its own.
    const shareOf = (connections: number): number => (connections + 1) / (allConnections() + overflows.length + 1);
    proxy.share = shareOf(proxy.connections);
    for (const { line, connections } of overflows) void line.tell({ type: 'share', share: shareOf(connections) });
  }
  const { user, system } = process.cpuUsage();
  const cpuMs = (user + system) / 1000 + othersCpuMs - reportedCpuMs;
  reportedCpuMs += cpuMs;
  send({ type: 'report', report: { ended: joined - proxy.connections, lagMs, cpuMs, failure } });
  lagMs = 0;
  failure = undefined;
}

function startReporting(): void {
  let beatAtMs = performance.now();
  setInterval(() => {
    note({ lagMs: performance.now() - beatAtMs - BEAT_MS });
    beatAtMs = performance.now();
  }, BEAT_MS);
  setInterval(report, REPORT_EVERY_MS);
}

async function obey(request: ProxyRequest): Promise<unknown> {
  if (request.type === 'open') {
    settings = request.settings;
    if (settings.listen) await proxy.listen(settings.listen, accept);
    return startReporting();
  }
  const passedOn = Promise.all(overflows.map(({ line }) => line.ask(request)));
  if (request.type === 'report') return passedOn.then(report, report);
  inForce = request.type === 'impair' ? request.order : undefined;
  const hasActed = inForce ? proxy.impair(inForce) : proxy.mend();
  return [hasActed, ...(await passedOn)].includes(true);
}

proxy.onError = (code) => {
  if (isShortage(code)) note({ failure: `it ran out of files, ports or memory (${code})` });
  else if (['ENOTFOUND', 'EAI_AGAIN'].includes(code))
    note({ failure: `the host that it leads to was not found (${code})` });
};

process.on('disconnect', () => process.exit());
process.on('message', (message: ToProxy, client) => {
  if (message.type === 'share') proxy.share = message.share;
  else if (message.type === 'connection') join(client as Socket | undefined);
  else
    obey(message).then(
      (value) => send({ type: 'done', id: message.id, value }),
      (error) => send({ type: 'done', id: message.id, error: error.code ?? messageOf(error) }),
    );
});
