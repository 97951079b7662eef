import { describe, expect, onTestFinished, test, vi } from "vitest";
import { HulanError } from "../../src/errors.js";
import { type Closing, closeCase, falseAlarms } from "../../src/operations/reviews/queue.js";
import { STORES, sqlite } from "../support/stores.js";
import { guardWith, PHONE, storeAt } from "./support.js";

const DAY = 86_400_000;
const keyword = (word: string) => ({ stage: "input", check: "keywords", options: { words: [word] } }) as const;
const policy = {
  rules: [
    { id: "lawyer", ...keyword("lawyer"), action: "escalate" },
    { id: "casino", ...keyword("casino"), action: "block" },
    { id: "bomb", ...keyword("bomb"), action: "abort" },
    { id: "trial", ...keyword("poker"), action: "escalate", mode: "shadow" },
    { id: "tickets", stage: "input", check: "regex", options: { patterns: ["TK-\\d+"] }, action: "redact" },
    {
      id: "service",
      stage: "output",
      action: "block",
      on_error: "flag",
      check: async (text: string) => {
        if (text.startsWith("slow")) throw new HulanError({ code: "check_timeout", message: "Too slow." });
        throw new Error(`refused ${text}`);
      },
    },
    { id: "late", stage: "tool_output", action: "block", mode: "shadow", check: async () => true },
  ],
} as Parameters<typeof guardWith>[0]["policy"];

describe.each(STORES)("$dialect", (kind) => {
  async function setUp(options?: Parameters<typeof storeAt>[1]) {
    const location = await kind.reused();
    const store = await storeAt(location, options);
    const close = (id: string, status: Closing["status"]) =>
      store.database.write((db) => closeCase(db, id, { status, by: "reviewer" }));
    const cases = async () => (await store.reviews.list({ limit: 1000 })).items;
    return { location, store, close, cases, guard: await guardWith({ policy, store }) };
  }

  function breakWrites({ database }: Awaited<ReturnType<typeof storeAt>>) {
    const warnings = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warnings.mockRestore());
    const down = new HulanError({ code: "store_unreachable", message: "It is down." });
    return vi.spyOn(database, "write").mockRejectedValue(down);
  }

  test("an escalation is in the store, scrubbed, once the guard has closed", async () => {
    const { guard, location } = await setUp();
    const { id } = await guard.check("input", `my lawyer is on ${PHONE}, TK-4411`, { conversation: "c1" });
    await guard.check("input", "poker at the casino");
    await guard.close();
    expect((await (await storeAt(location)).reviews.list()).items).toMatchObject([
      {
        kind: "escalation",
        status: "open",
        rule: "lawyer",
        decision: id,
        conversation: "c1",
        content: "my lawyer is on [PHONE], [REDACTED]",
        contentState: "scrubbed",
      },
    ]);
  });

  test("an abort does not hide an escalation, and long text is marked as cut", async () => {
    const { guard, cases } = await setUp();
    await guard.check("input", `bomb lawyer ${"x".repeat(9000)}`);
    expect(await cases()).toMatchObject([{ rule: "lawyer", decidingRule: "bomb", contentState: "cut" }]);
  });

  test("repeats of one failure are one case, across processes, until it is closed", async () => {
    const { guard, cases, close, location } = await setUp();
    const other = await guardWith({ policy, store: await storeAt(location) });
    for (let n = 0; n < 300; n++) await (n % 2 ? guard : other).check("output", `answer ${n} for ${PHONE}`);
    await guard.check("output", "slow");
    await other.close();
    const found = await cases();
    expect(found.map(({ error, count }) => [error, count]).sort()).toEqual([
      ["check_threw", 300],
      ["check_timeout", 1],
    ]);
    expect(JSON.stringify(found)).not.toContain(PHONE);

    const { id } = found.find(({ count }) => count === 300)!;
    await expect(close(id, "upheld")).rejects.toMatchObject({ code: "nothing_to_review" });
    await close(id, "confirmed");
    await guard.check("output", "again");
    expect((await cases())[0]).toMatchObject({ status: "open", error: "check_threw", count: 1 });
  });

  test("cases wait out an outage, and a commit whose answer was lost counts once", async () => {
    const { guard, store, cases } = await setUp();
    const { write } = store.database;
    const writes = breakWrites(store);
    expect((await guard.check("input", "lawyer")).outcome).toBe("block");
    await guard.check("output", "one");
    expect(await cases()).toEqual([]);
    writes.mockImplementation((work) => write(work).then(() => Promise.reject(new Error("The answer was lost."))));
    await cases();
    await guard.check("output", "two");
    writes.mockRestore();
    await vi.waitFor(async () => {
      const rows = await store.database.db
        .selectFrom("hulan_reviews")
        .select(["kind", "count"])
        .orderBy("kind")
        .execute();
      expect(rows).toEqual([
        { kind: "check_error", count: 2 },
        { kind: "escalation", count: 1 },
      ]);
    }, 4000);
  });

  test("the queue is bounded while the store is down", async () => {
    const { guard, store } = await setUp();
    breakWrites(store);
    for (let n = 0; n < 10_005; n++) await guard.check("input", "lawyer");
    expect(store.reviews.dropped).toBe(5);
    await store.close();
    expect(store.reviews.dropped).toBe(10_005);
  });

  test("another process can appeal at once, and twice gives one case", async () => {
    const { guard, location } = await setUp();
    const other = await storeAt(location);
    const { id } = await guard.check("input", "casino royale");
    const appeal = () => other.reviews.appeal(id.toUpperCase(), { note: `a film, call ${PHONE}` });
    const [first, second] = await Promise.all([appeal(), appeal()]);
    expect(first).toMatchObject({
      kind: "appeal",
      rule: "casino",
      note: "a film, call [PHONE]",
      contentState: "exact",
    });
    expect(second).toEqual(first);
    const { items } = await other.audit.list({ subject: first.id });
    expect(items.map(({ action }) => action)).toEqual(["review.appealed", "review.opened"]);
  });

  test("the appeal of an escalation joins its case, and reopens it once", async () => {
    const { guard, store, cases, close } = await setUp();
    const { id } = await guard.check("input", "lawyer");
    const filed = (await cases())[0]!;
    await close(filed.id, "dismissed");
    expect(await store.reviews.appeal(id, { note: "see TK-9" })).toMatchObject({
      id: filed.id,
      kind: "escalation",
      status: "open",
      note: "see [REDACTED]",
    });
    await close(filed.id, "confirmed");
    expect((await store.reviews.appeal(id)).status).toBe("confirmed");
    await expect(close(filed.id, "dismissed")).rejects.toMatchObject({ code: "review_closed" });
  });

  test("an appeal needs a decision that a rule made", async () => {
    const { guard, store } = await setUp();
    const { id } = await guard.check("input", "poker");
    await expect(store.reviews.appeal(id)).rejects.toMatchObject({ code: "nothing_to_review" });
    await expect(store.reviews.appeal("nonsense")).rejects.toMatchObject({ code: "decision_not_found" });
    await expect(store.reviews.appeal(id, { note: "x".repeat(2001) })).rejects.toMatchObject({
      code: "invalid_argument",
    });
  });

  test("a shadow finding can be reported, even one that came after the decision", async () => {
    const { guard, store } = await setUp();
    const { id } = await guard.check("input", "poker casino");
    expect(await store.reviews.report(id, { rule: "trial" })).toMatchObject({ kind: "report", rule: "trial" });
    await expect(store.reviews.report(id, { rule: "bomb" })).rejects.toMatchObject({ code: "invalid_argument" });
    const late = await guard.check("tool_output", "fine");
    await guard.close();
    expect(await store.reviews.report(late.id, {})).toMatchObject({ rule: "late", content: "fine" });
  });

  test("a store that keeps no content keeps none in a case", async () => {
    const { guard, store } = await setUp({ content: false });
    const review = await store.reviews.appeal((await guard.check("input", "my own lawyer")).id, { note: "my own" });
    expect(review.contentState).toBe("absent");
    expect(JSON.stringify(review)).not.toContain("my own");
  });

  test("false alarms are counted by rule, and only closed cases ever go", async () => {
    const { guard, store, cases, close } = await setUp({ retentionDays: { traces: 1, reviews: 10 } });
    for (const text of ["lawyer 1", "lawyer 2", "lawyer 3"]) await guard.check("input", text);
    await guard.close();
    const [open, right, wrong] = await cases();
    await close(right!.id, "confirmed");
    await close(wrong!.id, "upheld");
    expect(await falseAlarms(store.database)).toEqual([{ rule: "lawyer", reviewed: 2, upheld: 1 }]);
    expect(await falseAlarms(store.database, { until: Date.now() - DAY })).toEqual([]);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5 * DAY });
    onTestFinished(() => void vi.useRealTimers());
    await store.prune();
    expect(await store.traces.get(open!.decision)).toBeUndefined();
    expect(await cases()).toHaveLength(3);
    expect(await store.reviews.appeal(open!.decision)).toMatchObject({ id: open!.id, content: "lawyer 3" });
    vi.setSystemTime(Date.now() + 6 * DAY);
    await store.prune();
    expect((await cases()).map(({ id }) => id)).toEqual([open!.id]);
  });
});

test.each([true, false])(
  "a closing reason is scrubbed in the case and the audit log (content: %s)",
  async (content) => {
    const store = await storeAt(await sqlite.reused(), { content });
    const guard = await guardWith({ policy, store });
    const { id } = await store.reviews.appeal((await guard.check("input", "casino")).id);
    const reason = `Called the customer on ${PHONE}`;
    await store.database.write((db) => closeCase(db, id, { status: "dismissed", by: "ops", reason }));

    const scrubbed = { reason: "Called the customer on [PHONE]" };
    expect((await store.reviews.list()).items).toMatchObject([scrubbed]);
    expect((await store.audit.list({ action: "review.dismissed" })).items).toMatchObject([{ details: scrubbed }]);
  },
);
