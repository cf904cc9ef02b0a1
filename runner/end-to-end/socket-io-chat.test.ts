import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { createAdapter } from '@socket.io/redis-adapter';
import { Redis } from 'ioredis';
import { Server } from 'socket.io';
import { describe, type TestContext, test } from 'vitest';
import { startTestRedis } from '../../workloads/leaderboard/redis.fixture.ts';
import { runCli } from './cli.fixture.ts';
import { allDelivered } from './fan-out-server.fixture.ts';

const EXAMPLE = fileURLToPath(new URL('../../scenarios/examples/socket-io-chat.yaml', import.meta.url));
const redis = await startTestRedis();

/**
 * Runs the example, made small, on two nodes. They count for each message who in its room is on which node.
 * With `refusesFirst`, authors wait for acknowledgements, and the first message of each is refused.
 */
async function chatOnTwoNodes({ onTestFinished }: TestContext, redisUrl?: string, refusesFirst = false) {
  const members = { onSameNode: 0, onOtherNode: 0 };
  const nodes = [new Server(createServer()), new Server(createServer())];
  for (const [index, node] of nodes.entries()) {
    const clients = redisUrl === undefined ? [] : [new Redis(redisUrl), new Redis(redisUrl)];
    onTestFinished(async () => {
      await node.close();
      await Promise.all(clients.map((client) => client.quit()));
    });
    if (redisUrl !== undefined) node.adapter(createAdapter(clients[0], clients[1], { key: String(refusesFirst) }));
    await Promise.all(clients.map((client) => client.ping()));
    node.on('connection', (socket) => {
      socket.on('join', async (room) => {
        await socket.join(room);
        socket.emit('status', { type: 'joined', room });
      });
      let isRefusing = refusesFirst;
      socket.on('chat', (message, done) => {
        done(isRefusing ? { error: 'slow down' } : message);
        if (isRefusing) {
          isRefusing = false;
          return;
        }
        const [here, there] = [node, nodes[1 - index]].map(({ sockets }) => sockets.adapter.rooms.get(message.room));
        members.onSameNode += here?.size ?? 0;
        members.onOtherNode += there?.size ?? 0;
        node.to(message.room).emit('chat', message);
      });
    });
    await once(node.httpServer.listen(0, '127.0.0.1'), 'listening');
  }
  const [PORT, SECOND_PORT] = nodes.map(({ httpServer }) => String(httpServer.address().port));
  const small = [
    'duration=3500ms',
    'drain=2s',
    'topics.count=3',
    'viewers.0.count=24',
    'viewers.0.over=0',
    'viewers.1.count=6',
    'viewers.1.over=0',
    'viewers.1.writes.0.at=2s',
    'viewers.1.writes.0.until=3s',
    'viewers.1.writes.0.every=250ms',
    `viewers.1.writes.0.ack=${refusesFirst}`,
    'budgets=[]',
    'generator.maxLag=30s',
  ];
  const flags = small.flatMap((setting) => ['--set', setting]);
  return { members, ...(await runCli(EXAMPLE, flags, { PORT, SECOND_PORT })) };
}

describe.concurrent('a Socket.IO chat on two nodes', () => {
  test('owes nobody a message that its acknowledgement refused, and takes no answer for a delivery', async (context) => {
    const { code, result, output, members } = await chatOnTwoNodes(context, redis.url, true);
    context.expect(code, output).toBe(1);
    context.expect(result.deliveries).toMatchObject(allDelivered(members.onSameNode + members.onOtherNode));
    context.expect(result.requests.chat).toMatchObject({ failed: 6, latency: { count: 24 } });
  });

  test('passes with the Redis adapter', async (context) => {
    const { code, result, output, members } = await chatOnTwoNodes(context, redis.url);
    context.expect(code, output).toBe(0);
    context.expect(members.onOtherNode).toBeGreaterThan(0);
    context.expect(result.deliveries).toMatchObject(allDelivered(240));
  });

  test('loses exactly what is owed on the other node without it', async (context) => {
    const { code, result, output, members } = await chatOnTwoNodes(context);
    context.expect(code, output).toBe(1);
    context.expect(members.onOtherNode).toBeGreaterThan(0);
    context
      .expect(result.deliveries)
      .toMatchObject({ ...allDelivered(240), delivered: members.onSameNode, lost: members.onOtherNode });
  });
});
