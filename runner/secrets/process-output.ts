/** Only an entry point guards its process. The library never does, since its process is its caller's. */

import { StringDecoder } from 'node:string_decoder';
import { type Redact, Secrets } from './secrets.ts';

/** The logins of the agents' NATS server, which every command and worker inherits. */
const OWN_VARIABLES = ['GRANDSTAND_NATS_TOKEN', 'GRANDSTAND_NATS_PASSWORD'];
const LONGEST_HELD_LINE = 1 << 20;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Node's console colours what it inspects.
const COLOURS_AND_LINE_RETURNS = /\x1b\[[\d;]*m|\r(?=\n)/g;
const CONTROLS = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

let guarded: Secrets | undefined;
let writePastGuard: ((text: string) => void) | undefined;

/** Gives the set to add a scenario's secrets to. If the process's output is guarded, it is the guard's own set. */
export function secretsForScenario(): Secrets {
  if (guarded) return guarded;
  const secrets = new Secrets();
  for (const name of OWN_VARIABLES) secrets.addVariable({ name, value: process.env[name] ?? '' });
  return secrets;
}

/** Leaves nothing that a terminal would obey, other than line ends and tabs. */
function withoutControls(text: string): string {
  return text
    .replace(COLOURS_AND_LINE_RETURNS, '')
    .replace(CONTROLS, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

type Done = (error?: Error | null) => void;

/** A secret may be written in pieces, so a line is held until it ends, an empty text is written, or the process exits. */
function guardStream(stream: NodeJS.WriteStream, redact: Redact): void {
  const write = stream.write.bind(stream);
  const decoder = new StringDecoder();
  let held = '';
  stream.write = (chunk: string | Uint8Array, encodingOrDone?: BufferEncoding | Done, done?: Done): boolean => {
    const isEncoding = typeof encodingOrDone === 'string';
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, isEncoding ? encodingOrDone : 'utf8') : chunk;
    const text = held + decoder.write(bytes);
    const end = chunk.length === 0 || text.length > LONGEST_HELD_LINE ? text.length : text.lastIndexOf('\n') + 1;
    held = text.slice(end);
    return write(withoutControls(redact(text.slice(0, end))), isEncoding ? done : (encodingOrDone ?? done));
  };
  process.on('exit', () => held && stream.write(''));
}

/** From now on, all that this process prints is scrubbed of secrets and of control characters. */
export function guardOutput(scrubber: 'redact' | 'redactKnown'): Secrets {
  guarded = secretsForScenario();
  writePastGuard = process.stdout.write.bind(process.stdout);
  for (const stream of [process.stdout, process.stderr]) guardStream(stream, guarded[scrubber]);
  return guarded;
}

/** Writes past the guard. Only the status line may, since it moves the cursor and quotes no outside text. */
export function writeUnguarded(text: string): void {
  if (writePastGuard) writePastGuard(text);
  else process.stdout.write(text);
}
