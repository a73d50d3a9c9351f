import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Settings } from './frozen.ts';

/** Throws where the schema is faulty. An unknown keyword is a fault, since it would check nothing. */
export function compileAnswerSchema(schema: Settings): ValidateFunction {
  const Dialect = String(schema.$schema).includes('2020-12') ? Ajv2020 : Ajv;
  return new Dialect({ logger: false, validateFormats: false }).compile(schema);
}
