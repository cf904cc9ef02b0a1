import { expect, test } from 'vitest';
import { optionKeysOf, PROTOCOLS } from '../../loadgen/protocols/catalog.ts';
import { PUBLISHERS } from '../../loadgen/publishers/table.ts';
import { ownScenarioSchema } from './own-scenario.ts';

const { target, publish } = ownScenarioSchema.shape;

test.each([
  ['protocol', Object.values(PROTOCOLS), target.shape],
  ['publisher', Object.values(PUBLISHERS), publish.unwrap().shape],
])("each %s reads only keys that exist, and no option takes another key's name", (_, definitions, shape) => {
  const shared = definitions.flatMap(({ keys, webSocketKeys = [] }) => [...keys, ...webSocketKeys]);
  // Protocols may share one set of options, as sse and long-poll do.
  const distinct = new Map(definitions.map((definition) => [definition.options, definition]));
  const options = [...distinct.values()].flatMap((definition) => Object.keys(optionKeysOf(definition)));
  expect(Object.keys(shape)).toEqual(expect.arrayContaining(shared));
  // Options are spread in last. One with a name that is taken would replace that key, and the last keys would differ.
  expect(Object.keys(shape).slice(Object.keys(shape).length - options.length)).toEqual(options);
});
