import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse as parseYaml, stringify } from 'yaml';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { shellWord } from '../../contract/format.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { PROTOCOL_NAMES, PROTOCOLS } from '../../loadgen/protocols/catalog.ts';
import type { ProtocolDefinition } from '../../loadgen/protocols/definition.ts';
import { schemeOf } from '../../loadgen/protocols/schemes.ts';
import { PACKAGE_ROOT } from '../../runner/package-root.ts';
import { resolveScenario } from '../scenarios.ts';

export interface InitFlags {
  readonly protocol?: string;
  readonly url?: string;
}

/** The protocol that is named, or else the first that takes the URL's scheme. */
function chosenProtocol({ protocol, url = '' }: InitFlags): [name: string, definition: ProtocolDefinition] {
  const name = protocol ?? PROTOCOL_NAMES.find((one) => PROTOCOLS[one]?.schemes[schemeOf(url)]) ?? 'websocket';
  const chosen = Object.entries(PROTOCOLS).find(([known]) => known === name);
  if (!chosen) throw new UsageError(`--protocol ${name}: ${suggestName(name, PROTOCOL_NAMES)}`);
  return chosen;
}

/** Relative where the package is installed in this project, so that the line works in a colleague's checkout too. */
function schemaReference(file: string): string {
  const url = new URL('scenarios/scenario.schema.json', PACKAGE_ROOT);
  const path = fileURLToPath(url);
  const reference = relative(dirname(resolve(file)), path);
  return path.startsWith(process.cwd() + sep) && !/\s/.test(reference) ? reference : url.href;
}

const STARTER_BODY = '{"topic":"{{topic}}","seq":{{sequence}},"ts":{{sentAt}}}';

const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trim();

function starterText(
  file: string,
  protocol: string,
  { starter, isBroker }: ProtocolDefinition,
  url = starter.url,
): string {
  const { fieldPrefix = '' } = starter;
  const { path = '/publish', lines = [], body = STARTER_BODY } = starter.publish ?? {};
  const httpOrigin = url.replace(/^ws/i, 'http').replace(/(?<=\/\/[^/?#]*)[/?#].*/s, '');
  // A broker takes publishes at the address that viewers use.
  const publish = isBroker
    ? [`protocol: ${protocol}`, `url: ${scalar(url)}`, '# auth: as for the target']
    : [`url: ${scalar(httpOrigin + path)} # each event is a POST`, ...lines];
  return `# yaml-language-server: $schema=${schemaReference(file)}
duration: 30s

target:
  protocol: ${protocol}
  url: ${scalar(url)}
  ${starter.lines.join('\n  ')}
  # Where each JSON message has its number and its timestamp, as dotted paths such as data.seq.
  fields: { sequence: ${fieldPrefix}seq, sentAt: ${fieldPrefix}ts }
  # maxSilence: 10s # the longest that a topic may be quiet

topics:
  name: load-test # ${isBroker ? 'what viewers subscribe to, and where events are published' : 'fills {{topic}} in a URL, header or message'}

# How events go in. If your server makes its own, delete this section and set target.maxSilence.
publish:
  ${publish.join('\n  ')}
  rate: 2/s
  body: '${body}'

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
  const [protocol, definition] = chosenProtocol(flags);
  const text = starterText(file, protocol, definition, flags.url);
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
  const argument = shellWord(file);
  console.log(`Wrote ${file}, a starter for ${protocol}. Next:

  1. Edit its two URLs, and its fields and body to match your messages.
  2. grandstand probe ${argument}   (one viewer and three events: shows how each was read)
  3. grandstand run ${argument}     (3,000 viewers for 30 s: gives a verdict)`);
  return 0;
}
