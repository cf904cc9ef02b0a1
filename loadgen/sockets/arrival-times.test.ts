import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { RecordingHost, until } from '../protocols/host.fixture.ts';
import { listen } from '../protocols/servers.fixture.ts';
import { definition } from '../protocols/websocket.ts';
import { Tally } from '../tally/tally.ts';
import { Connections } from '../worker/connections.ts';
import { WorkerClock } from '../worker/worker-clock.ts';
import { chooseLayer } from './choose-layer.ts';
import { Dialer } from './dialer.ts';
import { makeAuthority, makeLayer } from './layers.fixture.ts';

const pem = makeAuthority();
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test.runIf(process.platform === 'linux')('the epoll layer passes its self-test', async () => {
  const { layer, note } = await chooseLayer(new WorkerClock(new Tally()));
  layer.close();
  expect([layer.name, note]).toEqual(['epoll', undefined]);
});

// The server shares this process, so the viewer cannot read while the test blocks.
describe.runIf(process.platform === 'linux').each(['ws', 'wss'])('over %s, while the viewer is held up', (scheme) => {
  async function connect() {
    // The kernel stamps packets only while some socket asks it to, and starts a moment later.
    const layer = makeLayer('epoll', { ca: pem.ca });
    const { clock } = layer;
    const server = scheme === 'ws' ? http.createServer() : https.createServer(pem.good);
    const accepted = once(new WebSocketServer({ server }), 'connection');
    const url = `${scheme}://${await listen(server)}`;
    const { settings } = new RecordingHost(definition.create, { url });
    const times = [];
    const connections = new Connections(
      {
        plan: { target: { ...settings, url: [url] }, sourceAddresses: [] },
        viewerPlan: { size: 1, endpoint: [0], group: [0] },
        clock,
        dialer: new Dialer(layer, { schemes: definition.schemes }),
        placeholders: {},
        protocol: definition.create,
        links: [],
      },
      {
        progressed() {},
        opened() {},
        ended() {},
        message: () => times.push({ at: clock.arrivedAtMs, error: clock.arrivalErrorMs, readAt: clock.atMs }),
      },
    );
    onTestFinished(() => connections.close(0));
    connections.connect(0);
    const [peer] = await accepted;
    await until(() => {
      if (!times.some(({ at, readAt }) => at < readAt)) peer.send('is it stamped?');
      expect(times.some(({ at, readAt }) => at < readAt)).toBe(true);
    });
    await once(peer.ping() ?? peer, 'pong');
    times.length = 0;
    /** Gives the span in which the bytes reached this machine, and then holds the viewer up. */
    async function act(...sends) {
      const spans = sends.map((send) => {
        const from = clock.now();
        send();
        const span = { from, to: clock.now() };
        block(100);
        return span;
      });
      await until(() => expect(times.length).toBeGreaterThan(0));
      return spans;
    }
    return { peer, times, act };
  }

  test('a message has the time at which it arrived, with no error', async () => {
    const { peer, times, act } = await connect();
    const [{ from }] = await act(() => peer.send('one'));
    expect(times[0].at).toBeGreaterThanOrEqual(from);
    expect(times[0].readAt - times[0].at).toBeGreaterThan(50);
    expect(times[0].error).toBe(0);
  });

  test.each([
    ['message', (peer) => peer.send('two'), 2],
    ['ping', (peer) => peer.ping(), 1],
  ])('a message that shares a read with a later %s has an error that covers the truth', async (_kind, send, count) => {
    const { peer, times, act } = await connect();
    const [first, second] = await act(
      () => peer.send('one'),
      () => send(peer),
    );
    expect(times).toHaveLength(count);
    expect(times[0].at).toBeGreaterThanOrEqual(second.from);
    expect(times[0].at - times[0].error).toBeLessThanOrEqual(first.to);
    if (count === 2) expect(times[1].error).toBe(0);
  });
});
