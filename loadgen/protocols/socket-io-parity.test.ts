import { io as connect } from 'socket.io-client';
import { expect, test } from 'vitest';
import { expectParity } from './parity.fixture.ts';
import { serveSocketIo } from './socket-io.fixture.ts';

test.each([[['websocket']], [['polling', 'websocket']], [['polling']]])(
  'a viewer ends with the same events as socket.io-client on %j',
  async (transports) => {
    const outcomes = await expectParity(
      async (trial) => {
        // Where the silence is not the subject, a busy machine must not be taken for one.
        const pingTimeout = trial === 'silent' ? 1000 : 20_000;
        const { io, address } = await serveSocketIo({ connectionStateRecovery: {}, pingInterval: 200, pingTimeout });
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
          publish: (event) => io.to('final').emit('ball', 'final', event),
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
