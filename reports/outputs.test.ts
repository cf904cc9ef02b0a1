import { describe, expect, test } from 'vitest';
import { reportHtml } from './html/report-html.ts';
import { FAULT, judged } from './judged.fixture.ts';
import { parseResult } from './read-result.ts';
import { V1_TEXT } from './result.fixture.ts';
import { summaryMarkdown } from './summary-markdown.ts';
import { terminalSummary } from './terminal-summary.ts';

const NONE = { p50: null, p90: null, p99: null, p999: null, max: null };
const timeOf = (count: number, ms: number) => {
  const percentiles = { p50: ms, p90: ms, p99: ms, p999: ms, max: ms };
  return { count, ...percentiles, floor: percentiles };
};

describe.each([
  ['the terminal', terminalSummary],
  ['summary.md', summaryMarkdown],
  ['report.html', (result) => reportHtml(result, { library: '', libraryStyle: '', script: '' })],
])('%s', (_, write) => {
  test('shows the figures of topics, content and switches', () => {
    const changes = {
      'deliveries.misrouted': 7101,
      'deliveries.corrupted': 7102,
      corruptedKeys: { 'data.bowler': 7102 },
      switches: { total: 7103, failed: 7104 },
      switchTime: timeOf(200, 715),
      arrivedAge: timeOf(200, 716),
      faults: [{ ...FAULT, recovered: false, lost: 7107 }],
    };
    const text = write(judged(changes));
    for (const shown of ['7,101', '7,102', 'data.bowler', '7,103', '7,104', '715 ms', '716 ms', '7,107'])
      expect(text).toContain(shown);
    expect(text).not.toContain('all right');
  });

  test('shows TLS handshakes and the socket layer, where the run has them', () => {
    const sockets = { 'generator.sockets': 'portable', 'generator.socketsNote': 'no epoll_wait' };
    const text = write(judged({ tlsHandshakes: { full: 7108, resumed: 7109 }, ...sockets }));
    for (const shown of [/7,108/, /7,109/, /portable/, /self-test \(no epoll\\?_wait\)/]) expect(text).toMatch(shown);
    expect(write(parseResult(V1_TEXT))).not.toMatch(/TLS handshakes|self-test|Socket layer|null sockets/);
  });

  test('says which key to set for a certificate that was refused', () => {
    const result = judged({
      'causes.connectFailures': { DEPTH_ZERO_SELF_SIGNED_CERT: 3 },
      'causes.publishFailures': { ERR_TLS_CERT_ALTNAME_INVALID: 1 },
      'scenario.publish': { tls: {} },
    });
    expect(write(result)).toMatch(/target\.tls\.ca.*publish\.tls\.serverName/s);
  });

  test('copes with a write that has no latency, a fault with no recovery time, and a result of the first release', () => {
    const untimed = { count: 0, ...NONE, floor: NONE };
    const chat = {
      count: 50,
      failed: 0,
      successRate: 1,
      latency: untimed,
      ownWrites: { checked: 0, seenAfter: untimed },
    };
    const text = write(judged({ 'requests.chat': chat, faults: [{ ...FAULT, recoveryTime: null }] }));
    expect(text).toContain('nothing was published after it');
    expect(text).not.toMatch(/p50 n\/a|all right/);
    expect(write(parseResult(V1_TEXT))).not.toMatch(/NaN|undefined/);
  });
});

test('only a fault that lost nothing is all right', () => {
  const line = (changes: object) =>
    /Fault +(.*)/.exec(terminalSummary(judged({ faults: [{ ...FAULT, ...changes }] })))![1];
  expect(line({})).toMatch(/touched, failover 500 ms after it began, all right 300 ms after it ended$/);
  expect(line({ recovered: false, lost: 1 })).toMatch(/began, all resumed 300 ms after it ended, 1 delivery lost$/);
  expect(line({ recovered: false, resumed: false })).toMatch(/touched, no failover in 500 ms, not all resumed 300 ms/);
});
