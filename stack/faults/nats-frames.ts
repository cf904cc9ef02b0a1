export interface NatsFrame {
  readonly bytes: Buffer;
  /** Set for a `MSG` or `HMSG`, and not for the protocol's own lines, such as `PING`. */
  readonly subject: string | undefined;
}

const CRLF = '\r\n';
/** The last argument is the length of all that follows, headers included. */
const MESSAGE_LINE = /^H?MSG[ \t]+(\S+)[ \t].*[ \t](\d+)$/;

/** Cuts what a NATS server sends into whole frames. The function gives the frames that its bytes complete. */
export function natsFrameReader(): (bytes: Buffer) => NatsFrame[] {
  let rest: Buffer = Buffer.alloc(0);
  return (bytes) => {
    const frames: NatsFrame[] = [];
    rest = Buffer.concat([rest, bytes]);
    for (;;) {
      const lineEnd = rest.indexOf(CRLF);
      if (lineEnd < 0) return frames;
      const message = MESSAGE_LINE.exec(rest.toString('latin1', 0, lineEnd));
      const end = lineEnd + CRLF.length + (message ? Number(message[2]) + CRLF.length : 0);
      if (end > rest.length) return frames;
      frames.push({ bytes: rest.subarray(0, end), subject: message?.[1] });
      rest = rest.subarray(end);
    }
  };
}
