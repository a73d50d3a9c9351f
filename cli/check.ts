import { check } from '../activities/check/check.ts';
import { freeze } from '../activities/freeze/freeze.ts';
import { readerOf } from '../activities/host/files.ts';
import { openHome } from '../activities/host/home.ts';
import { plain, plural } from '../campaign/text.ts';
import { EXIT, print, type Define } from './command.ts';
import { addSelection, type Selection } from './selection.ts';

const define: Define = (command) =>
  addSelection(command.argument('<file>', 'the campaign file')).action(
    async (file: string, selection: Selection) => {
      // It spends nothing, so like a rehearsal it needs no budget.
      const { frozen, blobs } = await freeze(file, { ...selection, rehearse: true });
      const results = await check(
        { home: openHome(), read: readerOf(blobs) },
        frozen,
        ({ subject, problems, remembered }) => {
          if (problems.length === 0)
            print(`ok      ${subject}${remembered ? ' (unchanged since it last passed)' : ''}`);
          for (const problem of problems) print(plain(`FAILED  ${subject}: ${problem}`));
        },
      );
      for (const { name, verify, answer, solution } of frozen.tasks) {
        if (!verify && !answer)
          print(`note    task ${name} has no check, so its attempts will be unassessed`);
        if (verify && !solution)
          print(`note    task ${name} has no solution, so nothing shows that it can be solved`);
      }
      const failed = results.filter(({ problems }) => problems.length > 0).length;
      print(
        failed > 0
          ? `${failed} of ${plural(results.length, 'check')} failed.`
          : `${plural(results.length, 'check')} passed.`,
      );
      process.exitCode = failed > 0 ? EXIT.gateFailed : EXIT.done;
    },
  );

export default define;
