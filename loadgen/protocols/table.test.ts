import { createRequire } from 'node:module';
import { expect, test, vi } from 'vitest';
import { loadProtocol, PROTOCOL_FILES } from './table.ts';

// A run may have a hundred workers, so each megabyte that one loads counts a hundred times.
vi.mock('zod', () => {
  throw new Error('zod was imported');
});

test('a worker loads no zod, nor does the library that a scenario imports', async () => {
  await expect(import('../worker/run-worker.ts')).resolves.toBeDefined();
  await expect(import('../../runner/workers/viewer-code.ts')).resolves.toBeDefined();
  await expect(import('../../runner/scenario-file/import-module.ts')).resolves.toBeDefined();
  await expect(import('../../cli/library.ts')).resolves.toBeDefined();
  await expect(import('./catalog.ts'), 'the mock is in force').rejects.toThrow();
});

test.each(Object.keys(PROTOCOL_FILES))('%s loads no zod', async (name) => {
  expect((await loadProtocol(name)).create).toBeTypeOf('function');
});

test('the libraries for cookies, accounts, encodings and publishers are loaded only by what uses them', async () => {
  await Promise.all([import('../worker/run-worker.ts'), import('../steps/with-steps.ts'), loadProtocol('websocket')]);
  const loaded = () => Object.keys(createRequire(import.meta.url).cache).join();
  expect(loaded()).not.toMatch(/tough-cookie|csv-parse|protobufjs|msgpack|ioredis/);
  (await import('../reading/unpack.ts')).unpacker({ encoding: 'msgpack', maxMessageSize: 1 });
  expect(loaded()).toContain('msgpack');
});
