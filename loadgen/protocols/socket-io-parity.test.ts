import { setTimeout as sleep } from 'node:timers/promises';
import { io as connect } from 'socket.io-client';
import { expect, test } from 'vitest';
import { until } from './host.fixture.ts';
import { expectParity } from './parity.fixture.ts';
import { serveSocketIo } from './socket-io.fixture.ts';

test.each([[['websocket']], [['polling', 'websocket']], [['polling']]])(
  'a viewer ends with the same events as socket.io-client on %j',
  async (transports) => {
    const outcomes = await expectParity(
      async (trial) => {
        // Where the silence is not the subject, a busy machine must not be taken for one.
        const pings = trial === 'silent' && { pingInterval: 200, pingTimeout: 1000 };
        const { io, address } = await serveSocketIo({ connectionStateRecovery: {}, ...pings });
        const isSettled = ({ transport }) => transport.writable && transport.name === transports.at(-1);
        let isRefusing = false;
        io.use((_socket, next) => next(isRefusing ? new Error('not on the list') : undefined));
        io.on('connection', (socket) =>
          socket.on('join', (room, done) => {
            socket.join(room);
            done();
          }),
        );
        return {
          address,
          // A server learns of a cut only from a poll that it holds, so each client must have one there when the cut comes.
          async publish(event) {
            const hasArrived = () => expect(Object.values(io.engine.clients).every(isSettled)).toBe(true);
            await sleep(20);
            io.to('final').emit('ball', 'final', event);
            await sleep(20);
            if (trial === 'cut') await until(hasArrived);
          },
          refuse: (value) => (isRefusing = value),
          target: (proxy) => ({
            protocol: 'socket.io',
            url: `http://${proxy}`,
            transports,
            subscribe: ['join', '{{topic}}'],
            subscribed: { where: { ack: true } },
          }),
          official(proxy, tell) {
            const socket = connect(`http://${proxy}`, { transports, forceNew: true });
            socket.on('connect', () => socket.emit('join', 'final', () => {}));
            socket.on('ball', (_room, { seq }) => tell.event(seq)).on('connect_error', tell.refused);
            return () => socket.disconnect();
          },
        };
      },
      { staysAway: ['refusal'], watchMs: 1700 },
    );
    expect(outcomes.cut.events).toEqual(['before', 'during', 'after']);
    expect(outcomes.silent.events).toEqual(['before', 'during', 'after']);
    expect(outcomes.silent.causes).toContain('heartbeat timed out');
    expect(outcomes.clean.causes).toEqual([]);
    expect(outcomes.refusal.causes).toEqual([expect.stringContaining('connect refused')]);
  },
);
