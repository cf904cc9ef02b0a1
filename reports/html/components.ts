import { formatBytes, formatCount } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { growthWords, readingNotes } from '../components.ts';
import type { Content } from '../markup.ts';
import { componentsOf } from '../timeline-csv.ts';
import { anchored, idOf, section, table, withNote } from './blocks.ts';

const HEADER = ['Component', 'Mean cores', 'Peak cores', 'Peak memory', 'Memory growth'];
const NOTE =
  'Each component counts with all its child processes. Memory growth is the rise while it was warm and the audience was steady, so it points to a leak. It takes a run of 30 s or more after the last join.';

/** The generator has no figures of this kind, and nor has a modelled or an older result, so the timeline stands in. */
function cellsFromTimeline({ points }: Result['timeline'], name: string): Content[] {
  const uses = points.flatMap(({ resources }) => resources[name] ?? []);
  return [
    name,
    formatCount(uses.reduce((sum, { cpu }) => sum + cpu, 0) / uses.length),
    formatCount(uses.reduce((peak, { cpu }) => Math.max(peak, cpu), 0)),
    formatBytes(uses.reduce((peak, { memoryBytes }) => Math.max(peak, memoryBytes), 0)),
    formatBytes(null),
  ];
}

export function componentTable({ components, timeline }: Result): Content {
  const others = componentsOf(timeline).filter((name) => !Object.hasOwn(components, name));
  const rows = [
    ...Object.entries(components).map(([name, component]) => [
      withNote(anchored(idOf('row', `components.${name}`), name), readingNotes(component).join(', ')),
      formatCount(component.cpu),
      formatCount(component.peakCpu),
      formatBytes(component.memory),
      growthWords(component) ?? formatBytes(null),
    ]),
    ...others.map((name) => cellsFromTimeline(timeline, name)),
  ];
  return rows.length > 0 && section('Components', NOTE, table(HEADER, rows));
}
