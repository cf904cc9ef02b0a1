import { once } from 'node:events';
import { type AutocannonJob, type AutocannonRun, startAutocannon } from './autocannon-run.ts';

export type FromAutocannon =
  { readonly type: 'ready' } | ({ readonly type: 'progress' | 'done' } & ReturnType<AutocannonRun['report']>);

const REPORT_EVERY_MS = 500;

const send = (message: FromAutocannon): void => void process.send?.(message);

process.on('disconnect', () => process.exit());
send({ type: 'ready' });
const [job] = (await once(process, 'message')) as [AutocannonJob];
const load = startAutocannon(job);
const report = (type: 'progress' | 'done'): void => send({ type, ...load.report() });

const reports = setInterval(report, REPORT_EVERY_MS, 'progress');
await load.done;
clearInterval(reports);
report('done');
