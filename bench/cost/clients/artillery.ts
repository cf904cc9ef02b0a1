import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Client, STAY_SECONDS } from './client.ts';
import { findProgram, PEER_CACHE } from './programs.ts';
import { askScript, scriptEnvironment, scriptPath } from './script-job.ts';

const program = findProgram('artillery');

export const artillery: Client = {
  find() {
    if (!program) return { missing: `npm install --prefix ${PEER_CACHE} --ignore-scripts artillery@2.0.21` };
    return { version: JSON.parse(readFileSync(join(realpathSync(program), '../../package.json'), 'utf8')).version };
  },

  cannot: (cell) => (cell.storm ? 'its WebSocket engine does not reconnect' : undefined),

  prepare(job) {
    const script = {
      config: {
        target: job.server.urls[0],
        processor: scriptPath('artillery.cjs'),
        ws: { perMessageDeflate: false, skipUTF8Validation: true },
        phases: [{ pause: `${job.leadMs}ms` }, { duration: `${job.joinOverMs}ms`, arrivalCount: job.viewers }],
      },
      scenarios: [
        { engine: 'ws', flow: [{ connect: { function: 'address' } }, { function: 'watch' }, { think: STAY_SECONDS }] },
      ],
    };
    writeFileSync(join(job.dir, 'script.json'), JSON.stringify(script));
    return {
      argv: [job.nodePath, program ?? '', 'run', '--quiet', 'script.json'],
      // It has one core, so more worker threads would only cost it memory.
      env: { ...scriptEnvironment(job), ARTILLERY_DISABLE_TELEMETRY: 'true', WORKERS: '1', HOME: job.dir },
    };
  },

  count: askScript,
};
