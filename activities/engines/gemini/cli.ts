import type { Cli } from '../engine.ts';
import { launch, NODE_FLAGS } from './launch.ts';
import { dialect } from './stand-in.ts';
import { read } from './stream.ts';
import { wire } from './wire.ts';

export const gemini: Cli = {
  kind: 'gemini',
  npmPackage: '@google/gemini-cli',
  pinned: '0.72.0',
  bin: 'gemini',
  natives: [],
  nodeFlags: NODE_FLAGS,
  skillsFolder: '.gemini/skills',
  deadServerSign: 'MCP issues detected',
  launch,
  read,
  wire,
  dialect,
};
