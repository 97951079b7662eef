import { describe, expect, test, vi } from "vitest";
import { textOf } from "../../src/testing/scripted-model.js";
import { bytesOf } from "../store/support.js";
import { modelWith } from "../support/server.js";
import { STORES } from "../support/stores.js";
import { gatewayWith, MODES, PHONE, redact, user } from "./support.js";

const GATE = { stage: "tool_input", tools: ["refund"], when: "args.amount > 500", action: "require_approval" };
const NAMED = { "x-hulan-conversation": "c1" };
const refund = (amount, more = {}) => ({ name: "refund", args: { amount, ...more } });

/** Makes these calls for the user, and repeats what a tool has said. */
const calling =
  (...calls) =>
  ({ body }) =>
    body.messages.at(-1).role === "user" ? { text: "One moment.", calls } : textOf(body.messages.at(-1));

const amountsIn = ({ choices }) =>
  choices[0].message.tool_calls?.map((call) => JSON.parse(call.function.arguments).amount);
const approve = ({ admin }, id) => admin(`/approvals/${id}/decision`, { body: { approved: true } });
/** The options with which a client polls after this reply. */
const polling = ({ hulan }, options = {}) => ({ headers: { "x-hulan-approval": hulan.reference }, ...options });
const all = async ({ store }) => (await store.approvals.list()).items.reverse();
const filed = (gateway, count = 1) =>
  vi.waitFor(async () => {
    const approvals = await all(gateway);
    expect(approvals).toHaveLength(count);
    return approvals;
  }, 10_000);

describe.each(MODES)("$mode", ({ stream }) => {
  test("a yes releases the held call, and its result ends the approval", async () => {
    const gateway = await gatewayWith([GATE], { script: calling(refund(900)) });
    const asking = gateway.ask("Refund me", { stream });
    const [{ id, args }] = await filed(gateway);
    expect(args).toEqual({ amount: 900 });
    await approve(gateway, id);
    const reply = await asking;
    expect([amountsIn(reply), reply.choices[0].finish_reason]).toEqual([[900], "tool_calls"]);
    expect(await all(gateway)).toMatchObject([{ status: "claimed", args: { amount: 900 } }]);

    const { message } = reply.choices[0];
    await gateway.ask([
      user("Refund me"),
      message,
      { role: "tool", tool_call_id: message.tool_calls[0].id, content: "ok" },
    ]);
    expect(await all(gateway)).toMatchObject([{ status: "done" }]);
  });

  test.each([5000, 0])("with a wait of %i ms, a no reaches the model with its reason", async (approvalWaitMs) => {
    const gateway = await gatewayWith([GATE], { script: calling(refund(900)), approvalWaitMs });
    const asking = gateway.ask("Refund me", { stream });
    const [{ id }] = await filed(gateway);
    const waiting = approvalWaitMs === 0 && (await asking);
    await gateway.store.approvals.reject(id, { by: "mei", reason: "Paid last week." });
    const reply = await (waiting ? gateway.ask("Refund me", polling(waiting, { stream })) : asking);
    expect([amountsIn(reply), reply.choices[0].message.content]).toEqual([
      undefined,
      expect.stringContaining("Paid last week."),
    ]);
    expect(reply.hulan).toEqual({ id: expect.any(String), outcome: "block" });
    expect(gateway.model.requests).toHaveLength(2);
  });

  test("after the wait comes a message, and the resent request gets the stored reply, once", async () => {
    const gateway = await gatewayWith([GATE], { script: calling(refund(900), refund(20)), approvalWaitMs: 50 });
    const waiting = await gateway.ask("给我退款", { stream });
    const [{ id }] = await all(gateway);
    expect(waiting).toMatchObject({
      choices: [{ finish_reason: "stop", message: { content: expect.stringContaining("等待人工审批") } }],
      hulan: { outcome: "approval", approval: id },
    });
    expect(amountsIn(waiting)).toBeUndefined();
    expect((await gateway.ask("给我退款", polling(waiting, { stream }))).hulan.approval).toBe(id);

    await approve(gateway, id);
    const released = await gateway.ask("给我退款", polling(waiting, { stream: !stream }));
    expect(released.choices[0]).toMatchObject({
      finish_reason: "tool_calls",
      message: { content: "One moment.", tool_calls: [{ id: "call_1_0" }, { id: "call_1_1" }] },
    });
    expect(gateway.model.requests).toHaveLength(1);

    const again = await gateway.ask("给我退款", { stream });
    expect(amountsIn(again)).toBeUndefined();
    expect(again.hulan.approval).not.toBe(id);
  });
});

test("a resent request may have its keys in another order", async () => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900)), approvalWaitMs: 0 });
  const waiting = await gateway.ask([{ role: "user", content: [{ type: "text", text: "Refund me" }] }]);
  await approve(gateway, waiting.hulan.approval);
  expect(
    amountsIn(await gateway.ask([{ content: [{ text: "Refund me", type: "text" }], role: "user" }], polling(waiting))),
  ).toEqual([900]);
});

test("a held stream is kept alive", async () => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900)), approvalWaitMs: 2500 });
  const { text, events } = await gateway.post({ stream: true });
  expect(text).toContain("\n: keep-alive\n\n");
  expect(events.at(-1)).toBe("[DONE]");
});

test("parallel calls wait for each other, and none is claimed early", async () => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900), refund(800)), approvalWaitMs: 0 });
  const waiting = await gateway.ask("Refund me");
  const [first, second] = await all(gateway);
  await approve(gateway, first.id);
  expect((await gateway.ask("Refund me", polling(waiting))).hulan.approval).toBe(second.id);
  expect(await all(gateway)).toMatchObject([{ status: "approved" }, { status: "pending" }]);
  await approve(gateway, second.id);
  expect(amountsIn(await gateway.ask("Refund me", polling(waiting)))).toEqual([900, 800]);
});

test("of a batch with one call rejected, the approved one passes when the model makes it again", async () => {
  const script = [{ calls: [refund(900), refund(800)] }, { calls: [refund(900)] }];
  const gateway = await gatewayWith([GATE], { script, approvalWaitMs: 0 });
  const waiting = await gateway.ask("Refund me");
  const [first, second] = await all(gateway);
  await approve(gateway, first.id);
  await gateway.store.approvals.reject(second.id, { by: "mei" });
  expect(amountsIn(await gateway.ask("Refund me", polling(waiting)))).toEqual([900]);
  expect(await all(gateway)).toMatchObject([{ status: "claimed" }, { status: "rejected" }]);
});

test("one yes releases one of two identical calls", async () => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900), refund(900)), approvalWaitMs: 0 });
  const waiting = await gateway.ask("Refund me");
  await approve(gateway, waiting.hulan.approval);
  expect(amountsIn(await gateway.ask("Refund me", polling(waiting)))).toEqual([900]);
});

test.each([
  { name: "joins it in a named conversation", headers: NAMED, joins: true },
  { name: "needs its own in one that only opens the same way", headers: {}, joins: false },
])("the same call after another request $name", async ({ headers, joins }) => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900)), approvalWaitMs: 0 });
  const asking = (text) => gateway.ask([user("hi"), { role: "assistant", content: "Yes?" }, user(text)], { headers });
  await approve(gateway, (await asking("Refund me")).hulan.approval);
  expect(amountsIn(await asking("Refund me too"))).toEqual(joins ? [900] : undefined);
});

test.each([NAMED, {}])(
  "a server that reuses ids gets a new approval for a new call, with headers %j",
  async (headers) => {
    const gateway = await gatewayWith([GATE], { script: calling({ ...refund(900), id: "call_0" }), approvalWaitMs: 0 });
    for (const _ of [1, 2]) {
      const waiting = await gateway.ask("Refund me", { headers });
      await approve(gateway, waiting.hulan.approval);
      expect(amountsIn(await gateway.ask("Refund me", headers === NAMED ? { headers } : polling(waiting)))).toEqual([
        900,
      ]);
    }
    expect(await all(gateway)).toMatchObject([{ status: "claimed" }, { status: "claimed" }]);
  },
);

test("a client that has left claims nothing, and a drain ends the wait", async () => {
  const gateway = await gatewayWith([GATE], { script: calling(refund(900)), approvalWaitMs: 20_000 });
  const leaving = new AbortController();
  const left = gateway.ask("Refund me", { signal: leaving.signal, headers: NAMED }).catch(() => {});
  const [{ id }] = await filed(gateway);
  leaving.abort();
  await left;
  await vi.waitFor(
    async () => expect((await gateway.store.traces.list()).items).toMatchObject([{ status: "cancelled" }]),
    10_000,
  );
  await approve(gateway, id);
  expect(amountsIn(await gateway.ask("Refund me", { headers: NAMED }))).toEqual([900]);

  const held = gateway.ask("Refund me again");
  await filed(gateway, 2);
  await gateway.close();
  expect((await held).hulan.outcome).toBe("approval");
});

test("the held reply cannot be read in the store, and ended arguments are scrubbed", async () => {
  const script = [{ text: `Dial ${PHONE}`, calls: [refund(900, { to: "mei@example.com" })] }];
  const gateway = await gatewayWith([GATE, { ...redact("output"), options: { types: ["phone"] } }], {
    script,
    approvalWaitMs: 0,
  });
  const waiting = await gateway.ask("Refund me");
  await approve(gateway, waiting.hulan.approval);
  expect(bytesOf(gateway.location).includes(PHONE)).toBe(false);
  expect((await gateway.ask("Refund me", polling(waiting))).choices[0].message.content).toBe("Dial [PHONE]");
  expect(await all(gateway)).toMatchObject([{ args: { amount: 900, to: "[EMAIL]" } }]);
});

describe.each(STORES)("on $dialect", (kind) => {
  async function shared() {
    const model = await modelWith(calling(refund(900), refund(800)));
    const store = await kind.reused();
    return { model, start: (approvalWaitMs) => gatewayWith([GATE], { store, upstream: model.url, approvalWaitMs }) };
  }

  test("a held reply survives a restart", async () => {
    const { model, start } = await shared();
    const before = await start(0);
    const waiting = await before.ask("Refund me");
    await before.close();
    const after = await start(0);
    for (const { id } of await all(after)) await approve(after, id);
    expect(amountsIn(await after.ask("Refund me", polling(waiting)))).toEqual([900, 800]);
    expect(model.requests).toHaveLength(1);
  });

  test("of many requests that wait on two gateways, one gets the calls", async () => {
    const { model, start } = await shared();
    const waiting = await (await start(0)).ask("Refund me");
    const gateways = [await start(10_000), await start(10_000)];
    const asking = Array.from({ length: 8 }, (_, at) =>
      gateways[at % 2].ask("Refund me", polling(waiting, { stream: at > 3 })),
    );
    await vi.waitFor(async () => {
      await gateways[1].store.traces.list();
      const { items } = await gateways[0].store.traces.list();
      expect(items.filter(({ status }) => status === "running")).toHaveLength(8);
    }, 10_000);
    expect(model.requests).toHaveLength(1);
    for (const { id } of await all(gateways[0])) await approve(gateways[0], id);
    expect((await Promise.all(asking)).map(amountsIn).filter(Boolean)).toEqual([[900, 800]]);
  });
});
