import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../http/pieces.fixture.ts';
import { findMember } from './json-member.ts';

test("finds an object's own member, and never the same name in a value", () => {
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('id', '"id":', '\\', { id: 1 }, ['id', { id: [] }]));
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom('id', 'ids', 'type', 'é'), value), fc.nat(2), (object, indent) => {
      const bytes = Buffer.from(`"id":${JSON.stringify(object, null, indent)}{"id":1}`);
      const at = findMember(bytes, 5, bytes.length, 'id');
      const expected = JSON.stringify({ id: object.id }, null, indent).match(/"id": ?(.*?)\n?\}$/s)?.[1];
      if (expected === undefined) expect(at).toBe(-1);
      else expect(bytes.toString('utf8', at, at + Buffer.byteLength(expected))).toBe(expected);
    }),
    SEEDED,
  );
});
