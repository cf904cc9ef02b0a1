import { z } from 'zod';
import { loadsOf } from './loads.ts';
import { oneOrMore } from './target-schema.ts';

const counter = z
  .string()
  .regex(
    /^[A-Za-z_:][\w:]*(\{\w+="[^"\\]*"(, ?\w+="[^"\\]*")*\})?$/,
    'expected the name of a Prometheus counter, such as sent_total or sent_total{to="bus"}',
  );

/** Where a user's own system counts what it sends. The run counts the inputs and deliveries that it can see itself. */
export const amplificationSchema = z.strictObject({
  url: oneOrMore.optional().describe('The Prometheus endpoints that have the counters. A list is added together.'),
  inputs: counter
    .optional()
    .describe('A counter of inputs. Default: the publishes, writes and requests with a body that succeeded.'),
  betweenServers: counter
    .optional()
    .describe('A counter of messages between your servers, such as sent_total{to="bus"}.'),
  toViewers: counter
    .optional()
    .describe('A counter of messages to viewers. Default: the events that viewers got on the stream.'),
});

export type AmplificationSources = z.output<typeof amplificationSchema>;

/** The names of the loads whose successes are inputs. Counting reads too would make every ratio look smaller. */
export function inputLoadsOf(scenario: Parameters<typeof loadsOf>[0]): string[] {
  const loads = loadsOf(scenario).map(({ load }) => load);
  const reads = loads.filter((load) => 'rate' in load && load.body === undefined).map(({ name }) => name);
  return [...new Set(loads.map(({ name }) => name))].filter((name) => !reads.includes(name));
}
