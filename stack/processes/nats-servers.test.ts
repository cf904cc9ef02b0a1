import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished, test } from 'vitest';
import { startTestNats } from './nats.fixture.ts';

test('a killed server comes back on its port with its streams', async () => {
  const nats = await startTestNats();
  onTestFinished(() => nats.close());
  const before = await connect({ servers: nats.url });
  await (await jetstreamManager(before)).streams.add({ name: 'kept' });
  await jetstream(before).publish('kept', 'one');
  await before.close();

  await nats.stop();
  await expect(nats.stop()).rejects.toThrow('nats-1 is not running');
  await expect(nats.pause()).rejects.toThrow('nats-1 is not running');
  await nats.start();

  const after = await connect({ servers: nats.url });
  expect((await (await jetstreamManager(after)).streams.info('kept')).state.messages).toBe(1);
  await after.close();
});
