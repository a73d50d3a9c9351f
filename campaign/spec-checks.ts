/** Checks of one part of a campaign against another. */
import type { Engine } from './frozen.ts';
import { isMetered } from './frozen.ts';
import type { Step } from './script.ts';
import type { ArmSpec } from './spec-arm.ts';
import { listed, shown, suggest, type Place } from './spec-place.ts';
import type { TaskSpec } from './spec-task.ts';
import { commandName } from './spec-values.ts';
import type { Entry } from './spec.ts';

export function checkNamed(place: Place, name: string, what: string, known: string[]): void {
  if (known.includes(name)) return;
  const advice = suggest(name, known, 'Name one of them.');
  place.fault(`expected ${what} (${listed(known)}), got ${shown(name)}. ${advice}`);
}

/** The commands that an arm's rules name, which must be logged for the rules to be checked. */
export function commandsInRules({ spec, place }: Entry<ArmSpec>): string[] {
  const declared = [...spec.commands.log, ...spec.commands.deny];
  return (['require', 'forbid'] as const).flatMap((rule) =>
    spec.tools[rule].filter((name, index) => {
      const at = place.in('tools', rule, index);
      if (rule === 'require' && [...spec.tools.forbid, ...spec.commands.deny].includes(name)) {
        at.fault(`expected a call that the arm allows, got ${shown(name)}, which it bars. Remove one rule.`);
      }
      if (declared.includes(name)) return true;
      const isCommand = !name.includes('.') && !Object.hasOwn(spec.mcp, name);
      if (isCommand && commandName.safeParse(name).success) return true;
      const fault = toolFault(spec, name);
      if (fault) at.fault(`expected ${fault}, or list a command of that name in \`commands.log\`.`);
      return false;
    }),
  );
}

/** What is wrong with `server.tool` in this arm. The caller ends the sentence. */
function toolFault(arm: ArmSpec, name: string): string | null {
  const [, server = '', tool = ''] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
  if (!tool) return `server.tool, server.* or a command's name, got ${shown(name)}. Write one of those`;
  if (!Object.hasOwn(arm.mcp, server)) {
    return `a server of the arm (${listed(Object.keys(arm.mcp))}), got ${shown(server)}. Add it to the arm's \`mcp\``;
  }
  const offered = arm.mcp[server]!.tools;
  if (!offered || tool === '*' || offered.includes(tool)) return null;
  return `a tool that the arm offers (${listed(offered)}), got ${shown(tool)}. Add it to the server's \`tools\``;
}

export function checkArm({ spec, place }: Entry<ArmSpec>, engines: (Engine & { name: string })[]): void {
  const metered = engines.filter(isMetered);
  const kinds = new Set(metered.filter(({ name }) => !spec.engines[name]?.model).map(({ kind }) => kind));
  if (spec.model && kinds.size > 1) {
    const got = `one model for ${[...kinds].join(' and ')}`;
    place
      .in('model')
      .fault(`expected a model for each provider, got ${got}. Set it under the arm's \`engines\`.`);
  }
  for (const [name, server] of Object.entries(spec.mcp)) {
    const key = metered.find(
      ({ key_env }) => 'secrets' in server && server.secrets.includes(key_env),
    )?.key_env;
    if (!key) continue;
    const got = `${key}, an engine's key, which the agent could then read and spend`;
    place
      .in('mcp', name, 'secrets')
      .fault(`expected a server's own secret, got ${got}. Give it a separate key.`);
  }
}

export function checkTask({ spec, place }: Entry<TaskSpec>): void {
  if (!spec.prompt === !spec.prompt_file) {
    const got = spec.prompt ? 'both. Remove one' : 'neither. Add one';
    place.fault(`expected \`prompt\` or \`prompt_file\`, got ${got}.`);
  }
  const { answer } = spec;
  if (!answer) return;
  if (answer.files && !answer.run) {
    place
      .in('answer', 'files')
      .fault('expected `run` beside `files`, got none. Add the command that uses them.');
  }
  if ([answer.equals, answer.schema, answer.run, ...answer.includes, ...answer.excludes].every(isAbsent)) {
    place.in('answer').fault('expected a check, got none. Add equals, includes, excludes, schema or run.');
  }
}

function isAbsent(value: unknown): boolean {
  return value === undefined;
}

/** The scripts of these arms, each checked against the arms that would play it. */
export function scriptsOf({ spec, place }: Entry<TaskSpec>, arms: Entry<ArmSpec>[]): Record<string, Step[]> {
  const all = Array.isArray(spec.script) ? { default: spec.script } : (spec.script ?? {});
  const played: Record<string, Step[]> = {};
  for (const arm of arms) {
    const key = all[arm.name] ? arm.name : 'default';
    const steps = all[key];
    if (!steps) continue;
    played[key] = steps;
    const list = Array.isArray(spec.script) ? place.in('script') : place.in('script', key);
    for (const [index, step] of steps.entries()) {
      const fault = 'tool' in step && toolFault(arm.spec, step.tool);
      if (fault)
        list.in(index).fault(`for arm ${arm.name}, expected ${fault}, or give that arm other steps.`);
      if ('apply' in step && !spec.solution) {
        list
          .in(index)
          .fault('expected a task with a `solution` to apply, got none. Add it, or remove the step.');
      }
    }
  }
  return played;
}
