export interface NatsFrame {
  readonly bytes: Buffer;
  /** Set for a `MSG` or `HMSG`, and not for the protocol's own lines, such as `PING`. */
  readonly subject: string | undefined;
}

const CRLF = '\r\n';
/** The last argument is the length of all that follows, headers included. */
const MESSAGE_LINE = /^H?MSG[ \t]+(\S+)[ \t].*[ \t](\d+)$/;

/** Cuts what a NATS server sends into whole frames. */
export class NatsFrames {
  #rest: Buffer = Buffer.alloc(0);

  /** The frames that these bytes complete. */
  read(bytes: Buffer): NatsFrame[] {
    const frames: NatsFrame[] = [];
    this.#rest = Buffer.concat([this.#rest, bytes]);
    for (;;) {
      const lineEnd = this.#rest.indexOf(CRLF);
      if (lineEnd < 0) return frames;
      const message = MESSAGE_LINE.exec(this.#rest.toString('latin1', 0, lineEnd));
      const end = lineEnd + CRLF.length + (message ? Number(message[2]) + CRLF.length : 0);
      if (end > this.#rest.length) return frames;
      frames.push({ bytes: this.#rest.subarray(0, end), subject: message?.[1] });
      this.#rest = this.#rest.subarray(end);
    }
  }
}
