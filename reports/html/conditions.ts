/** The end of the report: how far the measurement can be trusted, and how to make it again. */

import { formatBytes, formatCount, formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { facts, fileLink, list, machineFacts, section, table, withNote } from './blocks.ts';

export function agentTable({ agents }: Result): Content {
  const rows = agents.map(({ name, cores, memoryBytes, workers, roundTrip, clockError, lost }) => [
    withNote(name, lost && markup`<b class="trouble">lost during the run</b>`),
    formatCount(cores),
    formatBytes(memoryBytes),
    formatCount(workers),
    formatMs(roundTrip),
    formatMs(clockError),
  ]);
  const header = ['Agent', 'Cores', 'Memory', 'Workers', 'Round trip', 'Clock error'];
  return rows.length > 0 && section('Agents', 'The machines that the viewers ran on.', table(header, rows));
}

export function conditions({ mode, generator, machine, versions, run, scenario, finalState }: Result): Markup {
  const { profile } = run;
  const isModelled = mode === 'modelled';
  const cards = [
    !isModelled &&
      facts("The generator's health", [
        ['Kept up with the plan', generator.saturated ? markup`<b class="trouble">no</b>` : 'yes'],
        ['Lag, p99', formatMs(generator.lag.p99)],
        ['Lag, worst', formatMs(generator.lag.max)],
        ['Clock error', formatMs(generator.clockError)],
        ['Workers', formatCount(generator.workers)],
        ...(generator.sockets === null ? [] : [['Socket layer', generator.sockets] as const]),
        ['CPU time', `${formatCount(generator.cpuSeconds)} s`],
        ['Peak memory', formatBytes(generator.peakMemoryBytes)],
      ]),
    machineFacts(machine),
    facts('Run', [
      ['Id', run.id],
      ['Seed', scenario.seed],
      [isModelled ? 'Virtual time' : 'Took', formatMs(run.elapsed)],
      ...Object.entries(versions),
      ...(profile === null
        ? []
        : [['Profile', fileLink(profile.file, `${profile.tool} of ${profile.component}`)] as const]),
    ]),
  ];
  const listing = (title: string, value: unknown, isPrinted: boolean): Markup => {
    const lines = JSON.stringify(value, null, 2).split('\n');
    return markup`<details class="card${isPrinted ? '' : ' folded'}"><summary>${title}</summary><pre>${lines.map((line) => markup`${line}\n`)}</pre></details>`;
  };
  const [title, intro] = isModelled
    ? ['How it was made', 'Nothing ran. The machine and the versions are those of the calibration.']
    : ['How it was measured', "The generator's lag and clock error are the error of every time above."];
  return section(title, intro, [
    generator.problems.length > 0 && markup`<div class="caveat">${list(generator.problems)}</div>`,
    markup`<div class="columns">${cards}</div>`,
    listing('The scenario as it ran, with times in ms', scenario, true),
    (finalState ?? null) !== null && listing('The final state', finalState, false),
  ]);
}
