import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { mergeBundles } from "../../src/operations/revisions/merge.js";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const FIRST = `  # Kept by the legal team.
  - id: first
    stage: input
    check: keywords
    options: { file: w.txt }
    action: block
`;
const LAST = `  - id: last
    stage: input
    check: keywords
    options: { words: [casino] }
    action: block
`;
const ADDED = `\n  # Asked for by sales.\n${LAST.replace("last", "added").replace("casino", "acme")}`;
const TEXT = `version: 1\nrules:\n${FIRST}${LAST}`;

describe.each(STORES)("two admins on two servers, $dialect", (kind) => {
  async function twoAdmins() {
    const store = await kind.reused();
    const options = { store, policy: undefined, starterPolicy: "rules: []", script: () => "Fine." };
    const [one, other] = [await serverWith(options), await serverWith(options)];
    const publish = async (server, base, draft) =>
      expect((await server.admin("/policy/revisions", { body: { base, draft } })).json.number).toBe(base + 1);
    await publish(other, 1, { text: TEXT, files: { "w.txt": "p\nq\n" } });
    return {
      admin: one.admin,
      theyPublish: (draft) => publish(other, 2, draft),
      iPublish: (draft) => publish(one, 3, draft),
      async merge(draft, more = {}) {
        const body = { draft: { text: TEXT, tests: "", files: {}, ...draft }, base: 2, onto: 3, ...more };
        return (await one.admin("/policy/merge", { body })).json;
      },
      async blocks(content) {
        const body = { model: "scripted", messages: [{ role: "user", content }] };
        return (await one.call("/v1/chat/completions", { body })).json.choices[0].finish_reason === "content_filter";
      },
    };
  }

  test("settings stay on their own rule, and the history names the rules", async () => {
    const { theyPublish, merge, iPublish, blocks, admin } = await twoAdmins();
    await theyPublish({ text: TEXT + ADDED, files: { "w.txt": "q\ntheirs\n" } });
    const text = `${TEXT}    mode: off # for now\n`;
    const { draft, conflicts } = await merge({ text, files: { "w.txt": "p\nq\nmine" } });
    expect([draft.text, draft.files, conflicts]).toEqual([text + ADDED, { "w.txt": "q\nmine\ntheirs\n" }, []]);
    await iPublish(draft);
    expect(await Promise.all(["casino", "p", "acme", "mine", "theirs"].map(blocks))).toEqual([
      false,
      false,
      true,
      true,
      true,
    ]);
    const [newest, before] = (await admin("/policy/revisions")).json.items;
    expect(newest.rules).toEqual(["first", "last"].map((id) => ({ id, status: "edited" })));
    expect(before.rules).toContainEqual({ id: "added", status: "added" });
    expect((await admin("/policy/revisions/4/diff")).json.rules).toEqual(newest.rules);
  });

  test("an edit to a rule or list that the other has removed is a conflict", async () => {
    const { theyPublish, merge, iPublish, blocks } = await twoAdmins();
    await theyPublish({ text: `version: 1\nrules:\n${ADDED}` });
    const mine = { text: `${TEXT}    mode: off\n`, files: { "w.txt": "p\nmine\n" } };
    const { conflicts } = await merge(mine);
    expect(conflicts.map(({ item, theirs }) => [item, theirs])).toEqual([
      ["first", undefined],
      ["last", undefined],
    ]);
    const { draft } = await merge(mine, { choices: { [conflicts[1].id]: "theirs" } });
    expect(draft.text).toBe(`version: 1\nrules:\n${ADDED}${FIRST}`);
    await iPublish(draft);
    expect(await Promise.all(["mine", "acme"].map(blocks))).toEqual([true, true]);
  });

  test("one key changed twice is a conflict, and a broken draft is refused", async () => {
    const { theyPublish, merge } = await twoAdmins();
    const tests = (...names) =>
      stringify({ cases: names.map((name) => ({ name, stage: "input", value: name, outcome: "allow" })) });
    await theyPublish({ text: TEXT.replace("block", "flag"), tests: tests("theirs") });
    const merged = await merge({ text: TEXT.replace("block", "abort"), tests: tests("mine") });
    expect(merged).toMatchObject({
      draft: { tests: tests("theirs", "mine") },
      conflicts: [{ item: "first", keys: ["action"], mine: "abort", theirs: "flag" }],
      overridden: ['first.action: "flag"'],
    });
    expect((await merge({ text: "rules: [" })).error.code).toBe("invalid_policy");
  });
});

test("no edit moves to another rule or is lost unseen, in any layout", () => {
  const word = fc.constantFrom("x", "y", "z");
  const settings = fc.record(
    { mode: fc.constantFrom("off", "shadow"), message: word, rollout: fc.constantFrom(5, 10) },
    { requiredKeys: [] },
  );
  const rule = fc.record({ settings, words: fc.uniqueArray(word, { minLength: 1 }) });
  const rules = fc.dictionary(fc.constantFrom("a", "b", "c", "d"), fc.option(rule, { nil: undefined }), { maxKeys: 4 });
  const layout = fc.constantFrom(stringify, JSON.stringify, (content) =>
    stringify(content, { indentSeq: false }).replaceAll("\n", "\r\n"),
  );
  const written = (byId) =>
    Object.entries<{ settings: object; words: string[] }>(byId).flatMap(([id, rule]) =>
      rule ? { id, check: "keywords", options: { words: [...rule.words] }, ...rule.settings } : [],
    );
  /** Each thing that a list of rules says, by its place. */
  const facts = (list): Record<string, unknown> =>
    Object.fromEntries(
      list.flatMap(({ options, ...keys }) => [
        ...Object.entries(keys).map(([key, value]) => [`${keys.id}.${key}`, value]),
        ...(options?.words ?? []).map((listed) => [`${keys.id}.words.${listed}`, true]),
      ]),
    );

  fc.assert(
    fc.property(
      rules,
      rules,
      rules,
      layout,
      layout,
      fc.constantFrom("mine", "theirs"),
      (start, myEdits, theirEdits, myLayout, theirLayout, side) => {
        const [base, mine, theirs] = [start, { ...start, ...myEdits }, { ...start, ...theirEdits }].map(written);
        const bundle = (list, write) => ({ text: write({ rules: list }), files: {} });
        const bundles = {
          base: bundle(base, theirLayout),
          mine: bundle(mine, myLayout),
          theirs: bundle(theirs, theirLayout),
        };
        const { conflicts } = mergeBundles(bundles);
        const { draft } = mergeBundles(bundles, Object.fromEntries(conflicts.map(({ id }) => [id, side])));
        const [old, own, other, merged] = [base, mine, theirs, parse(draft.text).rules].map(facts);
        const places = conflicts.map(({ item, keys }) => `${[item, ...keys].join(".")}.`);
        for (const place of Object.keys({ ...old, ...own, ...other, ...merged })) {
          const isShown = places.some((shown) => `${place}.`.startsWith(shown));
          const [chosen, edited] = [
            side === "mine" ? own : other,
            [own, other].filter((all) => all![place] !== old![place]),
          ];
          for (const source of isShown ? [chosen] : edited.length > 0 ? edited : [old]) {
            expect(merged![place], place).toBe(source![place]);
          }
        }
      },
    ),
    { seed: 21, numRuns: 200 },
  );
});
