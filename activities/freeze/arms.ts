import { basename, join } from 'node:path';
import type { Arm, EngineOverride, Files, McpServer } from '../../campaign/frozen.ts';
import type { ArmSpec } from '../../campaign/spec-arm.ts';
import { commandsInRules } from '../../campaign/spec-checks.ts';
import type { Place } from '../../campaign/spec-place.ts';
import type { Entry } from '../../campaign/spec.ts';
import { ArmFiles, type Reach, isPrivate } from './arm-files.ts';
import { itemsOf, type Inputs } from './inputs.ts';
import { existing, lineage, pathAt, statOf } from './paths.ts';
import { textAt } from './read.ts';

export async function freezeArm(
  entry: Entry<ArmSpec>,
  engines: string[],
  inputs: Inputs,
  reach: Reach,
): Promise<Arm> {
  const { name, spec, place } = entry;
  const files = new ArmFiles(place, reach);
  const servers = Object.entries(spec.mcp).map(
    ([key, server]) => [key, serverOf(place.in('mcp', key), server, files)] as const,
  );
  spec.files.forEach((written, index) => files.add(place.in('files', index), written));
  const items = await files.finish();
  const listed = spec.fingerprint.map((written, index) =>
    programAt(place.in('fingerprint', index), written, 'file or folder'),
  );
  const texts = spec.instruction_files.map((written, index) =>
    textAt(place.in('instruction_files', index), written),
  );
  const { deny, log } = spec.commands;
  return {
    name,
    instructions: spec.instructions ?? null,
    instruction_files: texts.length > 0 ? texts.map((text) => `${text?.trimEnd()}\n`).join('\n') : null,
    skills: skillsOf(place.in('skills'), spec.skills, inputs, reach.hidden),
    files: items.length > 0 ? inputs.files(place, items) : null,
    fingerprint: [...new Set([...files.fingerprint, ...listed])].sort(),
    env: spec.env,
    mcp: Object.fromEntries(servers.map(([key, server]) => [key, server()])),
    commands: {
      deny,
      log: [...new Set([...log, ...commandsInRules(entry)])].filter((each) => !deny.includes(each)),
    },
    tools: spec.tools,
    hosted_tools: spec.hosted_tools,
    engines: Object.fromEntries(engines.map((engine) => [engine, overrideOf(spec, engine)])),
    polling: spec.polling ? { after_ms: spec.polling.after, every_ms: spec.polling.every } : null,
  };
}

/** A name on PATH as it is, or else an absolute path. Links aren't followed: an upgrade may move them. */
export function programAt(place: Place, written: string, kind: 'file' | 'file or folder'): string {
  if (!written.includes('/')) return written;
  existing(place, written, kind);
  return pathAt(place, written);
}

/** The server is complete only when the layout of all the arm's files is known. */
function serverOf(place: Place, spec: ArmSpec['mcp'][string], files: ArmFiles): () => McpServer {
  const catalog = { tools: spec.tools ?? null, schemas: spec.schemas ?? null };
  if ('url' in spec) return () => ({ ...spec, ...catalog });
  const command = files.value(place.in('command'), spec.command, 'command');
  const args = spec.args.map((value, index) => files.value(place.in('args', index), value, 'argument'));
  const env = Object.entries(spec.env).map(
    ([key, value]) => [key, files.value(place.in('env', key), value, 'variable')] as const,
  );
  return () => ({
    command: command(),
    args: args.map((rewrite) => rewrite()),
    env: Object.fromEntries(env.map(([key, rewrite]) => [key, rewrite()])),
    secrets: spec.secrets,
    ...catalog,
  });
}

function overrideOf(spec: ArmSpec, engine: string): EngineOverride {
  const own = spec.engines[engine];
  return {
    model: own?.model ?? spec.model ?? null,
    effort: own?.effort ?? spec.effort ?? null,
    settings: { ...spec.settings, ...own?.settings },
  };
}

function skillsOf(list: Place, skills: string[], inputs: Inputs, hidden: Set<string>): Files | null {
  if (skills.length === 0) return null;
  const names = skills.map((written) => basename(pathAt(list, written)));
  const items = skills.flatMap((written, index) => {
    const place = list.in(index);
    const name = names[index]!;
    const folder = existing(place, written, 'folder');
    if (folder === null) return [];
    if (!statOf(join(folder, 'SKILL.md'))) {
      return (
        place.fault(
          `expected a folder with a SKILL.md, got ${folder} without one. Name each skill's own folder.`,
        ) ?? []
      );
    }
    if (names.indexOf(name) < index)
      place.fault(`expected skills with different names, got ${name} twice. Rename one.`);
    const isHeldOut = (path: string): boolean => lineage(path).some((each) => hidden.has(each));
    return itemsOf(place, folder)
      .filter(({ path }) => !isHeldOut(join(folder, path)) && !isPrivate(`/${path}`))
      .map((item) => ({ ...item, path: join(name, item.path) }));
  });
  return inputs.files(list, items);
}
