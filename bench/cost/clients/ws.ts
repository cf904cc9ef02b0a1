import { createRequire } from 'node:module';
import type { Client } from './client.ts';
import { askScript, scriptEnvironment, scriptPath } from './script-job.ts';

export const ws: Client = {
  find: () => ({ version: createRequire(import.meta.url)('ws/package.json').version }),
  prepare: (job) => ({ argv: [job.nodePath, scriptPath('ws.js')], env: scriptEnvironment(job) }),
  count: askScript,
};
