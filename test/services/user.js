// A command in miniature: it uses the services that its arguments name, and revives them until stdin closes.
import { once } from 'node:events';
import { withServices } from '../../dist/worker/services.js';

const needs = process.argv.slice(2).filter((word) => word !== 'keep');

await withServices(
  needs,
  async ({ revive }) => {
    console.log('ready');
    let open = true;
    void once(process.stdin.resume(), 'end').then(() => (open = false));
    while (open) {
      await new Promise((resolve) => setTimeout(resolve, 30));
      await revive();
    }
  },
  { keep: process.argv.includes('keep') },
);
