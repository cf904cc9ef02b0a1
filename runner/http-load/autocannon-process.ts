import { once } from 'node:events';
import { type AutocannonJob, AutocannonRun, type HttpLoadFigures } from './autocannon-run.ts';

export type FromAutocannon =
  | { readonly type: 'ready' }
  | { readonly type: 'progress' | 'done'; readonly figures: HttpLoadFigures; readonly shortage: string | undefined };

const REPORT_EVERY_MS = 500;

const send = (message: FromAutocannon): void => void process.send?.(message);

process.on('disconnect', () => process.exit());
send({ type: 'ready' });
const [job] = (await once(process, 'message')) as [AutocannonJob];
const load = new AutocannonRun(job);
const report = (type: 'progress' | 'done'): void => send({ type, figures: load.figures(), shortage: load.shortage });

const reports = setInterval(report, REPORT_EVERY_MS, 'progress');
await load.run();
clearInterval(reports);
report('done');
