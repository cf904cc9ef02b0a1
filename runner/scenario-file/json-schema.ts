import { z } from 'zod';
import { ownScenarioSchema } from '../../contract/scenario.ts';
import { stackSchema } from '../../stack/scenario/stack-schemas.ts';
import { KEY_DESCRIPTIONS } from './key-descriptions.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

function describe(schema: JsonSchema | boolean | undefined, path: string[]): void {
  if (typeof schema !== 'object') return;
  for (const inner of [schema.anyOf, schema.items, schema.additionalProperties].flat()) describe(inner, path);
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    if (typeof child !== 'object') continue;
    const meaning = KEY_DESCRIPTIONS[`${path.at(-1)}.${key}`] ?? KEY_DESCRIPTIONS[key];
    // zod shares one object among the uses of a schema, and each use has a meaning of its own.
    const own = structuredClone(child);
    if (meaning) own.description = own.description ? `${meaning} Write ${own.description}.` : meaning;
    schema.properties = { ...schema.properties, [key]: own };
    describe(own, [...path, key]);
  }
}

function jsonSchemaOf(scenario: z.ZodType): JsonSchema {
  const schema = z.toJSONSchema(scenario, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
    // No value in a YAML or JSON file is a function.
    override({ zodSchema, jsonSchema }) {
      if (zodSchema instanceof z.ZodCustom) jsonSchema.not = {};
      delete jsonSchema.isFile;
    },
  });
  describe(schema, []);
  return { ...schema, required: (schema.required ?? []).filter((key) => key !== 'name') };
}

/** For editors. It checks keys and types; the checks between keys need `grandstand check`. */
export function scenarioJsonSchema(): object {
  const { $schema, definitions, ...own } = jsonSchemaOf(ownScenarioSchema);
  const { $schema: _, definitions: stackDefinitions, ...stack } = jsonSchemaOf(stackSchema());
  return {
    $schema,
    title: 'Grandstand scenario',
    if: { required: ['target'], properties: { target: { required: ['stack'] } } },
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword.
    then: stack,
    else: own,
    definitions: Object.assign({}, stackDefinitions, definitions),
  };
}
