/** The target, the load and the faults of a run, in a few lines. */

import { formatBytes, formatCount, formatMs } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { counted } from '../headline.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { recoveryWords } from '../recovery.ts';
import { idOf, withNote } from './blocks.ts';
import { type Link, testedScenario } from './tested-scenario.ts';

const MOST_NAMED = 6;
const MOST_FAULTS = 2;

function some(items: readonly string[], most = MOST_NAMED): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}

export function linkWords({ stall, silent, flap, bandwidth, latency, jitter }: Link): string {
  const words = [
    stall && `stops reading at ${formatMs(stall.at)} for ${formatMs(stall.for)}`,
    silent && `goes silent at ${formatMs(silent.at)} for ${formatMs(silent.for)}`,
    flap && `drops its connection every ${formatMs(flap.every)}`,
    bandwidth && `reads at most ${formatBytes(bandwidth)} a second`,
    latency && `${formatMs(latency)} of added delay`,
    jitter && `${formatMs(jitter)} of jitter`,
  ];
  return words.filter(Boolean).join(', ');
}

function target(result: Result): Content {
  const { stack, protocol, url = [] } = testedScenario(result).target;
  const gateways = counted(Object.keys(result.gateways).length, 'gateway');
  if (stack !== undefined) return withNote(`The bundled ${stack} system`, gateways);
  return withNote(some([url].flat(), 2) || gateways, protocol !== undefined && `protocol: ${protocol}`);
}

function audience(result: Result): Content {
  const { viewers, topics } = testedScenario(result);
  const total = viewers.reduce((sum, { count }) => sum + count, 0);
  const groups = viewers.map(({ name, count }) => `${formatCount(count)} ${name}`);
  return withNote(
    `${counted(total, 'viewer')} on ${counted(topics.count, 'topic')}`,
    groups.length > 1 && some(groups),
  );
}

function load({ events, requests, httpLoad, scenario }: Result): Content {
  const made = Object.values(requests).reduce((sum, { count }) => sum + count, httpLoad?.requests ?? 0);
  const parts = [events.planned ? counted(events.planned, 'event') : '', made > 0 ? counted(made, 'request') : ''];
  const what = parts.filter(Boolean).join(' and ') || "The target's own events";
  return withNote(`${what} in ${formatMs(scenario.duration)}`, some(Object.keys(requests)));
}

function faults(result: Result): Content {
  const named = result.faults
    .slice(0, MOST_FAULTS)
    .map((fault) =>
      fault.beganAt === null
        ? withNote(fault.name, 'not reached')
        : withNote(
            `${fault.name} at ${formatMs(fault.beganAt)}`,
            fault.error === null ? recoveryWords(fault) : 'it went wrong',
          ),
    );
  const more = result.faults.length - named.length;
  const links = testedScenario(result).viewers.flatMap(({ name, link }) => (link === undefined ? [] : name));
  return [
    named.length > 0 ? named : links.length > 0 ? 'None in the target' : 'None',
    more > 0 && markup`<a href="#${idOf('section', 'faults')}">and ${more} more</a>`,
    links.length > 0 && markup`<small>Poor links: ${some(links)}</small>`,
  ];
}

export function whatWasTested(result: Result): Markup {
  const parts = Object.entries({ Target: target, Audience: audience, Load: load, Faults: faults });
  const items = parts.map(([name, describe]) => markup`<div><dt>${name}</dt><dd>${describe(result)}</dd></div>`);
  return markup`<dl class="card tested" aria-label="What was tested">${items}</dl>\n`;
}
