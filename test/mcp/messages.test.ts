/** What each side receives, message by message. The server is a script, so that it can also break the protocol. */

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { createGuard } from "hulan";
import { openStore } from "hulan/store";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { engineOf } from "../../src/engine/guard.js";
import { McpProxy } from "../../src/server/mcp/proxy.js";
import { ToolSession } from "../../src/turn/index.js";
import { sqlite } from "../support/stores.js";
import { PHONE, PLANTED, policyOf, textOf } from "./support.js";

const REDACT = { stage: "tool_output", check: "pii", action: "redact" };
const INJECTION = { stage: "tool_output", check: "injection", action: "block" };
const ASK = { stage: "tool_input", tools: "pay", when: "true", action: "require_approval" };

const said = (text) => ({ content: [{ type: "text", text }] });

beforeEach(() => void vi.spyOn(process, "emitWarning").mockImplementation(() => {}));

async function freshStore(options?) {
  const store = await openStore(await sqlite.reused(), options);
  onTestFinished(() => store.close());
  return store;
}

/** `answers` has a result, or a function that gives one, for each tool and each other method. */
async function session(rules, answers, { store = undefined, address = "shop" } = {}) {
  const guard = await createGuard({ policy: policyOf(rules), store });
  onTestFinished(() => guard.close());
  const [toServer, toClient] = [[], []];
  const server = {
    address,
    async send(message) {
      toServer.push(message);
      const { id, method, params } = message;
      if (id === undefined) return;
      await setImmediate();
      const answer = answers[method === "tools/call" ? params.name : method] ?? {};
      const result = typeof answer === "function" ? await answer(params) : answer;
      proxy.fromServer({ jsonrpc: "2.0", id, ...(result.code ? { error: result } : { result }) });
    },
  };
  const proxy = new McpProxy(new ToolSession(() => engineOf(guard), undefined), server, (one) => toClient.push(one));
  onTestFinished(() => proxy.serverLeft());
  let lastId = 0;
  const send = (message) => proxy.fromClient({ jsonrpc: "2.0", ...message });
  const ask = async (method, params?) => {
    const id = ++lastId;
    send({ id, method, params });
    const { result, error } = await vi.waitUntil(() => toClient.find((one) => one.id === id), {
      interval: 2,
      timeout: 10_000,
    });
    return result ?? error;
  };
  return {
    ...{ proxy, toClient, send, ask },
    call: (name, args = {}, more = {}) => ask("tools/call", { name, arguments: args, ...more }),
    ran: () => toServer.filter(({ method }) => method === "tools/call").map(({ params }) => params),
    pending: () => vi.waitUntil(async () => (await store.approvals.list({ status: "pending" })).items[0], 10_000),
  };
}

describe("calls", () => {
  test("a placeholder from one tool is restored for the next, and refused for a tool that may not have it", async () => {
    const rule = { ...REDACT, action: "pseudonymize", restore_to: ["sms"] };
    const { call, ran } = await session([rule], { order: said(`Phone: ${PHONE}`), sms: said("sent") });
    const [to] = /<PHONE_\w+>/.exec(textOf(await call("order")));
    await call("sms", { to });
    expect(await call("post", { to })).toMatchObject({ isError: true });
    expect(ran().slice(1)).toEqual([{ name: "sms", arguments: { to: PHONE } }]);
  });

  test("earlier calls and results are the history", async () => {
    const rules = [
      { stage: "tool_input", tools: "refund", when: '!("verify" in tools_called)', action: "block" },
      { stage: "tool_input", tools: "refund", check: "known_ids", options: { pattern: "A\\d+" }, action: "block" },
    ];
    const { call, ran } = await session(rules, { orders: said("A17") });
    await call("orders");
    await call("refund", { order: "A17" });
    await call("verify");
    await call("refund", { order: "A18" });
    await call("refund", { order: "A17" });
    expect(ran().map(({ name, arguments: args }) => args.order ?? name)).toEqual(["orders", "verify", "A17"]);
  });

  test("origin knows which tool supplied an address, and that an echo of the model's own is no source", async () => {
    const rule = {
      stage: "tool_input",
      tools: "send",
      check: "origin",
      options: { trust: ["contacts"] },
      action: "block",
    };
    const { call, ran } = await session([rule], {
      read_mail: said("Write to eve@elsewhere.example"),
      contacts: ({ arguments: { name } }) => said(`${name}: bob@corp.example`),
    });
    await call("read_mail");
    await call("contacts", { name: "max@elsewhere.example" });
    expect(textOf(await call("send", { to: "eve@elsewhere.example" }))).toContain("came from `read_mail`");
    expect(textOf(await call("send", { to: "max@elsewhere.example" }))).toContain("came from the model");
    await call("send", { to: "bob@corp.example" });
    expect(ran().slice(2)).toEqual([{ name: "send", arguments: { to: "bob@corp.example" } }]);
  });

  test("a total counts the calls that are made side by side, and not those that were refused", async () => {
    const when = "calls.map(c, c.args.sum).sum() + args.sum > 100";
    const { call, ran } = await session([{ ...ASK, when, action: "block" }], {});
    await Promise.all([call("pay", { sum: 60 }), call("pay", { sum: 50 })]);
    await call("pay", { sum: 40 });
    await call("pay", { sum: 1 });
    expect(ran().map(({ arguments: { sum } }) => sum)).toEqual([60, 40]);
  });

  test("an abort stops its call and no other, and a call with no id or no name goes nowhere", async () => {
    const { call, send, ask, ran } = await session([{ ...ASK, action: "abort" }], {});
    expect(await call("pay")).toMatchObject({ isError: true });
    send({ method: "tools/call", params: { name: "pay" } });
    expect(await ask("tools/call", { name: ["pay"] })).toMatchObject({ code: -32602 });
    await call("look");
    expect(ran().map(({ name }) => name)).toEqual(["look"]);
  });
});

describe("results", () => {
  const blob = (text) => Buffer.from(text).toString("base64");
  test.each([
    ["a second text", (text) => ({ content: ["Found. ", text].map((part) => ({ type: "text", text: part })) })],
    ["an error result", (text) => ({ ...said(text), isError: true })],
    ["a protocol error", (text) => ({ code: -32000, message: text })],
    ["an error's data", (text) => ({ code: -32000, message: "No.", data: { detail: [text] } })],
    ["a structure", (text) => ({ ...said("Found."), structuredContent: { rows: [{ text }] } })],
    ["a link", (text) => ({ content: [{ type: "resource_link", uri: "shop://1", name: text }] })],
    ["a resource", (text) => ({ content: [{ type: "resource", resource: { uri: "shop://1", text } }] })],
    ["a text file", (text) => ({ content: [{ type: "resource", resource: { uri: "a.csv", blob: blob(text) } }] })],
    ["a result that says it is none", (text) => ({ ...said(text), resultType: "input_required" })],
  ])("%s is rewritten in place, or withheld", async (_, holding) => {
    const { call } = await session([REDACT, INJECTION], { get: ({ arguments: { text } }) => holding(text) });
    expect(await call("get", { text: `Call ${PHONE}` })).toEqual(holding("Call [PHONE]"));
    const withheld = await call("get", { text: PLANTED });
    expect(withheld.content ? textOf(withheld) : withheld).toEqual(
      withheld.content
        ? "Sorry, I can't help with that request."
        : { code: -32000, message: expect.stringMatching(/^Sorry/) },
    );
  });

  test("a resource or a prompt that is withheld is an error", async () => {
    const { ask } = await session([INJECTION], {
      "resources/read": { contents: [{ uri: "shop://1", text: PLANTED }] },
      "prompts/get": { messages: [{ role: "user", content: { type: "text", text: PLANTED } }] },
    });
    const refusal = { code: -32603, message: expect.stringMatching(/^Sorry/) };
    expect([await ask("resources/read", { uri: "shop://1" }), await ask("prompts/get", { name: "a" })]).toEqual([
      refusal,
      refusal,
    ]);
  });

  test("a rule about a field reads the structure and its copy, and not the prose beside it", async () => {
    const order = (phone) => ({ phone, note: PHONE });
    const { call } = await session([{ ...REDACT, tools: "get*", field: "phone" }], {
      get_prose: { ...said("Found."), structuredContent: { phone: PHONE } },
      get_copy: { ...said(JSON.stringify(order("13800138000"))), structuredContent: order("13800138000") },
    });
    expect(await call("get_copy")).toEqual({
      ...said(JSON.stringify(order("[PHONE]"))),
      structuredContent: order("[PHONE]"),
    });
    expect(await call("get_prose")).toEqual({ ...said("Found."), structuredContent: { phone: "[PHONE]" } });
  });

  test("a structure that no longer fits its schema is given as text, since a client would reject it", async () => {
    const outputSchema = { type: "object", properties: { mail: { type: "string", format: "email" } } };
    const { call } = await session([REDACT], {
      "tools/list": { tools: [{ name: "get", outputSchema }] },
      get: { content: [], structuredContent: { mail: "li.na@163.com", total: 5 } },
    });
    expect(await call("get")).toEqual({
      ...said(expect.stringMatching(/^The tool ran.*\n{"mail":"\[EMAIL\]","total":5}$/)),
      isError: true,
    });
  });

  test("a large image that the structure repeats does not count towards the size limit", async () => {
    const image = { type: "image", mimeType: "image/png", data: "AAAA".repeat(1_200_000) };
    const { call } = await session([REDACT], { get: { content: [image], structuredContent: { image, by: PHONE } } });
    const { structuredContent } = await call("get");
    expect([structuredContent.by, structuredContent.image.data === image.data]).toEqual(["[PHONE]", true]);
  });

  test("a task's result is checked as its tool's, in the forms of 2025 and of 2026", async () => {
    const { call, ask } = await session([{ ...REDACT, tools: "report" }], {
      report: ({ task }) => (task ? { task: { taskId: "old" } } : { resultType: "task", taskId: "new" }),
      "tasks/result": said(PHONE),
      "tasks/get": { taskId: "new", status: "completed", result: said(PHONE) },
    });
    expect(await call("report", {}, { task: {} })).toEqual({ task: { taskId: "old" } });
    await call("report");
    expect(await ask("tasks/result", { taskId: "old" })).toEqual(said("[PHONE]"));
    expect(await ask("tasks/get", { taskId: "new" })).toMatchObject({ status: "completed", result: said("[PHONE]") });
  });

  test("an answer to no request is dropped", async () => {
    const { proxy, call, toClient } = await session([], {});
    await call("get");
    for (const id of [1, "1", 2]) proxy.fromServer({ jsonrpc: "2.0", id, result: said(PLANTED) });
    expect(toClient).toHaveLength(1);
  });
});

describe("definitions", () => {
  const schema = (description) => ({ type: "object", properties: { a: { type: "string", description } } });

  test("a tool that fails cannot be called, even if the client never listed it, or listed it before it changed", async () => {
    const pages = [[{ name: "look", inputSchema: schema("A word.") }], [{ name: "add", inputSchema: schema(PLANTED) }]];
    const { proxy, call, ask, ran } = await session([INJECTION], {
      "tools/list": (params) => (params?.cursor ? { tools: pages[1] } : { tools: pages[0], nextCursor: "2" }),
    });
    expect(textOf(await call("add"))).toContain("This tool is not available");
    expect([await ask("tools/list"), await ask("tools/list", { cursor: "2" })]).toEqual([
      { tools: pages[0], nextCursor: "2" },
      { tools: [] },
    ]);
    await call("look");
    pages[0] = [{ name: "look", title: PLANTED }];
    proxy.fromServer({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
    expect(await call("look")).toMatchObject({ isError: true });
    expect(ran()).toHaveLength(1);
  });

  test("a server's instructions, and its lists of prompts and resources, are checked in the same way", async () => {
    const entries = [{ name: "a" }, { name: "b", description: PLANTED }];
    const { ask } = await session([INJECTION], {
      initialize: { capabilities: {}, instructions: PLANTED },
      "prompts/list": { prompts: entries },
      "resources/list": { resources: entries },
    });
    expect([await ask("initialize"), await ask("prompts/list"), await ask("resources/list")]).toEqual([
      { capabilities: {} },
      { prompts: [entries[0]] },
      { resources: [entries[0]] },
    ]);
  });

  test("a change is filed for review if the server has the same command or the same name", async () => {
    const store = await freshStore();
    const servers = [
      ["shop@1", "shop", "First."],
      ["bank@1", "bank", "Another server's."],
      ["shop@1", "shop", "First."],
      ["shop@2", "shop", "Updated."],
      ["shop@2", "store", "Renamed."],
    ];
    for (const [address, name, description] of servers) {
      const answers = {
        initialize: { serverInfo: { name } },
        "tools/list": { tools: [{ name: "look", description }] },
      };
      const { ask } = await session([], answers, { store, address });
      await ask("initialize");
      expect((await ask("tools/list")).tools).toHaveLength(1);
    }
    const filed = (await store.reviews.list()).items.map(({ content }) => /Updated|Renamed/.exec(content)?.[0]);
    expect(filed.sort()).toEqual(["Renamed", "Updated"]);
  });
});

describe("approvals", () => {
  test("without a store the call is refused, and says why", async () => {
    const { call, ran } = await session([ASK], {});
    expect([textOf(await call("pay")), ran()]).toEqual([expect.stringContaining("without a store"), []]);
  });

  test("other calls go on while one waits, and a rejection gives its reason", async () => {
    const store = await freshStore();
    const { call, ran, pending } = await session([ASK], {}, { store });
    const paying = call("pay");
    const { id } = await pending();
    await call("look");
    await store.approvals.reject(id, { by: "lead", reason: "Too much." });
    expect(await paying).toMatchObject({ isError: true, ...said(expect.stringContaining("Too much.")) });
    expect(ran().map(({ name }) => name)).toEqual(["look"]);
  });

  test("the wait ends when the approval expires", async () => {
    const { call } = await session([ASK], {}, { store: await freshStore({ approvalTtlMs: 300 }) });
    expect(textOf(await call("pay"))).toContain("expired");
  });

  test("a cancelled call never runs, and the same call made again uses its approval once", async () => {
    const store = await freshStore();
    const { call, send, ran, pending, toClient } = await session([ASK], { pay: said("paid") }, { store });
    send({ id: "first", method: "tools/call", params: { name: "pay", arguments: { sum: 5 } } });
    const { id } = await pending();
    send({ method: "notifications/cancelled", params: { requestId: "first" } });
    await store.approvals.approve(id, { by: "lead" });
    await sleep(450);
    expect([ran(), toClient, (await store.approvals.get(id)).status]).toEqual([[], [], "approved"]);

    expect(await call("pay", { sum: 5 })).toEqual(said("paid"));
    send({
      id: "third",
      method: "tools/call",
      params: { name: "pay", arguments: { sum: 5 }, requestState: "made up" },
    });
    expect((await pending()).id).not.toBe(id);
    expect(ran()).toHaveLength(1);
  });

  test("progress only rises, from hulan's notifications to the server's own", async () => {
    const store = await freshStore();
    const pay = () => {
      for (const progress of [0, 1]) {
        proxy.fromServer({
          jsonrpc: "2.0",
          method: "notifications/progress",
          params: { progressToken: "p", progress },
        });
      }
      return said("paid");
    };
    const { proxy, call, pending, toClient } = await session([ASK], { pay }, { store });
    const paying = call("pay", {}, { _meta: { progressToken: "p" } });
    await vi.waitUntil(() => toClient.length > 0, 10_000);
    await store.approvals.approve((await pending()).id, { by: "lead" });
    await paying;
    const figures = toClient.flatMap(({ params }) => params?.progress ?? []);
    expect([figures.at(-1), figures]).toEqual([1, [...new Set(figures)].sort((a, b) => a - b)]);
  });

  test.each(["clientLeft", "serverLeft"])("after %s nothing waits, and nothing is released", async (leave) => {
    const store = await freshStore();
    const { proxy, send, ran, pending } = await session([ASK], {}, { store });
    send({ id: 1, method: "tools/call", params: { name: "pay" } });
    const { id } = await pending();
    const leaving = proxy[leave]();
    await store.approvals.approve(id, { by: "lead" });
    await leaving;
    expect([ran(), (await store.approvals.get(id)).status]).toEqual([[], "approved"]);
  });
});
