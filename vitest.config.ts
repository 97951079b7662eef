import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));

/** LangChain exports traces if any of these is "true". */
const NO_LANGSMITH = {
  LANGSMITH_TRACING: "",
  LANGSMITH_TRACING_V2: "",
  LANGCHAIN_TRACING: "",
  LANGCHAIN_TRACING_V2: "",
};

export default defineConfig({
  resolve: {
    alias: [
      { find: /^hulan$/, replacement: source("index.ts") },
      { find: /^hulan\/agents$/, replacement: source("adapters/agents/index.ts") },
      { find: /^hulan\/ai-sdk$/, replacement: source("adapters/ai-sdk/index.ts") },
      { find: /^hulan\/langchain$/, replacement: source("adapters/langchain/index.ts") },
      { find: /^hulan\/testing$/, replacement: source("testing/index.ts") },
      { find: /^hulan\/store$/, replacement: source("store.ts") },
    ],
  },
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["test/live/**", "test/models/**", "test/console/**", "test/package/**"],
    globalSetup: ["test/support/templates.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Tests call loopback alone, and extra certificates would slow the start of each process that they spawn.
    env: { OPENAI_AGENTS_DISABLE_TRACING: "1", ...NO_LANGSMITH, NODE_EXTRA_CA_CERTS: "" },
    // Importing the frameworks anew for each file would take longer than most files do.
    isolate: false,
    // A larger young generation is collected less often.
    execArgv: ["--max-semi-space-size=64"],
    restoreMocks: true,
    unstubEnvs: true,
    // Many tests wait for a timer or another process.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 30_000,
  },
});
