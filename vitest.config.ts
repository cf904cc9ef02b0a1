import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // System tests need Chromium and Prometheus, which `npm test` does not ask a machine to have.
    exclude: ['node_modules', 'dist', ...(process.env.SYSTEM_TESTS ? [] : ['**/*.system.test.ts'])],
    // Many tests start real servers and whole runs. The limits only catch a hang.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Most tests wait for a run's clock, so three files fit on two cores.
    maxWorkers: 3,
    maxConcurrency: 3,
  },
});
