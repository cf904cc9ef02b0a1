import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { describe, expect } from 'vitest';
import { runCli, scratchDir } from './cli.fixture.ts';
import { allDelivered, test } from './fan-out-server.fixture.ts';

describe.concurrent('messages that are not one plain JSON text', () => {
  test('gzip frames of several lines are read, confirmations included', async ({ serve }) => {
    const frameOf = (line: string) => gzipSync(`{"type":"presence"}\n${line}\n`);
    const server = await serve({
      connected: ({ socket }) => socket.send(frameOf('{"type":"ready"}')),
      send: ({ socket }, body) => socket.send(frameOf(body)),
    });
    const target = { encoding: 'gzip', split: '\n', subscribed: { where: { type: 'ready' } } };
    const { code, result } = await runCli(server.scenario({ target }));
    expect(result.deliveries).toMatchObject(allDelivered(200));
    expect([code, result.unreadable]).toEqual([0, {}]);
  });

  test('protobuf is read, and a refusal inside a 200 is no loss', async ({ serve }) => {
    const file = join(scratchDir(), 'feed.proto');
    writeFileSync(file, 'syntax = "proto3"; package feed; message Tick { uint64 seq = 1; double ts = 2; }');
    const type = protobuf.loadSync(file).lookupType('Tick');
    let offered = 0;
    const server = await serve({
      send: ({ socket }, body) => socket.send(type.encode(JSON.parse(body)).finish()),
      publish(body, fanOut, response) {
        if (++offered % 5 === 0) return void response.end('{"ok":false,"error":"rate limited"}');
        fanOut(body);
        response.end('{"ok":true}');
      },
    });
    const target = { encoding: { protobuf: file, type: 'Tick' } };
    const { result } = await runCli(server.scenario({ target, publish: { accepted: { where: { ok: true } } } }));
    expect(result.deliveries).toMatchObject(allDelivered(160));
    expect(result.causes.publishFailures).toEqual({ 'not accepted: {"ok":false,"error":"rate limited"}': 2 });
  });

  test('events in messages that cannot be read are not called lost without a word', async ({ serve }) => {
    const server = await serve({
      send: (client, body, seq) => client.write(seq === 3 ? `{}\n${body}` : seq === 6 ? `{"batch":[${body}]}` : body),
    });
    const { code, result } = await runCli(server.scenario());
    expect(code).toBe(1);
    expect(result.reasons.join('\n')).toMatch(/20 messages .* target\.split to "\\n"/);
    expect(result.reasons.join('\n')).toMatch(/20 messages .* no readable sequence at "seq"/);
  });
});

test.concurrent('a send function that signs a body of its own has the exact loss counted', async ({ serve }) => {
  const server = await serve({
    publish(body, fanOut, response) {
      const signature = createHmac('sha256', 'key').update(body).digest('hex');
      if (response.req.headers['x-signature'] !== signature) return void response.writeHead(401).end();
      if (JSON.parse(body).seq <= 8) fanOut(body);
      response.end();
    },
  });
  const file = join(scratchDir(), 'scenario.ts');
  writeFileSync(
    file,
    `import { createHmac } from 'node:crypto';
    // Node loads fetch at its first call, which on a busy machine would outlast the publishing.
    await fetch('data:,');
    async function send({ sequence, sentAt }) {
      const body = JSON.stringify({ seq: sequence, ts: new Date(sentAt) });
      const headers = { 'x-signature': createHmac('sha256', 'key').update(body).digest('hex') };
      return (await fetch('http://${server.host}/', { method: 'POST', headers, body })).ok;
    }
    export default { ...${JSON.stringify(server.scenario())}, publish: { at: '2s', rate: '10/s', send } };`,
  );
  const { code, result } = await runCli(file);
  expect(result.deliveries).toMatchObject({ expected: 200, delivered: 160, lost: 40 });
  expect([code, result.deliveries.corrupted ?? 0]).toEqual([1, 0]);
});
