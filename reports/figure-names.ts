/** Figures in words, for a reader who has never seen a scenario. */

const NAMES = new Map(
  Object.entries({
    deliveryAge: 'Delivery age',
    arrivedAge: 'Age of what arrived',
    switchTime: 'Switch time',
    joinTime: 'Join time',
    resyncTime: 'Resync time',
    publishWait: 'Wait to publish',
    recoveryTime: 'Recovery time after a fault',
    'viewers.failed': 'Failed joins',
    'viewers.joined': 'Viewers that joined',
    'viewers.peak': 'Peak viewers',
    'deliveries.lost': 'Lost deliveries',
    'deliveries.duplicated': 'Duplicated deliveries',
    'deliveries.reordered': 'Deliveries out of order',
    'deliveries.misrouted': 'Misrouted deliveries',
    'deliveries.corrupted': 'Corrupted deliveries',
    'deliveries.recovered': 'Recovered deliveries',
    'events.refused': 'Refused publishes',
    'events.unsent': 'Events never sent',
    'switches.total': 'Switches of topic',
    'switches.failed': 'Failed switches',
    lost: 'Lost deliveries',
    'resyncs.total': 'Resyncs',
    'resyncs.gap': 'Resyncs after a gap',
    'resyncs.reconnect': 'Resyncs after a reconnect',
    'resyncs.correction': 'Resyncs after a correction',
    'resyncs.perViewerMinute': 'Resyncs per viewer-minute',
    'snapshots.hitRate': 'Snapshot hit rate',
    'snapshots.failed': 'Failed snapshot requests',
    'snapshots.originFetches': 'Fetches from the origin',
    slowDrops: 'Slow viewers dropped',
    disconnects: 'Unplanned disconnects',
    wrongState: 'Viewers with a wrong picture',
    silences: 'Silences',
    'system.peakUnreadBytes': 'Most data left unread',
    'system.foldDivergences': 'States that differ from the log',
    'system.logMismatches': 'Events misplaced in the log',
    'system.crashes': 'Crashes',
    'generator.lag': 'Generator lag',
  }),
);

const SCOPE_NAMES: Record<string, string> = { groups: 'group ', gateways: '', windows: 'window ', faults: 'fault ' };
const FAULT_WINDOWS = /^(before|during|after)$/;

export interface ScopedFigure {
  /** Such as `groups` or `undisturbed`. Empty for a figure of the whole run. */
  readonly section: string;
  /** The group, gateway, window or fault. */
  readonly owner: string | undefined;
  /** The path within that scope. */
  readonly figure: string;
}

/** Splits the keys that lead to a figure into whose it is and what it is. */
export function scopeOf(keys: readonly string[]): ScopedFigure {
  const [section = '', owner] = keys;
  if (Object.hasOwn(SCOPE_NAMES, section)) return { section, owner, figure: keys.slice(2).join('.') };
  if (section === 'undisturbed') return { ...scopeOf(keys.slice(1)), section };
  return { section: '', owner: undefined, figure: keys.join('.') };
}

/** Names a figure or a latency of the whole run. One with no name of its own keeps its path. */
export function nameOfFigure(path: string): string {
  const [, tag, series = path, percentile] =
    /^(?:tags\.(.+)\.(?=deliveryAge))?(.+?)(?:\.(p\d+|max))?$/.exec(path) ?? [];
  const name = NAMES.get(series);
  if (name === undefined) return path;
  const subject = tag === undefined ? name : `${name} of a ${tag}`;
  if (percentile === 'max') return `Worst ${subject.toLowerCase()}`;
  return percentile === undefined ? subject : `${subject} ${percentile.replace('p999', 'p99.9')}`;
}

export function nameOfScoped({ section, owner, figure }: ScopedFigure): string {
  if (section === 'windows' && FAULT_WINDOWS.test(owner ?? '')) return `${nameOfFigure(figure)} ${owner} faults`;
  const scopes = [
    ...(owner === undefined ? [] : [`${SCOPE_NAMES[section] ?? 'group '}${owner}`]),
    ...(section === 'undisturbed' ? ['undisturbed'] : []),
  ];
  return nameOfFigure(figure) + (scopes.length > 0 ? ` (${scopes.join(', ')})` : '');
}
