import { describe, expect, test } from "vitest";
import { z } from "zod";
import { engineOf } from "../../src/engine/guard.js";
import { defineCheck } from "../../src/index.js";
import { backtest } from "../../src/operations/replay/replay.js";
import { check, NOON, run, save } from "../store/traces-support.js";
import { startService } from "../support/service.js";
import { STORES, sqlite } from "../support/stores.js";
import { bundleOf, published } from "./support.js";

const words = (id: string, list: string[], more = {}) => ({
  id,
  stage: "input",
  check: "keywords",
  options: { words: list },
  action: "block",
  ...more,
});
const PII = { id: "pii", stage: "input", check: "pii", action: "redact" };
const NONE = { starts: 0, stops: 0, differs: 0, would_act: 0, would_stop: 0 };

/** Sends the values through the rules, and gives a way to try drafts on what was stored. */
async function after(rules: object[], values: unknown[], { stage = "input", request = {}, store: settings = {} } = {}) {
  const { store, guard, database } = await published(await sqlite.reused(), bundleOf(rules), settings);
  const decisions = [];
  for (const value of values) decisions.push(await engineOf(guard).check(stage, value, request));
  await store.traces.flush();
  const tryOut = async (draft: object[], options = {}) => {
    const result = await backtest(database, bundleOf(draft), options);
    return { ...result, of: Object.fromEntries(result.rules.map((rule) => [rule.rule, rule])) };
  };
  return { tryOut, decisions, store };
}

test("lists what starts, stops and differs, by rule, and records nothing", async () => {
  const base = [words("a", ["刷单", "spam"]), words("b", ["rude"]), words("gone", ["old"])];
  const { tryOut, decisions, store } = await after(base, ["我要刷单", "spam", "来赌博吧", "rude", "old", "fine"]);
  const result = await tryOut([words("a", ["刷单", "赌博"]), words("b", ["rude"], { action: "flag" })]);
  expect(result).toMatchObject({ values: 6, changed: 4, limited: false });
  expect(result.transitions).toEqual([
    { before: "block", after: "allow", count: 3 },
    { before: "allow", after: "block", count: 1 },
  ]);
  expect(result.rules).toMatchObject([
    { rule: "a", edit: "edited", judged: 6, changes: { ...NONE, starts: 1, stops: 1 } },
    { rule: "b", changes: { ...NONE, differs: 1 } },
    { rule: "gone", edit: "removed", changes: { ...NONE, stops: 1 } },
  ]);
  const example = { change: "starts", decision: decisions[2].id, content: "来赌博吧", start: 1, end: 3 };
  expect(result.of.a.examples).toContainEqual(expect.objectContaining(example));
  expect((await store.traces.list()).items).toHaveLength(6);
});

test("a rule in shadow or partly rolled out shows what it would do", async () => {
  const shadow = words("new", ["spam"], { mode: "shadow" });
  const { tryOut } = await after(
    [shadow],
    Array.from({ length: 40 }, (_, index) => `spam ${index}`),
  );
  const same = await tryOut([shadow]);
  expect(same).toMatchObject({ changed: 0, rules: [{ edit: "unchanged", changes: { ...NONE, would_act: 40 } }] });
  expect(same.of.new.examples).toMatchObject(Array(3).fill({ before: "allow", after: "block" }));
  const half = await tryOut([words("new", ["spam"], { rollout: 50 })]);
  expect(half.of.new).toMatchObject({
    edit: "rollout",
    changes: { starts: half.changed, would_act: 40 - half.changed },
  });
  expect(half.changed).toBeGreaterThan(5);
  expect(half.changed).toBeLessThan(35);
  expect((await tryOut([])).of.new.changes).toEqual({ ...NONE, would_stop: 40 });
});

test("scrubbing alone never shows as a change", async () => {
  const hidden = words("hidden", ["falcon"], { action: "redact", replacement: "xxx" });
  const { tryOut } = await after([PII, hidden], ["Call 13800138000 about spam", "the falcon", "plain"]);
  expect(await tryOut([PII, hidden])).toMatchObject({ changed: 0 });
  const result = await tryOut([
    { ...PII, action: "block" },
    words("hidden", ["falcon"]),
    words("label", ["phone", "xxx"]),
    { id: "brackets", stage: "input", when: 'text.contains("[")', action: "block" },
    { id: "short", stage: "input", check: "length", options: { min: 24 }, action: "flag" },
    words("spam", ["spam"]),
  ]);
  for (const id of ["pii", "label", "brackets"])
    expect(result.of[id], id).toMatchObject({ changes: NONE, unjudged: { scrubbed: 2 } });
  expect(result.of.hidden).toMatchObject({ changes: NONE, unjudged: { scrubbed: 1 } });
  expect(result.of.short).toMatchObject({ changes: { starts: 1 }, unjudged: { scrubbed: 2 } });
  expect(result.of.spam).toMatchObject({ changes: { starts: 1 }, judged: 3, judgedScrubbed: 2 });
  expect(JSON.stringify(result)).not.toMatch(/13800138000|falcon/);
});

test("a label makes no word boundary where there was none", async () => {
  const { tryOut } = await after([], ["tel13800138000", "刷单13800138000"]);
  const { of } = await tryOut([words("a", ["tel", "刷单"])]);
  expect(of.a).toMatchObject({ changes: { starts: 1 }, unjudged: { scrubbed: 1 } });
});

test("says why a rule was skipped", async () => {
  const tool = { stage: "tool_output", action: "block" };
  const nosy = defineCheck({ id: "nosy", summary: "", options: z.object({}), scan: (_, __, { context }) => !context });
  const strict = { ...tool, id: "strict", check: "fields", options: { names: ["score"] }, action: "redact" };
  const values = ["A-1", "long ".repeat(2000), "the score is 1"];
  const { tryOut } = await after([strict], values, { stage: "tool_output", request: { tool: "look", context: {} } });
  const { of, changed } = await tryOut(
    [
      strict,
      { ...tool, id: "context", when: "!has(context.plan)" },
      { ...tool, id: "args", when: "args.id == 1" },
      { ...tool, id: "called", when: "size(tools_called) == 0" },
      { ...tool, id: "ids", check: "known_ids", options: { pattern: "A-\\d" } },
      { ...tool, id: "own", check: "nosy" },
      { ...tool, id: "named", tools: "look", action: "flag" },
    ],
    { checks: [nosy] },
  );
  expect(changed).toBe(0);
  expect(Object.values(of).map(({ unjudged }) => unjudged)).toEqual([
    { cut: 1, withheld: 1 },
    { context: 3 },
    { args: 3 },
    { tools_called: 3 },
    { history: 1, cut: 1, withheld: 1 },
    { context: 1, cut: 1, withheld: 1 },
    {},
  ]);
  expect(of.named.changes.starts).toBe(3);

  const bare = await after([], ["spam"], { store: { content: false } });
  expect((await bare.tryOut([words("a", ["spam"])])).of.a).toMatchObject({ judged: 0, unjudged: { no_content: 1 } });
});

test.each([
  { name: "a system message", stage: "input", request: { role: "system" }, rule: words("r", ["spam"]) },
  {
    name: "text beside a tool call",
    stage: "output",
    request: { aside: true },
    rule: { id: "r", stage: "output", check: "must_contain", options: { text: "Bye" }, action: "block" },
  },
])("$name stays out of the rules that would skip it", async ({ rule, ...how }) => {
  const { tryOut } = await after([], ["spam"], how);
  expect(await tryOut([rule])).toMatchObject({ values: 1, changed: 0, rules: [{ judged: 0 }] });
});

test("a structure is tried as a structure", async () => {
  const { tryOut } = await after([], [{ amount: 900 }, { amount: 5 }]);
  const { of } = await tryOut([{ id: "big", stage: "input", when: "value.amount > 500", action: "block" }]);
  expect(of.big).toMatchObject({ checkErrors: 0, changes: { starts: 1 } });
});

test("calls a service only when asked, with the rewritten value, and never about a blocked one", async () => {
  const { base_url, requests } = await startService(() => ({ body: { results: [{ flagged: true, categories: {} }] } }));
  const { tryOut } = await after([], ["hello falcon", "spam"]);
  const draft = [
    { id: "mod", stage: "input", check: "moderation", options: { base_url }, action: "block", mode: "shadow" },
    words("spam", ["spam"]),
    words("hidden", ["falcon"], { action: "redact" }),
  ];
  const endpoints = [{ url: base_url }];
  expect((await tryOut(draft, { endpoints })).of.mod.unjudged).toEqual({ service: 2 });
  expect(requests).toEqual([]);
  expect((await tryOut(draft, { endpoints, services: true })).of.mod.changes.would_act).toBe(1);
  expect(requests.map(({ body }) => body.input)).toEqual(["hello [REDACTED]"]);
});

describe.each(STORES)("$dialect", (kind) => {
  test("reads each decision of a range once, lets other work run, and can be stopped", async () => {
    const database = await kind.database();
    const traces = [0, 1, 2].map((minute) => run({ startedAt: NOON + minute * 60_000 }));
    const spans = traces.flatMap((trace) => Array.from({ length: 600 }, () => check(trace, {}, { content: "spam" })));
    await save(database, [...traces, ...spans, check(traces[0], { lateFor: spans[0].id })]);
    const draft = bundleOf([words("a", ["spam"])]);
    expect(await backtest(database, draft)).toMatchObject({ base: undefined, values: 1800, changed: 1800 });
    expect((await backtest(database, draft, { since: NOON + 60_000, until: NOON + 120_000 })).values).toBe(600);
    expect(await backtest(database, draft, { limit: 700 })).toMatchObject({ values: 700, limited: true });

    const stop = new AbortController();
    const onProgress = () => void setImmediate(() => stop.abort(new Error("Enough")));
    await expect(backtest(database, draft, { onProgress, signal: stop.signal })).rejects.toThrow("Enough");
  });
});
