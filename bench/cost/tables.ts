import { CELLS, type ClientName, ENVELOPE_GOAL, HEADLINE_GOALS, type Suite } from './cells.ts';
import { CLIENT_NAMES } from './clients/table.ts';
import type { Figures } from './measure.ts';
import type { Trial } from './records.ts';

/** Below this share of the cell's rate, the broadcasts were held up. */
const KEPT_PACE = 0.9;
const PEERS = CLIENT_NAMES.filter((name) => !['grandstand', 'portable', 'floor'].includes(name));
const RIVALS = {
  floor: ['floor'],
  'best peer': PEERS,
  'best peer that verifies': PEERS.filter((name) => name !== 'tsung'),
} as const;

interface Column {
  readonly key: keyof Figures;
  readonly title: string;
  readonly unit?: number;
}

const DELIVERY: Column = { key: 'deliveryUs', title: 'CPU per delivery, µs' };
const JOIN: Column = { key: 'joinUs', title: 'CPU per join, µs' };
const REJOIN: Column = { key: 'rejoinUs', title: 'CPU per rejoin, µs' };
const VIEWER_MEMORY: Column = { key: 'viewerBytes', title: 'Memory per added viewer, KB', unit: 1e3 };
const TOTAL_MEMORY: Column = { key: 'totalBytes', title: 'Total memory (PSS), MB', unit: 1e6 };
const SERVER: Column = { key: 'serverDeliveryUs', title: "The server's CPU per delivery, µs" };

const shown = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const ratio = (value?: number, base?: number): string => (value && base ? (value / base).toFixed(2) : '');
const unique = <Item>(items: readonly Item[]): Item[] => [...new Set(items)];
const pick = (trials: readonly Trial[], cell: string, client: ClientName): Trial[] =>
  trials.filter((trial) => trial.cell.name === cell && trial.client === client);

/** In order. There are none if any round failed, since the rounds that survived would flatter the client. */
function valuesOf(rounds: readonly Trial[], key: keyof Figures): number[] {
  if (rounds.some(({ outcome }) => outcome.kind === 'failed')) return [];
  const values = rounds.flatMap(({ outcome }) => (outcome.kind === 'measured' ? (outcome.figures[key] ?? []) : []));
  return values.sort((a, b) => a - b);
}

function median(rounds: readonly Trial[], key: keyof Figures): number | undefined {
  const values = valuesOf(rounds, key);
  const [low, high] = [values[Math.ceil(values.length / 2) - 1], values[Math.floor(values.length / 2)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

function entry(rounds: readonly Trial[], { key, unit = 1 }: Column): string {
  const value = median(rounds, key);
  if (value === undefined) return rounds.findLast(({ outcome }) => outcome.kind !== 'measured')?.outcome.kind ?? '';
  const values = valuesOf(rounds, key).map((each) => shown(each / unit));
  const range = values.length > 1 ? ` (${values[0]}–${values.at(-1)})` : '';
  const wasHeldUp = (key === DELIVERY.key || key === SERVER.key) && (median(rounds, 'pace') ?? 1) < KEPT_PACE;
  return `${shown(value / unit)}${range}${wasHeldUp ? ' †' : ''}`;
}

function markdown(title: string, head: readonly string[], rows: readonly string[][]): string[] {
  if (rows.length === 0) return [];
  const lines = [head, head.map((_, index) => (index === 0 ? '---' : '--:')), ...rows];
  return [`### ${title}`, lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')];
}

function cellNames(trials: readonly Trial[]): string[] {
  const place = (name: string): number => CELLS.findIndex((cell) => cell.name === name);
  return unique(trials.map(({ cell }) => cell.name)).sort((a, b) => place(a) - place(b));
}

function clientsIn(trials: readonly Trial[]): ClientName[] {
  return CLIENT_NAMES.filter((name) => trials.some(({ client }) => client === name));
}

/** The client among these with the lowest median, and that median. */
function lowest(
  trials: readonly Trial[],
  cell: string,
  clients: readonly ClientName[],
  key: keyof Figures,
): { client: ClientName; value: number } | undefined {
  return clients
    .flatMap((client) => {
      const value = median(pick(trials, cell, client), key);
      return value === undefined ? [] : [{ client, value }];
    })
    .sort((a, b) => a.value - b.value)[0];
}

/** A goal is not judged against the remaining peers if one of them failed. */
function goalTable(trials: readonly Trial[]): string[] {
  const rows = HEADLINE_GOALS.flatMap(({ cell, figure, against, most }) => {
    const others = RIVALS[against];
    const own = median(pick(trials, cell, 'grandstand'), figure);
    const best = lowest(trials, cell, others, figure);
    if (own === undefined || best === undefined) return [];
    const hasFailure = others.some((client) =>
      pick(trials, cell, client).some(({ outcome }) => outcome.kind === 'failed'),
    );
    const title = [DELIVERY, JOIN, VIEWER_MEMORY].find(({ key }) => key === figure)?.title.split(',')[0] ?? figure;
    const met = own / best.value > most ? 'no' : hasFailure ? 'unknown' : 'yes';
    return [
      [
        cell,
        title,
        against === 'floor' ? against : `${against} (${best.client})`,
        (own / best.value).toFixed(3),
        most.toFixed(3),
        met,
      ],
    ];
  });
  return markdown('Goals', ['Cell', 'Figure', 'Against', 'Ratio', 'At most', 'Met'], rows);
}

function peerTable(all: readonly Trial[], column: Column): string[] {
  const trials = all.filter(({ cell }) => column !== REJOIN || cell.storm);
  const clients = clientsIn(trials);
  const rows = cellNames(trials).map((cell) => {
    const of = (client: ClientName): number | undefined => median(pick(trials, cell, client), column.key);
    const best = lowest(trials, cell, PEERS, column.key)?.value;
    const entries = clients.map((client) => entry(pick(trials, cell, client), column));
    return [cell, ...entries, ratio(of('grandstand'), best), ratio(of('grandstand'), of('floor'))];
  });
  return markdown(column.title, ['Cell', ...clients, '÷ best peer', '÷ floor'], rows);
}

/** A check on the memory per added viewer, which misses what a client sets aside before its first connection. */
function memorySlopeTable(trials: readonly Trial[]): string[] {
  const clients = clientsIn(trials);
  const rows = [
    ['1k-viewers', 'base'],
    ['base', '100k-viewers'],
  ].flatMap((names) => {
    const [small, large] = names.map((name) => trials.find(({ cell }) => cell.name === name)?.cell);
    if (!small || !large) return [];
    const slopes = clients.map((client) => {
      const [from, to] = names.map((name) => median(pick(trials, name, client), TOTAL_MEMORY.key));
      return from && to ? shown((to - from) / (large.viewers - small.viewers) / 1e3) : '';
    });
    return [[`${shown(small.viewers)} to ${shown(large.viewers)}`, ...slopes]];
  });
  return markdown('Growth of total memory per viewer between cells, KB', ['Viewers', ...clients], rows);
}

function cellTable(
  title: string,
  trials: readonly Trial[],
  columns: readonly Column[] = [DELIVERY, JOIN, VIEWER_MEMORY],
): string[] {
  const rows = cellNames(trials).flatMap((cell) =>
    CLIENT_NAMES.flatMap((client) => {
      const rounds = pick(trials, cell, client);
      return rounds.length > 0 ? [[cell, client, ...columns.map((column) => entry(rounds, column))]] : [];
    }),
  );
  return markdown(title, ['Cell', 'Client', ...columns.map(({ title }) => title)], rows);
}

/** Each cell with several topics a viewer, against the same crowd with one each. */
function subscriptionTable(trials: readonly Trial[]): string[] {
  const clients = clientsIn(trials);
  const cells = [...new Map(trials.map(({ cell }) => [cell.name, cell])).values()];
  const rows = cells.flatMap(({ name, viewers, topicsEach = 1 }) => {
    const single = cells.find((cell) => cell.topicsEach === 1 && cell.viewers === viewers);
    if (topicsEach === 1 || single === undefined) return [];
    const sizes = clients.map((client) => {
      const [one, many] = [single.name, name].map((cell) => median(pick(trials, cell, client), TOTAL_MEMORY.key));
      return one && many ? shown((many - one) / viewers / (topicsEach - 1)) : '';
    });
    return [[`${name} against ${single.name}`, ...sizes]];
  });
  return markdown('Growth of total memory per extra subscription, B', ['Cells', ...clients], rows);
}

function envelopeTable(trials: readonly Trial[]): string[] {
  const rows = cellNames(trials).map((name) => {
    const rounds = pick(trials, name, 'grandstand');
    const plain = pick(trials, name.replace(/^[^@]*/, 'plain'), 'grandstand');
    const times = ratio(median(rounds, DELIVERY.key), median(plain, DELIVERY.key));
    const met = times && (Number(times) > ENVELOPE_GOAL ? 'no' : 'yes');
    return [name, entry(rounds, DELIVERY), times, met, entry(rounds, JOIN)];
  });
  const head = ['Cell', DELIVERY.title, '÷ plain WebSocket', `At most ${ENVELOPE_GOAL}`, JOIN.title];
  return markdown('Protocols on one server', head, rows);
}

function gatewayTable(trials: readonly Trial[]): string[] {
  const rows = unique(cellNames(trials).map((name) => name.replace(/^\w+-/, ''))).map((rate) => {
    const bare = pick(trials, `bare-${rate}`, 'grandstand');
    const gateway = pick(trials, `gateway-${rate}`, 'grandstand');
    const times = ratio(median(gateway, SERVER.key), median(bare, SERVER.key));
    return [rate, entry(bare, SERVER), entry(gateway, SERVER), times];
  });
  return markdown(
    "The gateway's CPU per delivery, µs",
    ['Events a second', 'Bare loop', 'Gateway', '÷ bare loop'],
    rows,
  );
}

function notes(trials: readonly Trial[]): string {
  const counts: number[] = [];
  const lines = trials.flatMap(({ cell, client, outcome }) => {
    if (outcome.kind === 'not run') return `${client} was not run. To install it: \`${outcome.reason}\``;
    if (outcome.kind !== 'measured') return `${client} on ${cell.name}, ${outcome.kind}: ${outcome.reason}`;
    const rounds = pick(trials, cell.name, client);
    counts.push(rounds.length);
    const pace = median(rounds, 'pace') ?? 1;
    if (pace >= KEPT_PACE) return [];
    const rate = `${Math.round(100 * pace)}% of ${shown(cell.deliveriesPerSecond)} deliveries a second`;
    return `† ${client} on ${cell.name} fell behind: it reached ${rate}, with the server at ${shown(median(rounds, 'serverCores') ?? 0)} of a core.`;
  });
  const rounds = unique([Math.min(...counts), Math.max(...counts)]).join(' to ');
  return unique([
    ...(counts.length > 0 ? [`Medians, with the range in brackets. Rounds: ${rounds}. Ratios are Grandstand's.`] : []),
    ...lines,
    ...(trials.some(({ cell, client, outcome }) => cell.tls && client === 'tsung' && outcome.kind === 'measured')
      ? ['Tsung verifies no certificate, and every other client does.']
      : []),
    ...trials.map(({ hardware }) => `Hardware: ${hardware}.`),
    `Versions: ${unique(trials.flatMap(({ versions }) => versions)).join(', ')}.`,
  ])
    .map((line) => `- ${line.replaceAll(/\s+/g, ' ')}`)
    .join('\n');
}

/** Rounds on different versions of Node are never mixed. */
export function tablesOf(trials: readonly Trial[]): string {
  return unique(trials.map(({ node }) => node))
    .map((node) => `## Clients on Node ${node}\n\n${tablesOfOneNode(trials.filter((trial) => trial.node === node))}`)
    .join('\n\n');
}

function tablesOfOneNode(trials: readonly Trial[]): string {
  const suite = (name: Suite): Trial[] => trials.filter(({ cell }) => cell.suite === name);
  return [
    ...[DELIVERY, JOIN, REJOIN, VIEWER_MEMORY, TOTAL_MEMORY, SERVER].flatMap((column) =>
      peerTable(suite('peers'), column),
    ),
    ...goalTable(suite('peers')),
    ...memorySlopeTable(suite('peers')),
    ...cellTable('Many topics, and chat', suite('topics')),
    ...subscriptionTable(suite('topics')),
    ...cellTable('Protocols', suite('protocols')),
    ...envelopeTable(suite('envelopes')),
    ...cellTable('Viewers that come and go', suite('churn'), [JOIN, TOTAL_MEMORY]),
    ...gatewayTable(suite('gateway')),
    notes(trials),
  ].join('\n\n');
}
