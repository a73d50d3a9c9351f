import { Option } from 'commander';
import { PINS, scaffold, type InitOptions } from '../activities/scaffold/campaign.ts';
import { plain, shellQuote } from '../campaign/text.ts';
import { print, say, type Define } from './command.ts';

const define: Define = (command) => {
  command
    .argument('[dir]', 'the folder to write the campaign in', 'steelyard')
    .option('--repo <path>', 'the git repository that the agent works in', '.')
    .option('--mcp <command>', 'the command or URL of the MCP server under test, such as "node ./server.js"')
    .addOption(new Option('--engine <kind>', 'the agent CLI').choices(Object.keys(PINS)).default('codex'))
    .option('--placebo', 'add an arm with neutral instructions of the same length')
    .option('--commit <sha>', 'make the first task from this fix, instead of the starter task')
    .option('--test <command>', 'with --commit: the command that runs the tests')
    .option('--junit <file>', 'with --test: the JUnit report that it writes')
    .option('--setup <command>', 'what prepares a checkout, such as "npm ci"')
    .action(async (directory: string, options: InitOptions) => {
      const file = await scaffold(directory, options, say);
      const word = shellQuote(file);
      const steps = [`check ${word}`, `run ${word} --rehearse`, `plan ${word}`].map(
        (step) => `  steelyard ${step}`,
      );
      print(plain([`Wrote ${file}. Next, all for nothing:`, ...steps].join('\n')));
    });
};
export default define;
