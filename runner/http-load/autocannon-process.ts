import { once } from 'node:events';
import { Cannonade, type HttpLoadFigures, type Order } from './cannonade.ts';

export type FromAutocannon =
  | { readonly type: 'ready' }
  | { readonly type: 'progress' | 'done'; readonly figures: HttpLoadFigures; readonly shortage: string | undefined };

const REPORT_EVERY_MS = 500;

const send = (message: FromAutocannon): void => void process.send?.(message);

process.on('disconnect', () => process.exit());
send({ type: 'ready' });
const [order] = (await once(process, 'message')) as [Order];
const cannonade = new Cannonade(order);
const report = (type: 'progress' | 'done'): void =>
  send({ type, figures: cannonade.figures(), shortage: cannonade.shortage });

const reports = setInterval(report, REPORT_EVERY_MS, 'progress');
await cannonade.run();
clearInterval(reports);
report('done');
