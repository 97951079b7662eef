// Runs the guarantee suite, on one driver, with every value scanned and scrubbed in a worker thread.

import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";
import base from "./vitest.config.js";

/** Vitest passes if it skips every test, as it would once the driver had another name. */
const requireTests: Reporter = {
  onTestRunEnd(files) {
    if (files.some(({ children }) => !children.allTests("passed").next().done)) return;
    console.error("No test passed. Does testNamePattern still name a driver?");
    process.exitCode = 1;
  },
};

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ["test/guarantees/*.test.ts"],
    setupFiles: ["test/support/setup.ts", "test/support/force-workers.ts"],
    testNamePattern: /gateway.+chat completions/,
    // Each process loads the frameworks, and each thread the checks, which takes longer than a share of these tests.
    maxWorkers: 1,
    reporters: ["default", requireTests],
  },
});
