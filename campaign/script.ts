import { z } from 'zod';
import { InputError } from './errors.ts';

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

/** A step ready to play: `apply` has become a shell command, marked `applies`. */
export type Move = Exclude<Step, { apply: 'solution' }> & { applies?: true };

/** When a modelled agent would poll a running command: at each of `after_ms`, then every `every_ms`. */
export interface Polling {
  after_ms: number[];
  every_ms: number;
}

/** The part of a task that says what to play. */
interface Scripted {
  name: string;
  script: Record<string, Step[]>;
  answer: { equals: string | null; includes: string[] } | null;
}

/** One argument may hold 128 KiB, and a CLI wraps the command in words of its own. */
const COMMAND_CHARS = 100_000;

function stepsOf(task: Scripted, arm: string): Step[] | undefined {
  return task.script[Object.hasOwn(task.script, arm) ? arm : 'default'];
}

/** For the `script` engine, a stated expectation is a check. */
export function expectsAnything(task: Scripted, arm: string): boolean {
  return stepsOf(task, arm)?.some((step) => ['exit', 'fails', 'expect'].some((key) => key in step)) ?? false;
}

/** What one arm does in a task, ending with an answer. */
export function movesOf(task: Scripted, arm: string, solution: Buffer | null): Move[] {
  const steps = stepsOf(task, arm);
  const moves = (steps ?? (solution ? [{ apply: 'solution' as const }] : [])).flatMap((step): Move[] => {
    if (!('apply' in step)) return [step];
    if (solution) return applyCommands(solution).map((shell) => ({ shell, applies: true }));
    throw new InputError(
      `Task ${task.name} has the step "apply: solution" but no solution. Add one, or remove the step.`,
    );
  });
  const last = moves.at(-1);
  if (last && 'answer' in last) return moves;
  return [...moves, { answer: task.answer?.equals ?? (task.answer?.includes.join('\n') || 'Done.') }];
}

/**
 * Base64 survives every CLI's quoting, and keeps the patch's words from being audited as commands. A patch
 * too long for one command is gathered in the profile, outside the workspace.
 */
function applyCommands(patch: Buffer): string[] {
  const text = patch.toString('base64');
  const apply = 'git apply --whitespace=nowarn';
  if (text.length <= COMMAND_CHARS) return [`printf %s ${text} | base64 -d | ${apply}`];
  const commands = [];
  for (let start = 0; start < text.length; start += COMMAND_CHARS) {
    commands.push(`printf %s ${text.slice(start, start + COMMAND_CHARS)} >> ~/.solution`);
  }
  return [...commands, `base64 -d < ~/.solution | ${apply}`];
}
