import { isTimeName } from '../contract/figure-path.ts';
import { formatCount, formatMs, formatShare } from '../contract/format.ts';
import type { CheckFigures, Measurements, RequestFigures } from '../contract/result.ts';

export interface LoadRow {
  readonly name: string;
  readonly value: string;
  readonly description: string;
}

function requestWords({ count, successRate, latency, ownWrites }: RequestFigures): string {
  const { checked, missed, seenAfter } = ownWrites;
  // A write on a socket has no reply to time.
  const timed = latency.count === 0 ? '' : `, p50 ${formatMs(latency.p50)}, p99 ${formatMs(latency.p99)}`;
  const sent = `${formatCount(count)} made, ${formatShare(successRate)} succeeded${timed}`;
  if (checked === 0) return sent;
  return `${sent}; ${formatCount(missed)} of ${formatCount(checked)} own writes missed, p99 ${formatMs(seenAfter.p99)} to see one`;
}

export function checkWords(name: string, { kind, count, failed, share, mean, predicted }: CheckFigures): string {
  const formatAmount = isTimeName(name) ? formatMs : formatCount;
  const samples = formatCount(count);
  const measured = {
    rule: `${formatCount(failed)} of ${samples} failed`,
    share: `${formatShare(share)} of ${samples}`,
    amount: `mean ${formatAmount(mean)} of ${samples}`,
  }[kind];
  const prediction =
    predicted === null ? '' : ` (predicted ${(kind === 'share' ? formatShare : formatAmount)(predicted)})`;
  return (count === 0 ? 'no samples' : measured) + prediction;
}

/** Request load, named checks and write amplification, in words. */
export function loadRows({ requests, checks, amplification }: Measurements): LoadRow[] {
  const rows = [
    ...Object.entries(requests).map(([name, figures]) => ({
      name: `Requests: ${name}`,
      value: requestWords(figures),
      description: 'Timed from when each was due',
    })),
    ...Object.entries(checks).map(([name, figures]) => ({
      name: `Check: ${name}`,
      value: checkWords(name, figures),
      description: figures.description,
    })),
  ];
  if (!amplification) return rows;
  const { inputs, betweenServers, toViewers, betweenServersPerInput, toViewersPerInput } = amplification;
  const sent = (count: number | null, where: string, each: number | null): string[] =>
    count === null ? [] : [`${formatCount(count)} messages ${where} (${formatCount(each)} each)`];
  const made = [
    ...sent(betweenServers, 'between servers', betweenServersPerInput),
    ...sent(toViewers, 'to viewers', toViewersPerInput),
  ];
  const value = `${formatCount(inputs)} inputs made ${made.join(' and ') || 'messages that were not counted'}`;
  return [...rows, { name: 'Amplification', value, description: 'What the system sent for each input' }];
}
