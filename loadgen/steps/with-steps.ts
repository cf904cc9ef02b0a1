import { messageOf } from '../../contract/errors.ts';
import type { Protocol, ProtocolFactory, ProtocolHost } from '../../contract/protocol.ts';
import type { PlannedStep, Step } from '../../contract/steps.ts';
import { ProtocolError } from '../http/protocol-error.ts';
import { overWebSocket } from '../protocols/over-websocket.ts';
import { plainMessages } from '../protocols/websocket.ts';
import type { Recorder } from '../tally/tally.ts';
import type { ViewerTexts } from '../worker/viewer-code.ts';
import { type Action, compileActions } from './actions.ts';
import { Conversation } from './conversation.ts';
import { StepMeter, type StepMeterParts } from './step-meter.ts';

export interface StepParts extends StepMeterParts, Pick<ViewerTexts, 'renewToken' | 'replyTo'> {
  readonly recorder: Recorder;
  /** `target.steps` as written, if it has functions. */
  readonly written: readonly Step[] | undefined;
  /** Adds the trace of a protocol's bytes. Steps' requests stay out of it, since they are full of credentials. */
  traced(create: ProtocolFactory): ProtocolFactory;
}

/** What each connection does before its protocol subscribes: it gets a fresh token, and takes the steps. */
class Login {
  readonly protocol: Protocol;
  readonly #parts: StepParts;
  readonly #host: ProtocolHost;
  readonly #meter: StepMeter;
  readonly #steps: readonly PlannedStep[];
  readonly #actions: (Action | undefined)[];

  constructor(parts: StepParts, host: ProtocolHost, create: ProtocolFactory) {
    const meter = new StepMeter(parts);
    this.#parts = parts;
    this.#host = host;
    this.#meter = meter;
    this.#steps = parts.plan.target.steps ?? [];
    this.#actions = compileActions(this.#steps, parts.written, parts.values);
    const talking = { ...parts, meter, act: this.#act.bind(this) };
    // Validation allows steps after `connect` on the plain WebSocket protocol alone.
    const factory = this.#steps.some(({ isConnected }) => isConnected)
      ? overWebSocket((inner) => new Conversation(talking, inner, plainMessages(inner)).protocol())
      : create;
    const protocol = parts.traced(factory)({
      ...host,
      fail(viewer, cause, how) {
        const turn = meter.turnOf(viewer);
        const named = turn && meter.fail(turn, new ProtocolError(cause, how));
        host.fail(viewer, named?.message ?? cause, named?.how ?? how);
      },
    });
    const prepare = protocol.prepare?.bind(protocol);
    const stop = protocol.stop.bind(protocol);
    const forget = protocol.forget?.bind(protocol);
    // The protocol is added to, and not wrapped, so that a delivery passes through nothing more.
    this.protocol = Object.assign(protocol, {
      prepare: async (viewer: number) => ((await this.#beforeConnect(viewer)) ? prepare?.(viewer) : undefined),
      breakOff: (viewer: number) => meter.breakOff(viewer),
      stop(viewer: number): void {
        const turn = meter.turnOf(viewer);
        const awaited = turn?.step.expect ? 'the expected message' : 'an answer';
        if (turn) meter.fail(turn, new ProtocolError(`the attempt ended without ${awaited}`));
        stop(viewer);
      },
      forget(viewer: number): void {
        parts.values.forget(viewer);
        forget?.(viewer);
      },
    });
  }

  /** False if the attempt has ended meanwhile. */
  async #beforeConnect(viewer: number): Promise<boolean> {
    if (this.#parts.renewToken && !(await this.#renewToken(viewer))) return false;
    for (const step of this.#steps) if (!step.isConnected && !(await this.#act(viewer, step))) return false;
    try {
      this.#host.url(viewer);
    } catch {
      throw new ProtocolError('target.url is not valid once it is filled in');
    }
    return true;
  }

  /** The time that the scenario's own code takes, and its failure, are the generator's. */
  async #renewToken(viewer: number): Promise<boolean> {
    const { renewToken, table, clock, recorder } = this.#parts;
    const epoch = table.epoch[viewer];
    const beganAtMs = clock.now();
    try {
      await renewToken!(viewer);
    } catch (error) {
      const cause = messageOf(error).replace(/viewer [\d,]+/, 'a viewer');
      recorder.count(viewer, `cause:viewerSetupFailed:${cause}`, beganAtMs, 1);
      throw new ProtocolError('target.tokens failed');
    }
    if (table.epoch[viewer] !== epoch) return false;
    table.waitedMs[viewer]! += clock.now() - beganAtMs;
    return true;
  }

  async #act(viewer: number, step: PlannedStep): Promise<boolean> {
    const { clock } = this.#parts;
    const meter = this.#meter;
    const turn = meter.begin(viewer, step);
    const outcome = await this.#actions[this.#steps.indexOf(step)]!(viewer, async (request) => {
      // A function may go on after its attempt has ended, and must not then act for the next one.
      if (meter.turnOf(viewer) !== turn) throw new ProtocolError('the attempt has ended');
      // As in a browser, even a POST is sent again if the server had closed the idle connection that it took.
      const reply = await this.#host.request(viewer, { ...request, mayRepeat: true });
      turn.lagMs += clock.lagMs;
      return reply;
    }).catch((error: ProtocolError) => error);
    if (meter.turnOf(viewer) !== turn) return false;
    if (outcome instanceof Error) throw meter.fail(turn, outcome);
    if (step.isFunction) clock.stamp(0);
    meter.succeed(turn, outcome);
    return true;
  }
}

export function withSteps(create: ProtocolFactory, parts: StepParts): ProtocolFactory {
  return (host) => new Login(parts, host, create).protocol;
}
