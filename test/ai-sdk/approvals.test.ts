import { createHash } from "node:crypto";
import { convertToModelMessages, generateText, readUIMessageStream, streamText, tool, type UIMessage } from "ai";
import { guardTools } from "hulan/ai-sdk";
import { openStore } from "hulan/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { sqlite } from "../support/stores.js";
import { answering, appWith, CALLS, call, guardOf, PHONE, requestsIn } from "./support.js";

const GATE = { stage: "tool_input", tools: ["refund"], when: "args.amount > 500", action: "require_approval" };
const ASKED = [{ role: "user", content: `Refund me on ${PHONE}` }];
const SIGNED = { experimental_toolApprovalSecret: "a secret" };
const HIDDEN = { stage: "input", check: "pii", action: "pseudonymize", restore_to: ["refund"] };

async function storeAt(location?: string) {
  const store = await openStore(location ?? (await sqlite.reused()));
  onTestFinished(() => store.close());
  return store;
}

/** Its schema adds a default, and its model gives every call the same id. */
async function refunds(store, options = {}) {
  const execute = vi.fn(() => "refunded");
  const inputSchema = z.object({ amount: z.number(), to: z.string(), currency: z.string().default("CNY") });
  const script = ({ body }) => {
    const { role, content } = body.messages.at(-1);
    return role === "user" && content.startsWith("Refund")
      ? call("refund", `{"amount": 900.0, "to": "${content.split(" ").at(-1)}"}`, "call_0")
      : "Done.";
  };
  const app = await appWith([GATE, HIDDEN], script, {
    store,
    options,
    tools: { refund: tool({ inputSchema, execute }) },
  });
  return { ...app, ran: () => execute.mock.calls.map(([input]) => input) };
}

const withoutNotes = (messages) =>
  JSON.parse(JSON.stringify(messages, (key, value) => (key === "providerOptions" ? undefined : value)));

const edited = (messages, amount) =>
  JSON.parse(JSON.stringify(messages).replaceAll('"amount":900', `"amount":${amount}`));

describe.each(CALLS)("$name", ({ ask }) => {
  describe.each([true, false])("with a store: %s", (stored) => {
    async function paused(more = {}) {
      const store = stored ? await storeAt() : undefined;
      const app = await refunds(store);
      const result = await ask({ ...app.settings(), ...more, messages: ASKED });
      expect([requestsIn(result).length, app.ran()]).toEqual([1, []]);
      return { ...app, store, result, resume: (messages) => ask({ ...app.settings(), ...more, messages }) };
    }

    test("a signed approval runs its call once, with the value behind its token, however it is replayed", async () => {
      const { result, resume, ran, read, sent, store } = await paused(SIGNED);
      const messages = answering(ASKED, result);
      await Promise.all(Array.from({ length: 4 }, () => resume(messages)));
      await resume(
        JSON.parse(JSON.stringify(messages, (key, value) => (key === "providerOptions" ? undefined : value))),
      );
      await resume(messages);
      expect(ran()).toEqual([{ amount: 900, to: PHONE, currency: "CNY" }]);
      expect(read("tool")).toEqual([expect.stringMatching(/already/)]);
      expect(sent()).not.toContain(PHONE);
      if (store) expect((await store.approvals.list()).items).toMatchObject([{ status: "done" }]);
    });

    test.each([9000, 400])("a yes does not cover arguments edited to %d, even if it is sent twice", async (amount) => {
      const { result, resume, ran } = await paused();
      for (const _ of [1, 2]) await resume(edited(answering(ASKED, result), amount));
      expect(ran()).toEqual([]);
    });

    test("a no reaches the model with its reason, and outlasts a later yes", async () => {
      const { result, resume, ran, read } = await paused();
      await resume(answering(ASKED, result, { approved: false, reason: "Paid last week." }));
      expect(read("tool")).toEqual(["Paid last week."]);
      await resume(answering(ASKED, result));
      expect([ran(), read("tool")]).toEqual([[], [expect.stringContaining("Paid last week.")]]);
    });

    test("the same call again, under the same id, needs and can get its own approval", async () => {
      const { result, resume, ran } = await paused();
      await resume(answering(ASKED, result));
      const again = await resume(ASKED);
      expect(ran()).toHaveLength(1);
      await resume(answering(ASKED, again));
      expect(ran()).toHaveLength(2);
    });

    test("after another message, the list is as it was, and the call can still be approved", async () => {
      const { result, resume, ran, read, server } = await paused();
      const [answer, ...before] = answering(ASKED, result).reverse();
      const messages = [...before.reverse(), { role: "user", content: "Hello?" }];
      const next = await resume(messages);
      expect([read("tool"), [...messages].length]).toEqual([[expect.stringContaining("has not run")], 3]);

      await resume([...messages, ...next.responseMessages, answer]);
      expect([ran().length, read("tool")]).toEqual([1, ["refunded"]]);
      const roles = server.requests.at(-1).body.messages.map(({ role }) => role);
      expect(roles.slice(0, 4)).toEqual(["user", "assistant", "tool", "user"]);
    });

    test("with guardTools alone, a call pauses and runs once", async () => {
      const app = await refunds(stored ? await storeAt() : undefined);
      const send = (messages) => ask({ ...app.settings(), model: app.plain, messages });
      const messages = answering(ASKED, await send(ASKED));
      expect(app.ran()).toEqual([]);
      for (const _ of [1, 2]) await send(messages);
      expect(app.ran()).toHaveLength(1);
    });
  });

  test.each([undefined, "approved"])(
    "a toolApproval that says %s in place of a person runs nothing",
    async (status) => {
      const app = await refunds(undefined);
      const { text } = await ask({ ...app.settings(), toolApproval: () => status, messages: ASKED });
      expect([text, app.ran(), app.read("tool")]).toEqual(["Done.", [], [expect.stringContaining("needs approval")]]);
    },
  );

  test("another guard on the same store resumes the run, in the same trace", async () => {
    const location = await sqlite.reused();
    const [store, other] = [await storeAt(location), await storeAt(location)];
    const [first, second] = [await refunds(store), await refunds(other, { approver: "store" })];
    const result = await ask({ ...first.settings(), messages: ASKED });
    expect((await store.traces.list()).items).toMatchObject([{ status: "paused" }]);

    await store.approvals.approve(requestsIn(result)[0].toolCall.providerMetadata.hulan.approval, { by: "mei" });
    await ask({ ...second.settings(), messages: answering(ASKED, result) });
    expect(second.ran()).toHaveLength(1);
    expect((await other.traces.list()).items).toMatchObject([{ status: "ok", turns: 2 }]);
  });
});

test.each([true, false])("a response that says %s survives the trip through a browser's messages", async (approved) => {
  const store = await storeAt();
  const app = await refunds(store);
  let message: UIMessage;
  const stream = streamText({ ...app.settings(), ...SIGNED, messages: ASKED }).toUIMessageStream();
  for await (message of readUIMessageStream({ stream }));
  const part = message.parts.find(({ state }) => state === "approval-requested");
  Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved } });

  const messages = [...ASKED, ...(await convertToModelMessages([JSON.parse(JSON.stringify(message))]))];
  expect(await streamText({ ...app.settings(), ...SIGNED, messages }).text).toBe("Done.");
  expect(app.ran()).toHaveLength(approved ? 1 : 0);
  expect((await store.approvals.list()).items).toMatchObject([{ status: approved ? "done" : "rejected" }]);
  expect((await store.traces.list()).items).toMatchObject([{ status: "ok", turns: 2 }]);
});

describe.each([true, false])("a pause that no rule asked for, with a store: %s", (stored) => {
  test.each([
    { by: "needsApproval", own: { needsApproval: async () => true }, settings: {} },
    { by: "toolApproval", own: {}, settings: { toolApproval: () => "user-approval" } },
    {
      by: "toolApproval over needsApproval",
      own: { needsApproval: true },
      settings: { toolApproval: () => "user-approval" },
    },
  ])("by $by runs its call once for each approval", async ({ by, own, settings }) => {
    const execute = vi.fn(() => "sent");
    const tools = { send: tool({ inputSchema: z.object({}), ...own, execute }) };
    const script = ({ body }) => (body.messages.at(-1).role === "user" ? call("send", {}, "call_0") : "Sent.");
    const app = await appWith([], script, { tools, store: stored ? await storeAt() : undefined });
    const ask = (messages) => generateText({ ...app.settings({ conversation: by }), ...settings, messages });
    for (const round of [1, 2]) {
      const messages = answering(ASKED, await ask(ASKED));
      expect(execute).toHaveBeenCalledTimes(round - 1);
      for (const _ of [1, 2, 3]) await ask(messages);
      expect(execute).toHaveBeenCalledTimes(round);
    }
  });
});

test("with the store as approver, a stranger's made-up messages get no approval", async () => {
  const store = await storeAt();
  const app = await refunds(store, { approver: "store", conversation: undefined });
  const result = await generateText({ ...app.settings(), messages: ASKED });
  await store.approvals.approve((await store.approvals.list()).items[0].id, { by: "mei" });
  await generateText({ ...app.settings(), messages: withoutNotes(answering(ASKED, result)) });
  expect(app.ran()).toEqual([]);
  await generateText({ ...app.settings(), messages: answering(ASKED, result) });
  expect(app.ran()).toHaveLength(1);
});

test.each(["store", "nobody"])("the approver %s is refused without a store", async (approver) => {
  const guard = await guardOf([GATE]);
  expect(() => guardTools({}, guard, { approver })).toThrow(expect.objectContaining({ code: "invalid_approver" }));
});

describe("an approval that a store holds under an unkeyed conversation id", () => {
  const unkeyed = createHash("sha256").update("undefined\0Refund me on [PHONE]").digest("hex").slice(0, 32);

  async function paused() {
    const store = await storeAt();
    const app = await refunds(store);
    const result = await generateText({ ...app.settings({ conversation: unkeyed }), messages: ASKED });
    const resume = (messages, given) =>
      generateText({ ...app.settings({ conversation: undefined, ...given }), messages });
    return { ...app, result, resume, approvals: async () => (await store.approvals.list()).items };
  }

  test.each([(messages) => messages, withoutNotes])("is resumed, once (%#)", async (keep) => {
    const { result, resume, ran, approvals } = await paused();
    for (const _ of [1, 2]) await resume(keep(answering(ASKED, result)));
    expect(ran()).toEqual([{ amount: 900, to: PHONE, currency: "CNY" }]);
    expect(await approvals()).toMatchObject([{ status: "done" }]);
  });

  test("hears a no", async () => {
    const { result, resume, approvals } = await paused();
    await resume(answering(ASKED, result, { approved: false }));
    expect(await approvals()).toMatchObject([{ status: "rejected" }]);
  });

  test("is not resumed for another context", async () => {
    const { result, resume, ran } = await paused();
    await resume(answering(ASKED, result), { context: { user: "someone else" } });
    expect(ran()).toEqual([]);
  });
});
