import { counted, formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { missedBudgets } from './same-failure.ts';
import type { Candidate, Findings, KeptFault } from './search.ts';

/** The names and times of the original run's faults, by their numbers. */
export type FaultRecords = ReadonlyMap<number, Result['faults'][number] | undefined>;

const MOST_NAMED = 3;

const sizeOf = ({ faults, viewers }: Candidate): string =>
  `${faults.length === 0 ? 'no faults' : counted(faults.length, 'fault')} and ${counted(viewers, 'viewer')}`;

function faultLine({ number, is, forMs }: KeptFault, records: FaultRecords): string {
  const { name = is, plannedAt = null } = records.get(number) ?? {};
  return `${name} at ${formatMs(plannedAt)}${forMs > 0 ? ` for ${formatMs(forMs)}` : ''}`;
}

export function candidateWords(candidate: Candidate, records: FaultRecords): string {
  const named = candidate.faults.length > MOST_NAMED ? [] : candidate.faults.map((fault) => faultLine(fault, records));
  return sizeOf(candidate) + (named.length > 0 ? ` (${named.join('; ')})` : '');
}

export function outcomeWords(result: Result, isSame: boolean): string {
  if (isSame) return 'fails the same way';
  if (result.verdict === 'fail') return `fails in another way (${missedBudgets(result).join('; ')})`;
  return result.verdict === 'pass' ? 'passes' : 'misses no budget, and is inconclusive';
}

/** What the search found, in lines for the terminal and for the head of the saved file. */
export function findingsWords(findings: Findings, start: Candidate, original: Result, records: FaultRecords): string[] {
  const { best, tries, repeats, failedRepeats, isComplete } = findings;
  const spent = `${tries} ${tries === 1 ? 'try' : 'tries'}`;
  return [
    best === start
      ? `Nothing smaller than ${sizeOf(start)} failed the same way in ${spent}.`
      : `Shrunk from ${sizeOf(start)} to ${sizeOf(best)} in ${spent}.`,
    ...best.faults.map((fault) => `  Fault ${fault.number}: ${faultLine(fault, records)}`),
    ...(best.faults.length > 0
      ? []
      : ['It fails with no faults at all. They are not the cause, unless the first run left the system broken.']),
    `It misses: ${missedBudgets(original).join('; ')}`,
    repeats === 0
      ? 'It failed once, and was not run again.'
      : `Run again, it failed that way ${failedRepeats} of ${counted(repeats, 'time')}.`,
    ...(isComplete ? [] : ['The search was not finished, so a smaller scenario may fail too.']),
  ];
}
