import { createGuard, type Rule } from "hulan";
import { openStore } from "hulan/store";
import { describe, expect, onTestFinished, test } from "vitest";
import { sqlite } from "../support/stores.js";

const PHONE = "13800138000";
const KEY = ["sk", "proj", "Zq8vT2mKx7LpR4nWc9YdB3hFj6GsA1eUo5iXt0bN"].join("-");
const spanOf = (word) => (text) =>
  text.includes(word) ? [{ start: text.indexOf(word), end: text.indexOf(word) + word.length }] : [];
const internal: Rule = {
  id: "f",
  stage: "tool_output",
  check: "fields",
  options: { names: ["note", "risk"] },
  action: "flag",
};

async function recording(rules: Rule[], options = {}) {
  const store = await openStore(await sqlite.reused(), options);
  const guard = await createGuard({ policy: { rules }, store });
  onTestFinished(() => guard.close().then(() => store.close()));
  const spansOf = async ({ id }) => (await store.traces.get(id))!.spans;
  const stored = async (stage, value, request = {}) =>
    (await spansOf(await guard.check(stage, value, { conversation: "c1", ...request })))[0]!;
  return { guard, spansOf, stored };
}

describe("stored content", () => {
  test("loses personal data and secrets whatever the policy says", async () => {
    const { stored } = await recording([]);
    expect((await stored("input", `电话${PHONE}，key ${KEY}`)).content).toBe("电话[PHONE]，key [SECRET]");
    expect((await stored("tool_output", { phone: Number(PHONE), n: 1 })).content).toBe('{"phone":"[PHONE]","n":1}');
  });

  test("loses names and addresses whatever the policy says, and a name where it comes again", async () => {
    const { stored } = await recording([]);
    const question = "I'm Mia Okafor, born 1990-04-05, at 12 Oak St. Okafor has one f.";
    expect((await stored("input", question)).content).toBe(
      "I'm [NAME], born [BIRTHDAY], at [ADDRESS]. [REDACTED] has one f.",
    );
    expect((await stored("output", "Noted, Mia.")).content).toBe("Noted, [REDACTED].");
  });

  test.each([
    { name: "masked", rule: { check: "keywords", options: { words: ["北极星计划"] }, action: "mask" } },
    {
      name: "redacted in shadow",
      rule: { check: "regex", options: { patterns: ["北极.{3}"] }, action: "redact", mode: "shadow" },
    },
    { name: "found by a function", rule: { check: spanOf("北极星计划"), action: "redact" } },
    {
      name: "found by a slow function",
      rule: { check: async (text) => spanOf("北极星计划")(text), action: "pseudonymize" },
    },
  ])("loses what was $name, there and wherever it is repeated", async ({ rule }) => {
    const { stored } = await recording([{ id: "r", stage: "input", ...rule } as Rule]);
    expect((await stored("input", "问北极星计划的事")).content).toMatch(/^问\[\w+\]的事$/);
    expect((await stored("output", "关于北极星计划")).content).toMatch(/^关于\[\w+\]$/);
  });

  test("loses flagged fields, and their values where the model repeats them", async () => {
    const { stored } = await recording([internal]);
    expect((await stored("tool_output", "{'id': 7, 'risk': 87, 'note': '疑似欺诈'}")).content).toBe("{'id': 7}");
    expect((await stored("output", "您被标记为疑似欺诈。")).content).toBe("您被标记为[REDACTED]。");
  });

  test.each([
    { name: "a rule that hides things fails", rule: internal, value: "Order(note='疑似欺诈'" },
    {
      name: "a local block keeps a slow rule that hides things from being asked",
      rule: { id: "r", stage: "tool_output", check: async (text) => spanOf("欺诈")(text), action: "redact" },
      more: [{ id: "b", stage: "tool_output", check: "keywords", options: { words: ["疑似"] }, action: "block" }],
      value: "疑似欺诈",
    },
    {
      name: "a shadow rule that hides things has not answered",
      rule: {
        id: "r",
        stage: "tool_output",
        check: () => new Promise(() => {}),
        action: "redact",
        mode: "shadow",
        timeout_ms: 50,
      },
      value: "疑似欺诈",
    },
  ])("is withheld when $name", async ({ rule, more = [], value }) => {
    const { stored } = await recording([rule, ...more] as Rule[]);
    expect((await stored("tool_output", value)).content).toBe("[WITHHELD]");
  });

  test("is the value as it was checked, whatever the caller does with it afterwards", async () => {
    const { guard, spansOf } = await recording([]);
    const value = { items: [{ name: "tea" }] };
    const decision = await guard.check("tool_output", value);
    value.items[0]!.name = PHONE;
    expect((await spansOf(decision))[0]!.content).toBe('{"items":[{"name":"tea"}]}');
  });

  test("is cut after it is scrubbed", async () => {
    const { stored } = await recording([]);
    expect((await stored("input", `${"好".repeat(7993)}${PHONE}。`)).content).toBe(`${"好".repeat(7993)}[PHONE]…`);
  });

  test("of a streamed answer is recorded once", async () => {
    const { guard, spansOf } = await recording([]);
    const stream = guard.stream(["请拨 1380013", "8000"]);
    for await (const _ of stream);
    expect(await spansOf(await stream.decision)).toMatchObject([{ name: "output", content: "请拨 [PHONE]" }]);
  });
});

describe("stored findings", () => {
  const reporting: Rule = {
    id: "j",
    stage: "input",
    check: (text) => [{ info: { quote: text, n: 2 } }],
    action: "flag",
  };

  test("have their info and paths scrubbed", async () => {
    const words: Rule = {
      id: "w",
      stage: "tool_output",
      check: "keywords",
      options: { words: ["late"] },
      action: "flag",
    };
    const { stored } = await recording([reporting, words]);
    expect((await stored("input", `电话${PHONE}`)).decision!.findings[0]!.info).toEqual({ quote: "电话[PHONE]", n: 2 });
    expect((await stored("tool_output", { "li@163.com": "late" })).decision!.findings[0]!.path).toEqual(["[EMAIL]"]);
  });

  test("keep no info, and spans no content, in a store that keeps none", async () => {
    const { stored } = await recording([reporting], { content: false });
    expect(JSON.stringify(await stored("input", "an ordinary question"))).not.toContain("ordinary");
  });

  test("include those of a shadow service that answers after the decision", async () => {
    const check = async () => new Promise<boolean>((resolve) => setTimeout(resolve, 30, true));
    const { guard, spansOf } = await recording([
      { id: "slow", stage: "input", check, action: "block", mode: "shadow" },
    ]);
    const decision = await guard.check("input", "hello");
    expect(decision.findings).toEqual([]);
    await guard.close();
    const findings = (await spansOf(decision)).flatMap((span) => span.decision!.findings);
    expect(findings).toMatchObject([{ rule: "slow", enforced: false }]);
  });
});

test("a store that was not awaited is named as the fault", async () => {
  const store = Promise.resolve() as never;
  await expect(createGuard({ policy: { rules: [] }, store })).rejects.toMatchObject({ code: "not_a_store" });
});
