import { z } from 'zod';
import { command } from './fault-schema.ts';
import { pathName } from './load-schema.ts';
import { count, positiveTimeMs } from './quantity-schemas.ts';

const text = z.union([z.string(), z.number().transform(String)]);

const component = z.strictObject({
  run: command.optional().describe('The command that is the component. The run starts it, and stops it at the end.'),
  env: z.record(z.string(), text).optional().describe("Environment variables for run, beside the run's own."),
  cwd: z.string().optional().describe("The folder that its commands run in. The scenario's folder by default."),
  ready: z.string().optional().describe('An http://, https:// or tcp:// URL that answers once the component serves.'),
  readyTimeout: positiveTimeMs.optional().describe('The longest wait for ready to answer. Default 60s.'),
  kill: command.optional().describe('The command that crashes a component that the run did not start.'),
  stop: command
    .optional()
    .describe('The command that stops it gently, for rollingRestart. The same as kill by default.'),
  start: command.optional().describe('The command that brings it back after kill or stop.'),
  pause: command.optional().describe('The command that freezes a component that the run did not start.'),
  resume: command.optional().describe('The command that ends pause.'),
  pid: count.optional().describe("The id of a process on this machine, whose CPU and memory are the component's."),
  metrics: z.string().optional().describe("A URL that gives the component's CPU and memory in Prometheus's format."),
});

const proxy = z.strictObject({
  listen: text.describe('The host:port that clients connect to. A port alone is on 127.0.0.1.'),
  to: text.describe('The host:port that their connections are passed on to. A port alone is on 127.0.0.1.'),
});

/** The keys by which a scenario declares the parts of the user's own system. */
export const partKeys = {
  components: z
    .record(pathName, component)
    .optional()
    .describe('The processes of your system, by name, for the run to start, break and watch.'),
  proxies: z
    .record(pathName, proxy)
    .optional()
    .describe('TCP proxies, by name, that the run puts on the links of your system so that faults can act on them.'),
};

export type DeclaredComponent = z.output<typeof component>;
export type DeclaredProxy = z.output<typeof proxy>;
export type DeclaredParts = z.output<z.ZodObject<typeof partKeys>>;
