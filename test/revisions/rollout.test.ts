import { describe, expect, test } from "vitest";
import { reloaderOf } from "../../src/engine/guard.js";
import { diffBundles } from "../../src/operations/revisions/diff.js";
import { readRevision } from "../../src/operations/revisions/history.js";
import { moveRule, withEnforcement } from "../../src/operations/rollout/move.js";
import { viewRollout } from "../../src/operations/rollout/view.js";
import { STORES } from "../support/stores.js";
import { published } from "./support.js";

test.each([
  [
    "rules:\n  - id:   a # why\n    action: block # firm\n# end\n",
    "shadow",
    "rules:\n  - id:   a # why\n    action: block # firm\n    mode: shadow\n# end\n",
  ],
  [
    "rules:\r\n- id: a\r\n  mode: Shadow # for now",
    1,
    "rules:\r\n- id: a\r\n  mode: enforce # for now\r\n  rollout: 1\r\n",
  ],
  ["rules: [{ id: a, rollout: 1 }] # go", "everyone", "rules: [{ id: a, rollout: 100 }] # go"],
  ["rules: [{ id: a }]", 0.5, "rules: [{ id: a, rollout: 0.5 }]"],
  ['{"rules": [{"id": "a"}]}', "off", '{"rules": [{"id": "a", "mode": "off"}]}'],
  ["rules: [{ id: a, <<: { mode: shadow } }]", "everyone", "rules: [{ id: a, <<: { mode: shadow }, mode: enforce }]"],
])("edits %j in place", (text, to, expected) => {
  expect(withEnforcement(text, 0, to)).toBe(expected);
});

test("refuses a move that an anchor would carry to another rule", () => {
  const text = "rules:\n  - &a { id: a }\n  - { <<: *a, id: b }\n";
  expect(() => withEnforcement(text, 0, "off")).toThrow(expect.objectContaining({ code: "rule_not_editable" }));
});

test("a long list is compared by its words, and a rewritten policy as a whole", () => {
  const list = Array.from({ length: 50_000 }, (_, index) => `词${index}`);
  const before = { text: list.join("\n"), files: { "a.txt": list.join("\n"), "b.txt": "x\ny\n" } };
  const shuffled = ["新词", ...list.slice(1).reverse()].join("\r\n");
  const { policy, lists } = diffBundles(before, { text: shuffled, files: { "a.txt": shuffled, "b.txt": "x\r\ny" } });
  expect(lists).toEqual([{ name: "a.txt", status: "edited", added: ["新词"], removed: ["词0"] }]);
  expect(policy).toMatchObject([{ oldLines: 50_000, newLines: 50_000 }]);
});

describe.each(STORES)("$dialect", (kind) => {
  const text = `# Ours
rules:
  - { id: spam, stage: input, check: keywords, options: { file: spam.txt }, action: block, mode: shadow } # new
`;
  const bundle = { text, files: { "spam.txt": "spam\n" } };

  test("a rule goes from shadow to everyone and off, keeping those already in, and the view counts it", async () => {
    const { store, guard, database } = await published(await kind.reused(), bundle);
    const blockedAt = async (to) => {
      await moveRule(database, { rule: "spam", to, by: "bo" }, {});
      await reloaderOf(guard).refresh();
      const ask = (_, index) => guard.check("input", "spam from 13800138000", { conversation: `c${index}` });
      const decisions = await Promise.all(Array.from({ length: 100 }, ask));
      return decisions.flatMap(({ outcome, id }, index) => (outcome === "block" ? { id, index } : []));
    };
    expect(await blockedAt("shadow")).toEqual([]);
    const [few, more] = [await blockedAt(10), await blockedAt(50)];
    expect(few.length).toBeGreaterThan(0);
    expect(more.length).toBeGreaterThan(few.length);
    expect(more.map(({ index }) => index)).toEqual(expect.arrayContaining(few.map(({ index }) => index)));
    expect(await blockedAt("everyone")).toHaveLength(100);
    expect(await blockedAt("off")).toEqual([]);

    const latest = await readRevision(database);
    expect(latest).toMatchObject({ number: 5, note: "spam: everyone → off" });
    expect(latest.bundle).toEqual({ ...bundle, text: text.replace("shadow", "off, rollout: 100") });
    expect((await store.audit.list({ action: "rule.moved" })).items).toHaveLength(4);

    for (const [index, status] of ["upheld", "dismissed"].entries()) {
      const { id } = await store.reviews.appeal(more[index].id);
      const closed = { status, closed_at: Date.now() };
      await database.write((db) => db.updateTable("hulan_reviews").set(closed).where("id", "=", id).execute());
    }
    const [view] = await viewRollout(database, latest.bundle.text, { rule: "spam", examples: 2 });
    const enforced = 100 + few.length + more.length;
    expect(view).toMatchObject({ reach: "off", enforced, shadow: 400 - enforced, reviewed: 2, falseAlarmRate: 0.5 });
    const example = { action: "block", content: "spam from [PHONE]" };
    expect(view.examples).toMatchObject({
      enforced: Array(2).fill({ ...example, outcome: "block" }),
      shadow: Array(2).fill({ ...example, outcome: "allow" }),
    });
    expect(await store.traces.get(view.examples.shadow[0].decision)).toMatchObject({
      id: view.examples.shadow[0].trace,
    });
    expect(await viewRollout(database, text, { since: Date.now() + 1000 })).toMatchObject([{ enforced: 0, shadow: 0 }]);
  });

  test("a move is refused for an unknown rule, a stale base or a wrong percentage", async () => {
    const tests = "cases: [{ stage: input, value: spam, outcome: block }]";
    const { database } = await published(await kind.reused(), { ...bundle, tests });
    const move = (edit: object) => moveRule(database, { rule: "spam", to: 1, by: "bo", ...edit }, {});
    await expect(move({ rule: "spma" })).rejects.toMatchObject({ code: "rule_not_found" });
    await expect(move({ base: 0 })).rejects.toMatchObject({ code: "revision_conflict" });
    await expect(move({ to: 101 })).rejects.toMatchObject({ code: "invalid_argument" });
  });
});
