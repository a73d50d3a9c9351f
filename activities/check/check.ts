/** Proves, for nothing, that a campaign is worth paying for. It never launches a `command` engine. */
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { InputError, messageOf, SetupError } from '../../campaign/errors.ts';
import { isMetered, type Frozen } from '../../campaign/frozen.ts';
import { fingerprintsOf } from '../attempt/fingerprint.ts';
import { locateCli } from '../engines/install.ts';
import { digestOf } from '../host/files.ts';
import { VERSION } from '../host/home.ts';
import type { Site } from '../host/site.ts';
import { sandboxInForce } from '../sandbox/shell.ts';
import { checkTask } from './tasks.ts';
import { checkWiring } from './wiring.ts';

export interface Checked {
  subject: string;
  problems: string[];
  /** It passed before, on the same inputs. */
  remembered: boolean;
}

interface Unit {
  subject: string;
  /** Everything that the result depends on. */
  inputs(): Promise<unknown>;
  run(): Promise<string[]>;
}

export async function check(
  site: Site,
  frozen: Frozen,
  onChecked: (checked: Checked) => void = () => {},
): Promise<Checked[]> {
  const { kind, network, read, write } = await sandboxInForce(frozen);
  const shared = [VERSION, frozen.limits, kind, network, read, write];
  // Tests that share a port or a listed folder would fail each other.
  const limit = pLimit(kind === 'none' ? 1 : Math.min(availableParallelism(), 4));
  const checkUnit = async ({ subject, inputs, run }: Unit): Promise<Checked> => {
    try {
      const mark = join(site.home, 'checks', digestOf(JSON.stringify([shared, await inputs()])));
      if (existsSync(mark)) return { subject, problems: [], remembered: true };
      const problems = await run();
      mkdirSync(dirname(mark), { recursive: true });
      if (problems.length === 0) writeFileSync(mark, '');
      return { subject, problems, remembered: false };
    } catch (error) {
      if (!(error instanceof SetupError || error instanceof InputError)) throw error;
      return { subject, problems: [messageOf(error)], remembered: false };
    }
  };
  return Promise.all(
    unitsOf(site, frozen).map(async (unit) => {
      const checked = await limit(checkUnit, unit);
      onChecked(checked);
      return checked;
    }),
  );
}

export function describeProblems(results: Checked[]): string[] {
  return results.flatMap(({ subject, problems }) => problems.map((problem) => `${subject}: ${problem}`));
}

function unitsOf(site: Site, frozen: Frozen): Unit[] {
  const task = frozen.tasks[0]!;
  const tasks = frozen.tasks.map((one) => ({
    subject: `task ${one.name}`,
    inputs: async () => ({ ...one, prompt: null, script: null }),
    run: () => checkTask(site, frozen, one),
  }));
  const player = { name: 'servers', kind: 'script', tokenizer: 'chars', warm: false } as const;
  const metered = frozen.engines.filter((engine) => isMetered(engine));
  const wirings = frozen.arms.flatMap((arm) =>
    // A metered engine's rehearsal starts the servers too.
    (metered.length > 0 ? metered : Object.keys(arm.mcp).length > 0 ? [player] : []).map((engine) => ({
      subject: engine === player ? `servers of arm ${arm.name}` : `arm ${arm.name} on ${engine.name}`,
      async inputs() {
        const files = isMetered(engine) ? (await locateCli(engine)).fingerprint : [];
        // A rehearsal goes to neither the provider's address nor its key.
        const rehearsed = { ...engine, base_url: null, key_env: null };
        return [
          rehearsed,
          arm,
          task.corpus,
          task.overlay,
          await fingerprintsOf([...files, ...arm.fingerprint]),
        ];
      },
      run: () => checkWiring(site, frozen, { engine, arm, task }),
    })),
  );
  return [...tasks, ...wirings];
}
