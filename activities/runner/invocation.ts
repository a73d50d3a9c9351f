/** Fills a fresh profile, and says what to run in it. */
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PlayerConfig } from '../engines/script/player.ts';
import { shellQuote } from '../../campaign/text.ts';
import type { Gateway } from './gateway.ts';
import type { Job } from './job.ts';
import { writeFiles, type Kit, type Places } from './kit.ts';
import type { Spool } from './spool.ts';

export interface Invocation {
  argv: string[];
  env: Record<string, string>;
}

/** Long enough for the runner to look at the tree between two steps. */
const SCRIPT_PAUSE_MS = 100;

export async function prepareInvocation(
  job: Job,
  spool: Spool,
  seen: Places,
  kit: Kit,
  gateway: Gateway | null,
): Promise<Invocation> {
  const { agent, arm } = job;
  // The system's profile resets PATH in a login shell, which would lose the shims and the user's toolchains.
  const restorePath = `export PATH=${shellQuote(kit.env.PATH)}\n`;
  writeFiles(spool.profile, { '.profile': restorePath, '.zprofile': restorePath });
  const told =
    agent.kind === 'command' ? [arm.instruction_files, arm.instructions, job.prompt] : [job.prompt];
  writeFileSync(spool.prompt, told.filter(Boolean).join('\n\n'));
  const copySkills = (folder: string): void => {
    if (job.skillsFolder)
      cpSync(job.skillsFolder, join(spool.profile, folder), { recursive: true, verbatimSymlinks: true });
  };

  switch (agent.kind) {
    case 'command': {
      const mcpServers = Object.fromEntries(
        Object.entries(kit.mcp).map(([name, { command, args }]) => [name, { command, args }]),
      );
      writeFiles(spool.kit, { 'mcp.json': JSON.stringify({ mcpServers }) });
      copySkills('.agents/skills');
      return {
        argv: ['/bin/sh', '-c', agent.run],
        env: { ...kit.env, ...agent.env, STEELYARD_MCP_CONFIG: join(seen.kit, 'mcp.json') },
      };
    }
    case 'script': {
      const config: PlayerConfig = {
        moves: agent.moves,
        mcp: kit.mcp,
        warm: agent.warm,
        pause_ms: job.trackedFile ? SCRIPT_PAUSE_MS : 0,
      };
      writeFiles(spool.kit, { 'player.json': JSON.stringify(config) });
      return {
        argv: [process.execPath, join(seen.programs, 'player.mjs'), join(seen.kit, 'player.json')],
        env: kit.env,
      };
    }
    case 'metered': {
      const { engine } = agent;
      const cli = (await import('../engines/table.ts')).CLIS[engine.kind];
      const launch = cli.launch({
        model: engine.model,
        effort: engine.effort,
        settings: engine.settings,
        login: engine.login,
        instructions: arm.instructions,
        instructionFiles: arm.instruction_files,
        hostedTools: arm.hosted_tools,
        mcp: kit.mcp,
        answerSchema: agent.answerSchema,
        meter: { url: gateway!.url, token: gateway!.token },
        profile: seen.profile,
        workspace: seen.workspace,
        timeMs: job.limits.time_ms,
      });
      writeFiles(spool.profile, launch.files);
      copySkills(cli.skillsFolder);
      // An arm's variables outrank our defaults. Those that wire the meter are refused in the campaign file.
      return { argv: [...agent.command, ...launch.args], env: { ...launch.env, ...kit.env } };
    }
  }
}
