import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { createGuard } from "../../dist/index.js";
import { medianCpuMicros, rounded } from "./timing.js";

/** The time per finding in a list of phone numbers, each of which gets a placeholder. 75,000 of them take 1 MB. */
export async function findings(): Promise<void> {
  const guard = await createGuard({ policy: fileURLToPath(new URL("../../presets/starter.yaml", import.meta.url)) });
  const rows: object[] = [];
  for (const count of [750, 7500, 75_000]) {
    const list = JSON.stringify(Array.from({ length: count }, (_, at) => `139${10_000_000 + at * 1013}`));
    const check = async (): Promise<void> => {
      assert.equal((await guard.check("tool_output", list, { vault: guard.vault() })).findings.length, count);
    };
    const rounds = Math.max(5, 75_000 / count);
    rows.push({ findings: count, "CPU µs each": rounded((await medianCpuMicros(check, rounds >> 1, rounds)) / count) });
  }
  await guard.close();
  console.log("\nTime per finding, starter policy");
  console.table(rows);
}
