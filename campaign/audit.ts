/** Rules on what the agent did, as opposed to what it left behind. */
import type { Arm, Rules } from './frozen.ts';
import type { Issue } from './outcome.ts';
import type { ToolLog } from './run.ts';
import { simpleCommands } from './shell.ts';
import type { Event, Trace } from './trace.ts';

const LAUNCHER = /^(\S*python[\d.]* -m|npx .*|(uv|poetry|bundle) (run|exec))$/;

const broken = (stage: string, reason: string): Issue => ({ stage, reason, effect: 'failed' });

/** Whether the arm got its treatment: `require` and `forbid` against completed calls and the shim's log. */
export function auditTools(arm: Pick<Arm, 'tools' | 'commands'>, events: Event[], log: ToolLog): Issue[] {
  const started = events.flatMap((event) => (event.kind === 'command' ? programsOf(event.command) : []));
  const byPath = started.filter((word) => word.includes('/')).map(baseOf);
  const traced = events.filter((event) => event.kind === 'mcp');
  // The tap knows that the server answered. The stream calls a cancelled call and a failing build the same.
  const completed = [...log.calls, ...traced.filter((call) => call.ok)];
  const ran = [...log.commands.filter(({ denied }) => !denied).map(({ name }) => name), ...byPath];
  const tried = [...log.commands.map(({ name }) => name), ...byPath];
  const among = (name: string, calls: ToolLog['calls'], commands: string[]): boolean =>
    commands.includes(name) || calls.some((call) => isCall(name, call));

  return [
    ...arm.tools.require
      .filter((name) => !among(name, completed, ran))
      .map((name) => broken('tools', `${name} is required, and was never used`)),
    ...arm.tools.forbid
      .filter((name) => among(name, [...completed, ...traced], tried))
      .map((name) => broken('tools', `${name} is forbidden, and was called`)),
    ...arm.commands.deny.flatMap((name): Issue[] => {
      if (byPath.includes(name)) return [broken('tools', `${name} is denied, and was called by its path`)];
      return tried.includes(name)
        ? [{ stage: 'tools', reason: `${name} was called and refused`, effect: 'note' }]
        : [];
    }),
  ];
}

/** `beforeEdit` holds the events that had ended while the tracked files were still untouched. */
export function auditRules(
  rules: Rules,
  denied: string[],
  trace: Pick<Trace, 'events' | 'turns'>,
  beforeEdit: Event[],
): Issue[] {
  const issues: Issue[] = [];
  if (
    rules.fail_first.length > 0 &&
    !beforeEdit.some((event) => rules.fail_first.some((name) => isFailing(name, event, denied)))
  ) {
    issues.push(
      broken('rules', `${rules.fail_first.join(' or ')} must fail before the first edit, and didn't`),
    );
  }
  const calls = trace.events.filter((event) => event.kind !== 'message').length;
  if (rules.no_tools && calls > 0)
    issues.push(broken('rules', `no tool calls are allowed, and it made ${calls}`));
  if (rules.one_turn && trace.turns !== 1)
    issues.push(broken('rules', `one turn is allowed, and it took ${trace.turns}`));
  return issues;
}

function isCall(name: string, call: { server: string; tool: string }): boolean {
  return name === `${call.server}.${call.tool}` || name === `${call.server}.*`;
}

/** A shim's refusal is no failing run. */
function isFailing(name: string, event: Event, denied: string[]): boolean {
  if (event.kind === 'message' || event.kind === 'tool' || event.ok !== false) return false;
  if (event.kind === 'mcp') return isCall(name, event);
  const [program = name, ...args] = unlaunched(simpleCommands(name)[0] ?? []);
  return simpleCommands(event.command)
    .filter(([first]) => !denied.includes(first!))
    .map(unlaunched)
    .some(
      ([first = '', ...rest]) => baseOf(first) === baseOf(program) && args.every((arg) => rest.includes(arg)),
    );
}

/** `python -m pytest` and `uv run pytest` are runs of pytest. */
function unlaunched(words: string[]): string[] {
  return LAUNCHER.test(words.slice(0, 2).join(' '))
    ? unlaunched(words.slice(words[0] === 'npx' ? 1 : 2))
    : words;
}

function programsOf(line: string): string[] {
  return simpleCommands(line).flatMap(([program]) => program ?? []);
}

function baseOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
