import type { Driver, DriverHost, ViewerTurn } from '../../contract/driver.ts';
import { deriveSeed, drawAt, type Random, seededRandom } from '../../contract/random.ts';
import type { Receipt } from '../../stack-api/wire.ts';
import type { PlaybackOptions } from './design.ts';
import type { ListenerHistory } from './history.ts';
import { type Action, inputsPath, playsIn } from './inputs.ts';
import { type Absence, nextCommand, playedOn, returnFrom, somePositionMs } from './listener-actions.ts';
import type { Screen } from './screen.ts';

const DEVICES = 3;
const HEARTBEAT_STATUSES = [200, 409];

type DeviceTurn = ViewerTurn<Screen>;

interface Answer {
  readonly status: number;
  /** Null unless the input is known to have been applied. */
  readonly sequence: number | null;
}

/** Drives the devices of one worker. What each sent, and each resume that it showed, goes in its listener's history. */
export function driver({
  seed,
  topics,
  options,
}: DriverHost<PlaybackOptions>): Driver<Screen, Map<string, ListenerHistory>> {
  const histories = new Map<string, ListenerHistory>();
  const absences = new Map<number, Absence>();

  function historyOf(listener: string): ListenerHistory {
    const history = histories.get(listener) ?? { heartbeats: [], sent: [], resumes: [] };
    histories.set(listener, history);
    return history;
  }
  const deviceOf = ({ viewer }: DeviceTurn): number => Math.floor(viewer.number / topics.length);
  const randomOf = ({ viewer, dueAtMs }: DeviceTurn, purpose: string): Random =>
    seededRandom(seed, `${purpose} ${viewer.number} ${dueAtMs}`);
  const skewMsOf = (listener: string, device: number): number =>
    Math.round((2 * drawAt(deriveSeed(seed, `clock ${listener}`), device) - 1) * options.clockSkew);

  /** Stamps the action with the device's clock as it was when the turn was due. */
  async function send(turn: DeviceTurn, name: string, device: number, action: Action): Promise<Answer> {
    const { viewer, dueAtMs, dueAtEpochMs } = turn;
    const isHeartbeat = action.kind === 'heartbeat';
    const { status, body } = await turn.send({
      name,
      url: inputsPath(viewer.topic),
      expect: isHeartbeat ? HEARTBEAT_STATUSES : undefined,
      body: {
        id: `${name}-${viewer.number}-${dueAtMs}`,
        sentAt: dueAtEpochMs,
        device,
        deviceClockMs: dueAtEpochMs + skewMsOf(viewer.topic, device),
        action,
      },
    });
    if (status >= 400 && status < 500) return { status, sequence: null };
    const sequence = status === 200 ? (JSON.parse(body) as Receipt).sequence : null;
    historyOf(viewer.topic).sent.push({ kind: action.kind, device, played: playsIn(action), sequence });
    if (sequence !== null && !isHeartbeat && device === deviceOf(turn))
      turn.expectShown((screen) => screen.sequence >= sequence);
    return { status, sequence };
  }

  async function command(turn: DeviceTurn): Promise<void> {
    if (!turn.viewer.isLive) return;
    await send(turn, 'command', deviceOf(turn), nextCommand(turn.viewer.state.playback, randomOf(turn, 'command')));
  }

  async function heartbeat(turn: DeviceTurn): Promise<void> {
    const device = deviceOf(turn);
    const { sequence: seen, playback } = turn.viewer.state;
    const { owner, status, version } = playback;
    if (!turn.viewer.isLive || owner !== device || status !== 'playing') return;
    const random = randomOf(turn, 'heartbeat');
    // A delayed heartbeat matters only if a command overtakes it. That is rare by chance, so such a command is sent.
    if (random() < options.delayedHeartbeats)
      await send(turn, 'overtaking', (device + 1) % DEVICES, { kind: random() < 0.5 ? 'pause' : 'take-over' });
    const action: Action = { kind: 'heartbeat', version, positionMs: somePositionMs(random) };
    const answer = await send(turn, 'heartbeat', device, action);
    if (!HEARTBEAT_STATUSES.includes(answer.status)) return;
    turn.record('heartbeatsRefused', answer.sequence === null);
    historyOf(turn.viewer.topic).heartbeats.push({ seen, sequence: answer.sequence });
  }

  async function offline(turn: DeviceTurn): Promise<void> {
    const { number, isLive, state } = turn.viewer;
    const absence = absences.get(number);
    if (!isLive) {
      absences.set(number, playedOn(absence ?? { playback: state.playback, played: [] }, randomOf(turn, 'offline')));
    } else if (absence !== undefined) {
      absences.delete(number);
      turn.record('offlinePlays', absence.played.length);
      await send(turn, 'offline', deviceOf(turn), returnFrom(absence));
    }
  }

  return {
    writes: { command, heartbeat, offline },
    shown(screen, previous) {
      if (previous.playback.status !== 'paused' || screen.playback.status !== 'playing') return;
      historyOf(screen.listener).resumes.push({ after: previous.sequence, by: screen.sequence });
    },
    notes: () => histories,
  };
}
