import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { logTo } from '../outputs/log-file.ts';
import type { Redact } from '../secrets/secrets.ts';

const TAIL_LINES = 15;
const TAIL_BYTES = 8000;
/** Scrubbing takes the controller's time, so during the load it does little of it. */
const COPY_EVERY_MS = 250;
const COPY_BYTES = 16_000;
/** Of more than this that is still to be copied at the end, only the last part is kept. */
const MOST_LATE_BYTES = 10_000_000;
const NEWLINE = 10;

/** The bytes of a file from `from` on. If there are more than `most`, they are the whole lines among the last `most`. */
function lastBytes(file: string, from: number, most: number): { bytes: Buffer; skipped: number } {
  const fd = openSync(file, 'r');
  try {
    const { size } = fstatSync(fd);
    const start = Math.min(size, Math.max(from, size - most));
    const all = Buffer.alloc(size - start);
    readSync(fd, all, 0, all.length, start);
    // A line that is cut may hold the end of a secret, which could not be recognised.
    const bytes = start > from ? all.subarray(all.indexOf(NEWLINE) + 1 || all.length) : all;
    return { bytes, skipped: Math.max(0, size - from - bytes.length) };
  } finally {
    closeSync(fd);
  }
}

/** Where a component's output goes. It is a file and never a pipe, so that no component waits for the run to read. */
export class ComponentLog {
  /** The file that the user reads. */
  readonly file: string;
  /** The file that the component writes. */
  protected readonly rawFile: string;

  protected constructor(logDir: string, name: string, rawFile?: string) {
    this.file = join(logDir, `${name}.log`);
    this.rawFile = rawFile ?? this.file;
  }

  /** The log of a component that knows no secrets. */
  static in(logDir: string, name: string): ComponentLog {
    return new ComponentLog(logDir, name);
  }

  /** The descriptor is open only during the call. */
  withDescriptor<Value>(use: (fd: number) => Value): Value {
    const fd = openSync(this.rawFile, 'a');
    try {
      return use(fd);
    } finally {
      closeSync(fd);
    }
  }

  /** Its last lines, to follow a sentence. They may hold secrets. */
  tail(): string {
    try {
      const text = lastBytes(this.rawFile, 0, TAIL_BYTES).bytes.toString().trimEnd();
      return text && ` The end of ${this.file}:\n${text.split('\n').slice(-TAIL_LINES).join('\n')}`;
    } catch (error) {
      return ` Its log could not be read: ${messageOf(error)}`;
    }
  }
}

/** The component writes to a private file, whose lines are copied to the log without their secrets. */
export class ScrubbedLog extends ComponentLog {
  readonly #append: (lines: string) => void;
  readonly #rawFd: number;
  readonly #timer: NodeJS.Timeout;
  readonly #buffer = Buffer.alloc(COPY_BYTES);
  #copiedBytes = 0;

  constructor(logDir: string, name: string, rawFile: string, redact: Redact) {
    super(logDir, name, rawFile);
    closeSync(openSync(this.file, 'a'));
    this.#append = logTo(this.file, redact);
    this.#rawFd = openSync(rawFile, 'a+');
    this.#timer = setInterval(() => this.#copySome(), COPY_EVERY_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    closeSync(this.#rawFd);
    const { bytes, skipped } = lastBytes(this.rawFile, this.#copiedBytes, MOST_LATE_BYTES);
    if (skipped > 0) this.#append(`[${skipped} bytes of output are left out here]`);
    if (bytes.length > 0) this.#append(bytes.toString().replace(/\n$/, ''));
  }

  #copySome(): void {
    // A shell's `> /dev/stdout` empties the file.
    if (fstatSync(this.#rawFd).size < this.#copiedBytes) this.#copiedBytes = 0;
    const bytes = this.#buffer.subarray(0, readSync(this.#rawFd, this.#buffer, 0, COPY_BYTES, this.#copiedBytes));
    const end = bytes.lastIndexOf(NEWLINE);
    if (end >= 0) this.#append(bytes.toString('utf8', 0, end));
    this.#copiedBytes += end + 1;
  }
}
