import type { Cli } from '../engine.ts';
import { launch } from './launch.ts';
import { dialect } from './stand-in.ts';
import { read } from './stream.ts';
import { wire } from './wire.ts';

export const claude: Cli = {
  kind: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  pinned: '2.1.358',
  bin: 'claude',
  natives: ['claude'],
  skillsFolder: '.claude/skills',
  launch,
  read,
  wire,
  dialect,
};
