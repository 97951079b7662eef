import { describe, expect, test } from "vitest";
import { AlertEvaluator } from "../../src/operations/alerts/evaluator.js";
import { alertStore } from "../../src/operations/alerts/store.js";
import { auditLog } from "../../src/operations/audit/log.js";
import { webhookStore } from "../../src/operations/webhooks/store.js";
import { check, finding, NOON, run, save } from "../store/traces-support.js";
import { STORES } from "../support/stores.js";
import { receiverWith } from "./support.js";

const WINDOW = 300_000;
const startOf = (window: number) => NOON + window * WINDOW;

/** `count` decisions in a window, `hits` of them with a finding. */
function decisions(window: number, stage, hits: number, count: number, found = {}) {
  const trace = run({ startedAt: startOf(window) + 1_000 });
  return Array.from({ length: count }, (_, index) =>
    check(trace, { stage, findings: index < hits ? [finding("word", found)] : [] }),
  );
}

function runs(window: number, count: number, fields) {
  return Array.from({ length: count }, () => run({ startedAt: startOf(window) + 1_000, ...fields }));
}

describe.each(STORES)("$dialect", (kind) => {
  async function storeWith(...records) {
    const location = await kind.reused();
    const database = await kind.database(location);
    await save(database, records.flat());
    const alerts = alertStore(database);
    const evaluator = new AlertEvaluator(database);
    /** The alerts once a window has ended, oldest first. */
    async function after(window: number) {
      await evaluator.evaluate(startOf(window + 1) + 1_000);
      return (await alerts.list()).items.toReversed();
    }
    return { location, database, alerts, after };
  }

  const failure = { type: "check_error" };
  test.each([
    ["input up by exactly 50%", () => [decisions(-1, "input", 20, 200), decisions(0, "input", 30, 200)]],
    ["input with a short baseline", () => [decisions(-1, "input", 0, 199), decisions(0, "input", 99, 200)]],
    ["a few triggers over a baseline of none", () => [decisions(-1, "input", 0, 200), decisions(0, "input", 3, 200)]],
    ["output at exactly 5%", () => [decisions(0, "output", 10, 200)]],
    ["a quiet hour", () => [decisions(0, "output", 199, 199)]],
    ["a rule in shadow", () => [decisions(0, "output", 99, 200, { enforced: false })]],
    ["errors at exactly 0.1%", () => [decisions(0, "tool_input", 1, 1000, failure)]],
    ["turns up by exactly 30%", () => [runs(-1, 50, { turns: 10 }), runs(0, 50, { turns: 13 })]],
    [
      "turns after blocked input",
      () => [runs(-1, 50, { turns: 2 }), runs(-1, 50, { turns: 0 }), runs(0, 50, { turns: 2 })],
    ],
    ["one slow run in a hundred", () => [runs(0, 99, {}), runs(0, 1, { durationMs: 40_000 })]],
  ])("stays quiet on %s", async (_name, records) => {
    expect(await (await storeWith(...records())).after(0)).toEqual([]);
  });

  test.each([
    {
      records: () => [decisions(-1, "input", 20, 200), decisions(0, "input", 31, 200)],
      alert: { kind: "input_triggers", value: 0.155, limit: expect.closeTo(0.15), baseline: 0.1, sample: 200 },
    },
    {
      records: () => [decisions(-1, "input", 0, 200), decisions(0, "input", 4, 200)],
      alert: { kind: "input_triggers", value: 0.02, limit: 0.015, baseline: 0 },
    },
    { records: () => [decisions(0, "output", 11, 200)], alert: { kind: "output_triggers", value: 0.055, limit: 0.05 } },
    { records: () => [decisions(0, "tool_input", 2, 1000, failure)], alert: { kind: "check_errors", value: 0.002 } },
    {
      records: () => [runs(-1, 50, { turns: 3 }), runs(0, 50, { turns: 4 })],
      alert: { kind: "turns", value: 4, baseline: 3 },
    },
    {
      records: () => [runs(0, 98, {}), runs(0, 2, { durationMs: 40_000 })],
      alert: { kind: "latency", value: expect.closeTo(40_000, -3), limit: 30_000 },
    },
  ])("fires $alert.kind by default", async ({ records, alert }) => {
    expect(await (await storeWith(...records())).after(0)).toMatchObject([{ ...alert, status: "open" }]);
  });

  test("stays open while the rate hovers at the threshold, and resolves after two calm windows", async () => {
    const hits = [11, 9, 9, 11, 2, 12, 8, 8];
    const { after } = await storeWith(...hits.map((count, window) => decisions(window, "output", count, 200)));
    for (let window = 0; window < 7; window++) expect(await after(window)).toMatchObject([{ status: "open" }]);
    expect(await after(7)).toMatchObject([{ status: "resolved", resolution: "recovered" }]);
  });

  test("stays open on a trickle that is still bad, and resolves when traffic ends", async () => {
    const trickle = [1, 2].map((window) => decisions(window, "output", 2, 3));
    const { after } = await storeWith(decisions(0, "output", 50, 200), ...trickle);
    for (const window of [0, 1, 2, 3]) expect(await after(window)).toMatchObject([{ status: "open" }]);
    expect(await after(4)).toMatchObject([{ resolution: "quiet" }]);
  });

  test("keeps its baseline through an incident, until a whole baseline has passed at the new level", async () => {
    const raised = [0, 1, 2, 3, 4, 5].map((window) => decisions(window, "input", 60, 200));
    const { after, alerts } = await storeWith(decisions(-1, "input", 20, 200), ...raised);
    await alerts.configure({ input_triggers: { baselineSeconds: 900 } }, "ops");
    for (const window of [0, 1, 2, 3]) expect(await after(window)).toMatchObject([{ status: "open" }]);
    for (const window of [4, 5]) expect(await after(window)).toMatchObject([{ resolution: "new_baseline" }]);
  });

  test("fires once and resolves once among several processes, one of them late", async () => {
    const { location, database, alerts } = await storeWith(decisions(0, "output", 50, 200));
    await webhookStore(database).add({ name: "ops", url: (await receiverWith()).url }, "ops");
    const evaluators = await Promise.all(
      [1, 2, 3, 4].map(async () => new AlertEvaluator(await kind.database(location))),
    );
    for (const window of [1, 3]) await Promise.all(evaluators.map((each) => each.evaluate(startOf(window) + 1_000)));
    await new AlertEvaluator(database).evaluate(startOf(1) + 1_000);

    expect((await alerts.list()).items).toMatchObject([{ status: "resolved" }]);
    const events = ["alert.resolved", "alert.fired"];
    expect((await webhookStore(database).deliveries()).items.map(({ event }) => event)).toEqual(events);
    expect((await auditLog(database).list({ actor: "hulan" })).items.map(({ action }) => action)).toEqual(events);
  });

  test("resolves an alert that is turned off, and audits the change", async () => {
    const { after, alerts, database } = await storeWith(
      ...[0, 1].map((window) => decisions(window, "output", 50, 200)),
    );
    await after(0);
    await alerts.configure({ output_triggers: { enabled: false, threshold: 0.05 } }, "小王");
    expect(await after(1)).toMatchObject([{ resolution: "turned_off" }]);
    expect((await alerts.list({ status: "open" })).items).toEqual([]);
    const [entry] = (await auditLog(database).list({ action: "alert.configured" })).items;
    expect(entry).toMatchObject({ actor: "小王", subject: "output_triggers" });
    expect(entry.details).toEqual({ from: { enabled: true }, to: { enabled: false } });
  });
});
