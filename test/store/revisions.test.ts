import { createGuard } from "hulan";
import { openStore } from "hulan/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { listRevisions, readRevision } from "../../src/operations/revisions/history.js";
import { publish, rollBack } from "../../src/operations/revisions/publish.js";
import { STORES } from "../support/stores.js";

const text = `# 风控词表
rules:
  - { id: banned, stage: input, check: keywords, options: { file: banned.txt }, action: block }
`;
const banning = (words, more = {}) => ({ text, files: { "banned.txt": words }, ...more });
const withRule = (rule) => ({
  text: JSON.stringify({ rules: [{ id: "r", stage: "input", action: "block", ...rule }] }),
  files: {},
});
const soon = (assertion) => vi.waitFor(assertion, { timeout: 15_000 });

describe.each(STORES)("$dialect", (kind) => {
  async function published() {
    const location = await kind.reused();
    const database = await kind.database(location);
    const push = (bundle, base, how = {}) => publish(database, bundle, { base, by: "editor" }, how);
    const first = await push(banning("刷单\n"), 0);
    const store = await openStore(location);
    const guard = await createGuard({ store });
    onTestFinished(() => guard.close().then(() => store.close()));
    return { database, push, first, store, guard };
  }

  test("a guard follows publications and rollbacks, which are audited", async () => {
    const { database, push, first, store, guard } = await published();
    expect(await guard.check("input", "套现")).toMatchObject({ outcome: "allow", revision: first.revision });
    const second = await push(banning("刷单\n套现\n"), 1);
    await soon(async () =>
      expect(await guard.check("input", "套现")).toMatchObject({ outcome: "block", revision: second.revision }),
    );
    await rollBack(database, 1, { base: 2, by: "lead" }, {});
    await soon(() => expect(guard.revision).toBe(first.revision));

    expect((await readRevision(database)).bundle).toEqual(banning("刷单\n"));
    expect((await listRevisions(database)).items).toMatchObject([
      { number: 3, restores: 1 },
      { number: 2 },
      { number: 1 },
    ]);
    const actions = (await store.audit.list()).items.map(({ actor, action }) => `${actor} ${action}`);
    expect(actions).toEqual(["lead policy.rolled_back", "editor policy.published", "editor policy.published"]);
  });

  test("of editors who began from one revision, one publishes and the rest are told", async () => {
    const { push } = await published();
    const results = await Promise.allSettled(["甲", "乙", "丙"].map((word) => push(banning(word), 1)));
    expect(results.map((result) => result.reason?.code).sort()).toEqual([
      "revision_conflict",
      "revision_conflict",
      undefined,
    ]);
  });

  test("texts that are in force make no new revision", async () => {
    const { push, first } = await published();
    expect(await push(banning("刷单\n"), 1)).toEqual(first);
  });

  const judge = (options) => withRule({ check: "judge", options: { model: "m", ...options } });
  const endpoints = [{ url: "http://127.0.0.1:9/v1/", apiKeyEnv: "JUDGE_KEY" }];
  test.each([
    {
      name: "reads a file",
      bundle: withRule({ check: "keywords", options: { file: "LICENSE.txt" } }),
      says: /reads no files/,
    },
    {
      name: "names a list outside its folder",
      bundle: withRule({ check: "keywords", options: { file: "../a.txt" } }),
      says: /cannot be named/,
    },
    { name: "calls an unlisted server", bundle: judge({ base_url: "http://127.0.0.1:9/other" }), says: /may not call/ },
    {
      name: "sends another variable",
      bundle: judge({ base_url: "http://127.0.0.1:9/v1", api_key_env: "PATH" }),
      says: /may not send/,
    },
    {
      name: "fails its tests",
      bundle: banning("套现", { tests: "cases: [{ stage: input, value: 套现, outcome: allow }]" }),
      says: /case 1: expected allow, and got block by the rule "banned"/,
    },
  ])("a policy that $name is not published", async ({ bundle, says }) => {
    const { database, push } = await published();
    await expect(push(bundle, 1, { endpoints })).rejects.toThrow(says);
    expect((await readRevision(database)).number).toBe(1);
  });

  test("a process keeps its policy if the new one calls a server that it was not given", async () => {
    const { push, first, guard } = await published();
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await push(judge({ base_url: "http://127.0.0.1:9/v1", api_key_env: "JUDGE_KEY" }), 1, { endpoints, offline: true });
    await soon(() => expect(warn).toHaveBeenCalledWith(expect.stringMatching(/may not call/), expect.anything()));
    expect(guard.revision).toBe(first.revision);
  });

  test("a store that cannot be reached keeps the policy, and says so", async () => {
    const { first, store, guard } = await published();
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await store.close();
    await soon(() => expect(warn).toHaveBeenCalledWith(expect.any(String), { code: "HULAN_POLICY_KEPT" }));
    expect(await guard.check("input", "刷单")).toMatchObject({ outcome: "block", revision: first.revision });
  });

  test("a store without a policy says how to publish one", async () => {
    const store = await openStore(await kind.reused());
    onTestFinished(() => store.close());
    await expect(createGuard({ store })).rejects.toMatchObject({ code: "missing_policy", fix: /policy push/ });
  });
});
