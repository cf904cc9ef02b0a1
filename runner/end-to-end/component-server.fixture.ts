import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { PortClaims } from '../../stack/processes/ports.ts';
import { scratchDir } from './cli.fixture.ts';

/**
 * Streams what is posted. It starts a child in a session of its own, notes both ids
 * in the file `pids`, and is not ready while the file `down` exists.
 */
const SERVER = `
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
const child = spawn('sleep', ['120'], { detached: true, stdio: 'ignore' });
appendFileSync('pids', process.pid + ' ' + child.pid + ' ');
console.log('starting with', process.env.DB_PASSWORD);
const viewers = new Set();
createServer(async (request, response) => {
  if (request.url === '/health') return response.writeHead(existsSync('down') ? 503 : 204).end();
  if (request.url === '/crash') process.exit(7);
  if (request.method === 'GET') {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    return viewers.add(response);
  }
  const event = await text(request);
  for (const viewer of viewers) viewer.write('data: ' + event + '\\n\\n');
  response.end();
}).listen(Number(process.env.PORT), '127.0.0.1');
`;

/** A folder with that server in it, and a short scenario that starts it as `edge` behind the proxy `front`. */
export async function componentServer({ onTestFinished }: TestContext) {
  const [cwd, claims] = [scratchDir(), new PortClaims()];
  onTestFinished(() => claims.release());
  writeFileSync(join(cwd, 'server.mjs'), SERVER);
  async function component() {
    const PORT = await claims.claim();
    // The shell stays between the run and the server, as npm does.
    const run = ['sh', '-c', `"${process.execPath}" server.mjs; exit $?`];
    return { run, cwd, env: { PORT, DB_PASSWORD: 'correct-horse-battery' }, ready: `http://127.0.0.1:${PORT}/health` };
  }
  const [edge, listen] = [await component(), await claims.claim()];
  const origin = `http://127.0.0.1:${edge.env.PORT}`;
  const scenario = {
    duration: '2s',
    components: { edge },
    proxies: { front: { listen, to: edge.env.PORT } },
    target: { protocol: 'sse', url: `http://127.0.0.1:${listen}/`, fields: { sequence: 'seq', sentAt: 'ts' } },
    publish: { url: origin, rate: '20/s' },
    viewers: [{ name: 'all', count: 5 }],
    generator: { maxLag: '30s' },
  };
  const pids = () => readFileSync(join(cwd, 'pids'), 'utf8').trim().split(' ').map(Number);
  return { scenario, edge, component, origin, cwd, pids };
}
