import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/programs.ts',
    testTimeout: 180_000,
    hookTimeout: 300_000,
    maxWorkers: 3,
    maxConcurrency: 4,
  },
});
