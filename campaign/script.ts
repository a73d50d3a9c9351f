import { z } from 'zod';

const expectation = {
  /** Text that the result must contain. */
  expect: z.string().optional(),
};

/** What a rehearsal, or the `script` engine, does. */
export const stepSchema = z.union([
  z.strictObject({ shell: z.string().min(1), exit: z.int().optional(), ...expectation }),
  z.strictObject({
    tool: z.string().regex(/^[^.]+\..+$/),
    args: z.record(z.string(), z.unknown()).default({}),
    fails: z.boolean().optional(),
    ...expectation,
  }),
  z.strictObject({ apply: z.literal('solution') }),
  z.strictObject({ answer: z.string() }),
]);
export type Step = z.infer<typeof stepSchema>;

/** A step ready to play: `apply` has become a shell command. */
export type Move = Exclude<Step, { apply: 'solution' }>;

/** When a modelled agent would poll a running command: at each of `after_ms`, then every `every_ms`. */
export interface Polling {
  after_ms: number[];
  every_ms: number;
}
