import type { Cli } from '../engine.ts';
import { launch } from './launch.ts';
import { dialect } from './stand-in.ts';
import { read } from './stream.ts';
import { wire } from './wire.ts';

const cpu = process.arch === 'arm64' ? 'aarch64' : 'x86_64';

export const codex: Cli = {
  kind: 'codex',
  npmPackage: '@openai/codex',
  pinned: '0.177.4',
  bin: 'codex',
  natives: [`vendor/${cpu}-unknown-linux-musl/bin/codex`, `vendor/${cpu}-apple-darwin/bin/codex`],
  skillsFolder: '.agents/skills',
  launch,
  read,
  wire,
  dialect,
};
