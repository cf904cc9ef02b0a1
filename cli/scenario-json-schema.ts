import { z } from 'zod';
import { quantityInputs } from '../contract/quantity-schemas.ts';
import { choicesOf, type Schema } from '../runner/scenario-file/schema-choices.ts';
import { ownScenarioSchema } from '../runner/targets/own-scenario.ts';
import { stackSchema } from '../stack/scenario/stack-schema.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** A key's description, followed by how to write its value if that is a quantity. */
function descriptionOf(schema: Schema): string | undefined {
  const meaning = z.globalRegistry.get(schema)?.description;
  const [only, other] = choicesOf(schema);
  const expected = only && !other ? quantityInputs.get(only)?.expected : undefined;
  return meaning && expected ? `${meaning} Write ${expected}.` : meaning;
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
      const description = descriptionOf(zodSchema);
      if (description) jsonSchema.description = description;
    },
  });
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
