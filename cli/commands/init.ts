import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse as parseYaml, stringify } from 'yaml';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { PROTOCOL_NAMES, type ProtocolName } from '../../contract/target-schema.ts';
import { PACKAGE_ROOT } from '../../runner/package-root.ts';
import { resolveScenario } from '../scenarios.ts';

export interface InitFlags {
  readonly protocol?: string;
  readonly url?: string;
}

interface Starter {
  readonly url: string;
  /** The schemes that mean this protocol when none is named. */
  readonly schemes: RegExp;
  /** The lines of `target` that are particular to it. */
  readonly target: readonly string[];
  /** A broker takes publishes at the address that viewers use. */
  readonly isBroker?: true;
}

const AUTHORIZATION = `# headers: { Authorization: "Bearer \${TOKEN}" }`;

const STARTERS: Record<ProtocolName, Starter> = {
  websocket: {
    url: 'ws://127.0.0.1:8080/live',
    schemes: /^wss?:/i,
    target: [AUTHORIZATION, `# subscribe: '{"join":"{{topic}}"}' # sent once the socket is open`],
  },
  sse: {
    url: 'http://127.0.0.1:8080/live',
    schemes: /^https?:/i,
    target: [AUTHORIZATION, '# event: update # read only the events of this name'],
  },
  'socket.io': {
    url: 'http://127.0.0.1:3000',
    schemes: /^(https?|wss?):/i,
    target: [
      `# auth: { token: "\${TOKEN}" }`,
      '# subscribe: [join, "{{topic}}"] # emitted on each connection',
      '# event: update # read only the events of this name',
    ],
  },
  nats: {
    url: 'nats://127.0.0.1:4222',
    schemes: /^(nats|tls):/i,
    target: [`# auth: { token: "\${TOKEN}" }`],
    isBroker: true,
  },
  mqtt: {
    url: 'mqtt://127.0.0.1:1883',
    schemes: /^mqtts?:/i,
    target: [`# auth: { username: load-test, password: "\${PASSWORD}" }`],
    isBroker: true,
  },
};

function protocolOf({ protocol, url }: InitFlags): ProtocolName {
  if (protocol === undefined)
    return PROTOCOL_NAMES.find((name) => STARTERS[name].schemes.test(url ?? '')) ?? 'websocket';
  const known = PROTOCOL_NAMES.find((name) => name === protocol);
  if (known === undefined) throw new UsageError(`--protocol ${protocol}: ${suggestName(protocol, PROTOCOL_NAMES)}`);
  return known;
}

/** Relative where the package is installed in this project, so that the line works in a colleague's checkout too. */
function schemaReference(file: string): string {
  const url = new URL('scenarios/scenario.schema.json', PACKAGE_ROOT);
  const path = fileURLToPath(url);
  const reference = relative(dirname(resolve(file)), path);
  return path.startsWith(process.cwd() + sep) && !/\s/.test(reference) ? reference : url.href;
}

const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trim();

function starterText(file: string, protocol: ProtocolName, url: string): string {
  const { target, isBroker } = STARTERS[protocol];
  const httpOrigin = url.replace(/^ws/i, 'http').replace(/(?<=\/\/[^/?#]*)[/?#].*/s, '');
  const publish = isBroker
    ? [`protocol: ${protocol}`, `url: ${scalar(url)}`, '# auth: as for the target']
    : [`url: ${scalar(`${httpOrigin}/publish`)} # each event is a POST`];
  return `# yaml-language-server: $schema=${schemaReference(file)}
duration: 30s

target:
  protocol: ${protocol}
  url: ${scalar(url)}
  ${target.join('\n  ')}
  # Where each JSON message has its number and its timestamp, as dotted paths such as data.seq.
  fields: { sequence: seq, sentAt: ts }
  # maxSilence: 10s # the longest that a topic may be quiet

topics:
  name: load-test # ${isBroker ? 'what viewers subscribe to, and where events are published' : 'fills {{topic}} in a URL, header or message'}

# How events go in. If your server makes its own, delete this section and set target.maxSilence.
publish:
  ${publish.join('\n  ')}
  rate: 2/s
  body: '{"topic":"{{topic}}","seq":{{sequence}},"ts":{{sentAt}}}'

viewers:
  - { name: steady, count: 1000, over: 5s }
  - { name: burst, count: 2000, at: 15s, over: 3s }

# A failed join, a disconnect, or a lost, duplicated or reordered event fails the run with no budget here.
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
`;
}

/** Writes a starter scenario, and never over a file that is there. */
export async function init(named: string | undefined, flags: InitFlags): Promise<number> {
  const file = named ?? 'grandstand.yaml';
  if (!/\.ya?ml$/i.test(file)) throw new UsageError(`The starter is YAML, so ${file} must end in .yaml or .yml.`);
  const protocol = protocolOf(flags);
  const text = starterText(file, protocol, flags.url ?? STARTERS[protocol].url);
  // A URL that does not fit the protocol is refused now, with the words that a run would use.
  await resolveScenario({ name: 'starter', ...parseYaml(text) }, { baseDir: process.cwd() });
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw new UsageError(
      code === 'EEXIST' && syscall === 'open'
        ? `${file} is there already, and was left as it is. Name another file.`
        : `${file} could not be written: ${messageOf(error)}`,
    );
  }
  const argument = /^[\w./-]+$/.test(file) ? file : `'${file.replaceAll("'", "'\\''")}'`;
  console.log(`Wrote ${file}, a starter for ${protocol}. Next:

  1. Edit its two URLs, and its fields and body to match your messages.
  2. grandstand probe ${argument}   (one viewer and three events: shows how each was read)
  3. grandstand run ${argument}     (3,000 viewers for 30 s: gives a verdict)`);
  return 0;
}
