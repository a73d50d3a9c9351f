import { existsSync } from 'node:fs';
import { JUNIT_ADVICE } from '../activities/scaffold/junit.ts';
import { plain, plural } from '../campaign/text.ts';
import { print, type Define } from './command.ts';

const DEFAULT_FILES = ['campaign.yaml', 'steelyard/campaign.yaml'];

const define: Define = (command) => {
  command
    .description('make a task from a real fix: its tests are held out, and the rest is the solution')
    .argument('<sha>', 'the commit of the fix')
    .option('--repo <path>', "the repository (default: the campaign's, else the current one)")
    .option('--into <file>', `the campaign or corpus file (default: ${DEFAULT_FILES.join(', else ')})`)
    .option('--test <command>', 'the command that runs the tests (default: npm, go or cargo test)')
    .option('--junit <file>', 'the JUnit report that it writes (default: set up for node --test and pytest)')
    .option('--name <name>', "the task's name (default: from the commit)")
    .action(
      async (sha: string, options: Partial<Record<'repo' | 'into' | 'test' | 'junit' | 'name', string>>) => {
        const file = options.into ?? DEFAULT_FILES.find((path) => existsSync(path)) ?? DEFAULT_FILES[0]!;
        // Loaded here, so that the other kinds of import don't wait for it.
        const { addCommitTask } = await import('../activities/scaffold/add-task.ts');
        const { name, files, hasJunit } = await addCommitTask(file, sha, options);
        const lines = [
          `Added task ${name} to ${file}, with ${plural(files.length - 1, 'held-out file')}.`,
          "Its prompt is the commit's message: see that it says what the tests need, and not how to fix it.",
          ...(hasJunit ? [] : [JUNIT_ADVICE]),
          `Next: steelyard check ${file}`,
        ];
        print(plain(lines.join('\n')));
      },
    );
};
export default define;
