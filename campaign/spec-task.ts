import { z } from 'zod';
import { stepSchema } from './script.ts';
import { durationMs, globs, insidePath, name, text, texts, word } from './spec-values.ts';

export const corpusSchema = z.strictObject({
  repo: text.describe('A git URL, or the path of a repository or bundle.'),
  sha: text.describe('The full SHA of a commit.'),
  setup: text.optional().describe('Run once per snapshot, with network, such as `npm ci`.'),
});
export type CorpusSpec = z.infer<typeof corpusSchema>;

const heldOut = {
  files: text.optional().describe('A held-out folder, laid over the root of a clean tree after the patch.'),
  time: durationMs.prefault('10m').describe('The time limit of `run`.'),
};

const verify = z.strictObject({
  run: text.describe('Run by sh -c in the clean tree. Exit 0 solves.'),
  ...heldOut,
  junit: z
    .strictObject({
      report: insidePath.describe('The JUnit XML file that `run` writes.'),
      tests: texts.describe(
        'Tests that must be in the report, and pass. Default: those that pass with the solution.',
      ),
    })
    .optional()
    .describe('Proof that the tests ran, so that an early exit 0 solves nothing.'),
});

const answer = z.strictObject({
  equals: word.optional().describe('The exact answer.'),
  includes: z.array(word.min(1)).default([]).describe('Text that the answer must contain.'),
  excludes: z.array(word.min(1)).default([]).describe('Text that it must not contain.'),
  schema: z
    .union([text, z.record(z.string(), z.unknown())])
    .optional()
    .describe('A JSON Schema that the answer must meet, or the path of one.'),
  run: text.optional().describe('A command that gets the answer on stdin. Exit 0 passes.'),
  ...heldOut,
});

const rules = z.strictObject({
  fail_first: z
    .union([text, z.array(text)])
    .default([])
    .describe('Commands or `server.tool` names, one of which must fail before the first edit.'),
  no_tools: z.boolean().default(false).describe('No tool may be called.'),
  one_turn: z
    .boolean()
    .default(false)
    .describe('The CLI must finish in one turn. A turn may hold tool calls: see `no_tools`.'),
});

const steps = z.array(stepSchema).min(1);

export const taskSchema = z.strictObject({
  prompt: text.optional().describe('What the agent is asked.'),
  prompt_file: text.optional().describe('A file that holds the prompt.'),
  corpus: z
    .union([text, corpusSchema.partial({ repo: true })])
    .optional()
    .describe("The task's own corpus or corpus file. Without `repo`, the campaign's `repo` and `setup`."),
  overlay: text.optional().describe('A folder added to the workspace before the agent starts.'),
  protect: globs.default([]).describe('Globs that a patch must not touch.'),
  allow: globs.optional().describe('The only globs that a patch may touch.'),
  verify: verify.optional().describe('How a patch is judged.'),
  answer: answer.optional().describe('How the final answer is judged.'),
  rules: rules.prefault({}).describe('Rules on what the agent did.'),
  solution: text.optional().describe('A patch that proves the task solvable.'),
  script: z
    .union([steps, z.record(name, steps)])
    .optional()
    .describe('What a rehearsal does: steps, or steps by arm or `default`. Default: apply the solution.'),
});
export type TaskSpec = z.infer<typeof taskSchema>;
