import { join } from 'node:path';
import type { Frozen } from '../../campaign/frozen.ts';
import { endingOf } from '../../campaign/judge.ts';
import { collect } from '../attempt/collect.ts';
import { prepare, type Choice } from '../attempt/prepare.ts';
import { redactor } from '../attempt/redact.ts';
import type { Site } from '../host/site.ts';
import type { Catalog } from '../mcp/reports.ts';
import { launch } from '../runner/launch.ts';
import { spoolAt } from '../runner/spool.ts';
import { withScratch } from '../sandbox/scratch.ts';
import { leaseWorkspace } from '../workspace/slots.ts';

const MARK = 'steelyard-wiring';
/** The campaign's own limits may be too tight to start under, and that is for the run to show. */
const LEAST = { time_ms: 120_000, memory_bytes: 4 * 2 ** 30, processes: 512, output_bytes: 2 ** 24 };

/** Rehearses one command and an answer, through the real runner, sandbox, CLI and servers. */
export async function checkWiring(site: Site, frozen: Frozen, choice: Choice): Promise<string[]> {
  const moves = [{ shell: `echo ${MARK}` }, { answer: 'Done.' }];
  const task = { ...choice.task, answer: null };
  const prepared = await prepare(
    site,
    { ...frozen, limits: { ...frozen.limits, ...LEAST } },
    { ...choice, task, moves: task.rules.no_tools ? moves.slice(1) : moves },
  );
  return withScratch(site.home, async (scratch, id) => {
    const workspace = await leaseWorkspace(site.home, prepared.snapshot, `check-${id}`);
    try {
      const spool = spoolAt(join(scratch, 'try'));
      const job = { ...prepared.job, id, workspace: workspace.folder, cpus: null };
      await launch(spool, job, prepared.secrets);
      const observed = await collect(spool, job);
      const issue =
        endingOf(observed)?.issue ?? observed.trace.issues.find(({ effect }) => effect === 'error');
      const problems = issue
        ? [issue.reason]
        : missingTools(choice, observed.tools.catalogs as Record<string, Catalog>);
      for (const name of [...choice.arm.tools.require, ...choice.arm.tools.forbid]) {
        if (observed.tools.commands.some((command) => command.name === name)) {
          problems.push(
            `the CLI itself runs ${name}, so the audit can't tell the agent's calls. Take it out of \`tools\`.`,
          );
        }
      }
      return redactor(Object.values(job.serverSecrets)).value(problems);
    } finally {
      await workspace.release();
    }
  });
}

function missingTools({ arm }: Choice, catalogs: Record<string, Catalog>): string[] {
  return Object.entries(catalogs).flatMap(([server, { names, offered }]) =>
    [...arm.tools.require, ...arm.tools.forbid]
      .filter(
        (name) => name.startsWith(`${server}.`) && name !== `${server}.*` && names.length === offered.tools,
      )
      .filter((name) => !names.includes(name.slice(server.length + 1)))
      .map((name) => `expected the tool ${name}, and the server offers: ${names.join(', ') || 'none'}`),
  );
}
