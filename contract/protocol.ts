/** The keys of `target` that protocols share. Texts may hold `{{placeholders}}`: see `ProtocolHost.template`. */
export interface ProtocolSettings {
  url: string[];
  headers: Record<string, string>;
  subprotocols: string[];
  compress: boolean;
  auth: Record<string, string>;
  subscribe: string[];
  unsubscribe?: string[] | undefined;
  ping?: { every: number; send: string } | undefined;
  resume: boolean;
  event?: string | undefined;
  maxMessageSize: number;
}

/** How a placeholder's value is escaped, so that it stays text where it lands. */
export type Escaping = 'url' | 'json' | 'header' | 'none';

/** What more a protocol knows of a failure than its cause. */
export interface FailureDetails {
  /** The standard client would not reconnect. A scenario that sets `reconnect` does so all the same. */
  readonly isFinal?: boolean | undefined;
  /** The server's own text. It is shortened, cleared of secrets and shown with the cause. */
  readonly words?: string | undefined;
}

/** A period that is left out, or zero, is off. */
export interface Heartbeat {
  /** How often `Protocol.beat` is called. */
  readonly sendEveryMs?: number | undefined;
  /** The connection fails with `heartbeat timed out` when nothing has been read for this long. */
  readonly silenceMs?: number | undefined;
}

export interface ViewerRequest {
  /** GET when left out. */
  readonly method?: string | undefined;
  readonly url: URL;
  readonly headers?: Record<string, string> | undefined;
  /** Sent as JSON, unless a header gives another type. */
  readonly body?: string | undefined;
  /** The scenario's `joinTimeout` when left out. */
  readonly timeoutMs?: number | undefined;
  /** A long poll, which has no timeout and goes on a connection of the viewer's own. */
  readonly isHeld?: boolean | undefined;
  /** Called when the request has been written to a connection that is up. */
  readonly sent?: (() => void) | undefined;
  /** Whether it is sent again if a kept-alive connection ends before any reply. By default, only a GET is. */
  readonly mayRepeat?: boolean | undefined;
}

export interface ViewerReply {
  readonly status: number;
  header(name: string): string | undefined;
  /** With any compression undone. */
  readonly body: Buffer;
}

/** What the harness offers a protocol. A viewer is a number below `viewers`, to index typed arrays with. */
export interface ProtocolHost<Options = unknown> {
  readonly viewers: number;
  /** `Options` are the keys of `target` that the protocol itself adds. */
  readonly settings: ProtocolSettings & Options;
  /**
   * Compiles a text once. The function fills in one viewer's number, group, token and so on. `{{topic}}` is the
   * viewer's first topic, unless another is given.
   */
  template(text: string, escaping: Escaping): (viewer: number, topic?: string) => string;
  /** The URL that the viewer is connecting to, filled in. Do not change it: viewers share it. */
  url(viewer: number): URL;
  /** The bytes must not change afterwards. */
  write(viewer: number, data: Uint8Array | string): void;
  /** Upgrades a plain connection to TLS. Later writes are encrypted, and `start` is not called again. */
  secure?(viewer: number): void;
  /** The handshake is done and the first topic has been asked for. Call it once a connection, before any message. */
  opened(viewer: number): void;
  /** The server confirmed a subscription: the oldest that was asked for and not yet confirmed. */
  subscribed(viewer: number): void;
  /**
   * One whole message. The bytes need last only for the call. `id` is the protocol's own id for it, if it has one.
   * `subject` is the name that a broker sent it under.
   */
  message(viewer: number, bytes: Buffer, start: number, end: number, id?: string, subject?: string): void;
  /**
   * Says where in the bytes of `read` the next message ended, if `message` is to be given a copy of it. A message that
   * is known to end its read has an exact arrival time.
   */
  reached?(bytes: Buffer, end: number): void;
  /** Set in a probe. A transport passes the protocol inside it through this, so that its messages can be shown. */
  traceInner?<Inner>(inner: ProtocolFactory<Inner>): ProtocolFactory<Inner>;
  /**
   * Ends this viewer's connection, and calls `stop` before it returns. Failures are counted by `cause`, so keep it to
   * a few fixed words, with a status code at most.
   */
  fail(viewer: number, cause: string, how?: FailureDetails): void;
  /** Sets this connection's heartbeat, in place of any that it had. Silence is counted from this call. */
  heartbeat(viewer: number, heartbeat: Heartbeat): void;
  /** A resume was asked for, and the server did or did not honour it. Call it before `subscribed`. */
  resumed(viewer: number, hasWorked: boolean): void;
  /** The server granted less than the scenario asks for, so the run cannot pass. `what` is a few fixed words. */
  downgraded?(viewer: number, what: string): void;
  /**
   * Opens a socket to `url` within the same attempt, and calls `start` when it is up. A socket that the viewer has is
   * closed first, with a call of `stop`, so a viewer that has one may redial only before `opened`. `survives` is
   * asked when the new socket ends, and true means that the connection goes on without it.
   */
  redial(viewer: number, url: URL, survives?: () => boolean): void;
  /**
   * Makes an HTTP request with the viewer's cookies, and follows no redirect. With no whole reply, it rejects with an
   * error whose message is the cause. It never settles once the viewer's connection has ended.
   */
  request(viewer: number, request: ViewerRequest): Promise<ViewerReply>;
  /** The value of the viewer's `Cookie` header for this URL. */
  cookies(viewer: number, url: URL): string | undefined;
  /** Takes the values of a reply's `Set-Cookie` headers. */
  keepCookies(viewer: number, url: URL, setCookies: readonly string[]): void;
}

/** Turns one connection's bytes into messages. One instance serves all the viewers of a worker. */
export interface Protocol {
  /** Whether it calls `host.subscribed`. If not, events are owed from half a second after `host.opened`. */
  readonly confirms: boolean;
  /**
   * Runs before each attempt to connect, in join time. A URL replaces the viewer's for this attempt. With `null`, no
   * socket is opened and `start` is called at once. A rejection with a `ProtocolError` is a failed attempt.
   */
  prepare?(viewer: number): Promise<URL | null | undefined> | undefined;
  /**
   * The standard client's wait before it tries again, or undefined if it gives up. `failures` counts from 0, and
   * `random` is in [0, 1). Used only where the scenario has no `reconnect`.
   */
  retryMs?(viewer: number, failures: number, random: number): number | undefined;
  /** Sends a heartbeat: see `ProtocolHost.heartbeat`. */
  beat?(viewer: number): void;
  /** The TCP or TLS connection is up. */
  start(viewer: number): void;
  /** The buffer is shared by all viewers and is overwritten by the next read: copy what must be kept. */
  read(viewer: number, bytes: Buffer, start: number, end: number): void;
  /** The viewer itself is about to end its attempt or its connection, and `stop` follows. */
  breakOff?(viewer: number): void;
  /** The connection is gone. Free what it held, but keep what resuming needs. */
  stop(viewer: number): void;
  /** The viewer has left, and another will get its number. A scenario's own protocol never sees a number used twice. */
  forget?(viewer: number): void;
  /** Asks for a further topic, on a connection that is open. Viewers with several topics need it. */
  subscribe?(viewer: number, topic: string): void;
  /** Gives up a topic. Viewers that switch topics need it. */
  unsubscribe?(viewer: number, topic: string): void;
  /** Whether a subject matches one of `settings.subscribe`, filled in, by a wildcard. */
  matchesWildcard?(filter: string, subject: string): boolean;
  /** Called about every `everyMs` for each open connection. */
  readonly keepAlive?: { readonly everyMs: number; send(viewer: number): void } | undefined;
  /** Sends one message of the scenario's `writes`, for one of the viewer's topics, on a connection that is open. */
  sendMessage?(
    viewer: number,
    text: string,
    topic: string,
    /** Given for a write with `ack`. It takes the server's answer, or undefined if the connection ends first. */
    answered?: (answer: string | undefined) => void,
  ): void;
  /**
   * Within WebSocket only: the server has closed with this code. Says whether the standard client then stays away. It may
   * call `host.fail` to give a better cause.
   */
  isFinalClose?(viewer: number, code: number): boolean;
  /** The viewer is leaving on schedule: send the protocol's closing message, if it has one. */
  leave?(viewer: number): void;
  /** Takes the payload out of a parsed message, once for each distinct message. `undefined` means no event. */
  unwrap?(parsed: unknown): unknown;
  /** Every key that `unwrap` reads, at any depth. Given these, messages that differ only in unread values share one parse. */
  readonly unwrapKeys?: readonly string[] | undefined;
}

export type ProtocolFactory<Options = unknown> = (host: ProtocolHost<Options>) => Protocol;
