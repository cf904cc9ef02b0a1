import { z } from 'zod';
import { loadsOf } from './load-schema.ts';
import { oneOrMore } from './target-schema.ts';

const counter = z
  .string()
  .regex(
    /^[A-Za-z_:][\w:]*(\{\w+="[^"\\]*"(, ?\w+="[^"\\]*")*\})?$/,
    'expected the name of a Prometheus counter, such as sent_total or sent_total{to="bus"}',
  );

/** Where a user's own system counts what it sends. The run counts the inputs and deliveries that it can see itself. */
export const amplificationSchema = z.strictObject({
  /** Prometheus endpoints, which are added together. */
  url: oneOrMore.optional(),
  inputs: counter.optional(),
  betweenServers: counter.optional(),
  toViewers: counter.optional(),
});

export type AmplificationSources = z.output<typeof amplificationSchema>;

/** The names of the loads whose successes are inputs. Counting reads too would flatter every ratio. */
export function inputLoadsOf(scenario: Parameters<typeof loadsOf>[0]): string[] {
  const loads = loadsOf(scenario).map(({ load }) => load);
  const reads = loads.filter((load) => 'rate' in load && load.body === undefined).map(({ name }) => name);
  return [...new Set(loads.map(({ name }) => name))].filter((name) => !reads.includes(name));
}
