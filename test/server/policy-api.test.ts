import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { defineCheck } from "../../src/index.js";
import { folderWith } from "../support/cli.js";
import { serverWith } from "../support/server.js";
import { startService } from "../support/service.js";
import { STORES } from "../support/stores.js";

const POLICY = `# Ours
rules:
  - id: banned # see the list
    stage: input
    check: keywords
    options: { file: banned.txt }
    action: block
`;
const TESTS = "cases:\n  - { stage: input, value: 刷单, outcome: block, rule: banned }\n";
const DRAFT = { text: POLICY, files: { "banned.txt": "刷单\n" }, tests: TESTS };
const moderated = (url: string) =>
  `rules:\n  - { id: mod, stage: input, check: moderation, options: { base_url: "${url}" }, action: block }\n`;

describe.each(STORES)("$dialect", (kind) => {
  /** Two servers on one store, at revision 2. `post` and `check` go to one, and `admin` to the other. */
  async function storeServer(options: Parameters<typeof serverWith>[0] = {}) {
    const shared = { policy: undefined, starterPolicy: "rules: []\n", store: await kind.reused(), ...options };
    const [server, other] = [await serverWith(shared), await serverWith(shared)];
    const post = (path: string, body: object, token?: string) => server.admin(path, { body, ...(token && { token }) });
    expect((await post("/policy/revisions", { draft: DRAFT, base: 1 })).json).toMatchObject({ number: 2 });
    const check = async (value: string) => (await server.call("/v1/check", { body: { stage: "input", value } })).json;
    return { ...server, admin: other.admin, post, check };
  }

  test("a publication applies at once, and can be read, compared and rolled back", async () => {
    const { admin, post, check } = await storeServer();
    const before = (await admin("/policy")).json;
    expect(before).toMatchObject({ ...DRAFT, source: "store", base: 2, content: { rules: [{ id: "banned" }] } });

    const draft = { text: POLICY, files: { "banned.txt": "赌博\n刷单\n" } };
    const lists = [{ name: "banned.txt", status: "edited", added: ["赌博"], removed: [] }];
    expect((await post("/policy/diff", { draft })).json).toEqual({
      differs: true,
      rules: [{ id: "banned", status: "edited" }],
      policy: [],
      tests: [],
      lists,
    });
    const { revision } = (await post("/policy/revisions", { draft, base: 2, note: "Gambling" })).json;
    expect(await check("赌博")).toMatchObject({ outcome: "block", revision });
    expect((await admin("/policy/revisions/3/diff")).json.lists).toEqual(lists);
    expect((await admin(`/policy/revisions/${revision}`)).json).toMatchObject({ ...draft, tests: TESTS, number: 3 });

    expect((await post("/policy/rollback", { to: 2, base: 3 })).json).toMatchObject({ number: 4, restores: 2 });
    expect(await check("赌博")).toMatchObject({ outcome: "allow", revision: before.revision });
    expect((await admin("/policy/revisions?limit=2")).json.items).toMatchObject([{ number: 4 }, { note: "Gambling" }]);
    expect((await admin("/audit?action=policy.rolled_back")).json.items).toHaveLength(1);
    expect((await admin("/policy/revisions/99")).status).toBe(404);
  });

  test("a stale, invalid or failing draft is not published, and the answer says why", async () => {
    const { admin, post } = await storeServer();
    const publish = (draft: object, base = 2) => post("/policy/revisions", { draft, base });
    expect(await publish({ text: `${POLICY}# More\n` }, 1)).toMatchObject({
      status: 409,
      json: { error: { code: "revision_conflict" } },
    });
    const invalid = { text: POLICY.replace("block", "blok"), tests: "cases:\n  - stage: input\n" };
    const problem = { file: "policy", line: 7, column: 13 };
    expect(await publish(invalid)).toMatchObject({ status: 422, json: { error: { problems: [problem] } } });
    const { json } = await post("/policy/validate", { draft: invalid });
    expect(json.valid).toBe(false);
    expect(json.problems.slice(0, 2)).toMatchObject([problem, { file: "tests", line: 2 }]);

    const failing = { text: POLICY, files: { "banned.txt": "赌博" } };
    const failure = { status: "failed", line: 2 };
    expect(await publish(failing)).toMatchObject({ status: 422, json: { error: { failures: [failure] } } });
    expect((await post("/policy/test", { draft: failing })).json).toMatchObject({ ok: false, cases: [failure] });
    expect((await post("/policy/test", {})).json).toMatchObject({ ok: true, cases: [{ status: "passed" }] });
    expect((await admin("/policy")).json.base).toBe(2);
  });

  test.each([
    ["/policy/revisions", { base: 2 }],
    ["/policy/test", { services: true }],
    ["/policy/backtest", { services: true }],
    ["/playground", { stage: "input", value: "hello", services: true }],
  ])("a draft sent to %s reads no file and calls no unlisted server", async (path, rest) => {
    const { post } = await storeServer();
    const service = await startService(() => ({ body: {} }));
    const file = join(folderWith({ "words.txt": "hello\n" }), "words.txt");
    const codeOf = async (text: string) => (await post(path, { draft: { text }, ...rest })).json.error.problems[0].code;
    expect(await codeOf(POLICY.replace("banned.txt", file))).toBe("file_name_not_portable");
    expect(await codeOf(moderated(service.base_url))).toBe("endpoint_not_listed");
    expect(service.requests).toEqual([]);
  });

  test("viewers read and try, and only admins publish or call services", async () => {
    const { admin, post, store } = await storeServer();
    const { secret: token } = await store.keys.create({ name: "ann", role: "approver" }, "test");
    await vi.waitFor(async () => expect((await admin("/policy", { token })).status).toBe(200), 5000);
    const draft = { text: POLICY };
    const statuses = (calls: Record<string, object>) =>
      Promise.all(Object.entries(calls).map(async ([path, body]) => (await post(path, body, token)).status));
    const value = { stage: "input", value: "hi" };
    expect(
      await statuses({ "/policy/validate": { draft }, "/policy/backtest": { draft }, "/playground": value }),
    ).toEqual([200, 200, 200]);
    expect(
      await statuses({
        "/policy/revisions": { draft, base: 2 },
        "/policy/rollback": { to: 1, base: 2 },
        "/policy/rollout": { rule: "banned", to: "shadow" },
        "/policy/move-to-store": { base: 2 },
        "/policy/test": { services: true },
        "/policy/backtest": { draft, services: true },
        "/playground": { ...value, services: true },
      }),
    ).toEqual(Array(7).fill(403));
  });

  test("the playground records and files nothing, and calls a service only when asked", async () => {
    const service = await startService(() => ({ body: { results: [{ flagged: true, categories: { hate: true } }] } }));
    const { admin, post } = await storeServer({ endpoints: [{ url: service.base_url }] });
    const play = async (body: object) =>
      (await post("/playground", { stage: "input", value: "我要刷单", ...body })).json;
    expect((await play({})).decision).toMatchObject({ outcome: "block", findings: [{ start: 2, end: 4 }] });
    const shadow = { text: `${POLICY}    mode: shadow\n` };
    expect((await play({ draft: shadow })).decision.outcome).toBe("allow");
    expect((await play({ draft: shadow, enforceAll: true })).decision.outcome).toBe("block");

    const draft = { text: moderated(service.base_url) };
    expect(await play({ draft })).toMatchObject({ decision: { outcome: "allow" }, skipped: ["mod"] });
    expect(service.requests).toEqual([]);
    expect(await play({ draft, services: true })).toMatchObject({ decision: { outcome: "block" }, skipped: [] });

    const text = "rules: [{ id: ask, stage: tool_input, tools: pay, action: require_approval }]";
    const body = `{"stage":"tool_input","tool":"pay","value":{"to":12345678901234567891},"draft":{"text":"${text}"}}`;
    expect((await admin("/playground", { body })).text).toMatch(/"outcome":"approval".*12345678901234567891/);
    expect((await admin("/approvals")).json.items).toEqual([]);
    expect((await admin("/traces")).json.items).toEqual([]);
  });

  test("a backtest and the rollout view see this server's latest traffic", async () => {
    const { admin, post, check } = await storeServer();
    await post("/policy/rollout", { rule: "banned", to: "shadow" });
    const [fraud, gambling] = [await check("我要刷单"), await check("来赌博")];
    const { json } = await post("/policy/backtest", { draft: { text: POLICY, files: { "banned.txt": "赌博" } } });
    expect(json).toMatchObject({ values: 2, changed: 1, rules: [{ changes: { starts: 1, would_stop: 1 } }] });
    expect(json.rules[0].examples).toContainEqual(expect.objectContaining({ decision: gambling.id, after: "block" }));
    expect((await admin("/policy/rollout?rule=banned")).json.items).toMatchObject([
      { reach: "shadow", enforced: 0, shadow: 1, examples: { shadow: [{ decision: fraud.id, content: "我要刷单" }] } },
    ]);
  });
});

test("a file policy refuses edits until it is moved to the store", async () => {
  const folder = folderWith({ "hulan.yaml": POLICY, "hulan.test.yaml": TESTS, ...DRAFT.files });
  const { admin } = await serverWith({ policy: join(folder, "hulan.yaml") });
  const rollout = { body: { rule: "banned", to: "shadow" } };
  expect((await admin("/policy")).json).toMatchObject({ ...DRAFT, source: "file", base: 0 });
  for (const refused of [
    await admin("/policy/revisions", { body: { draft: DRAFT, base: 0 } }),
    await admin("/policy/rollout", rollout),
  ]) {
    expect(refused).toMatchObject({ status: 409, json: { error: { code: "policy_not_in_store" } } });
  }
  expect((await admin("/policy/move-to-store", { body: { base: 0 } })).json.number).toBe(1);
  expect((await admin("/policy")).json).toMatchObject({ ...DRAFT, source: "store", base: 1 });
  expect((await admin("/policy/rollout", rollout)).json).toMatchObject({ number: 2, from: "everyone", to: "shadow" });
});

test("health, metrics and the log say when the last good policy is kept, and when that ends", async () => {
  const folder = folderWith({ "hulan.yaml": "rules: []\n" });
  const file = join(folder, "hulan.yaml");
  const { call, logs, context } = await serverWith({ policy: file });
  const healthBecomes = (expected: object) =>
    vi.waitFor(async () => expect((await call("/healthz")).json).toEqual(expected), 10_000);
  writeFileSync(file, "rules: [\n");
  await healthBecomes({ status: "degraded", policy: { kept: context.guard.revision, because: "invalid_policy" } });
  expect((await call("/metrics")).text).toContain("hulan_policy_kept 1");
  expect(logs()).toContain("keeping the last good policy");
  writeFileSync(file, "rules: []\nblock_message: No\n");
  await healthBecomes({ status: "ok" });
  const { text } = await call("/metrics");
  expect(text).toContain("hulan_policy_kept 0");
  expect(text).toContain(`hulan_policy_info{revision="${context.guard.revision}",source="file"} 1`);
  expect(logs()).toContain("policy in force");
});

test("the schema lists the application's checks beside the built-in ones", async () => {
  const options = z.strictObject({ most: z.int() });
  const checks = [defineCheck({ id: "shouting", summary: "Finds capitals.", options, scan: () => false })];
  const { admin } = await serverWith({ checks });
  const { json } = await admin("/policy/schema");
  expect(json.rule.required).toEqual(["id", "stage", "action"]);
  expect(json.checks.at(-1)).toMatchObject({ id: "shouting", options: { required: ["most"] } });
  expect(json.checks.find(({ id }: { id: string }) => id === "judge").service).toBe(true);
  expect((await admin("/openapi.json")).json.paths).toHaveProperty(["/api/v1/playground"]);
});
