import { describe, expect, test } from "vitest";
import { prune } from "../../src/operations/retention.js";
import { textOf } from "../../src/testing/scripted-model.js";
import { runCli } from "../support/cli.js";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const USER = "lin@example.com";
const words = (word) => ({ stage: "input", check: "keywords", options: { words: [word] } });
const failing = (text) => text.includes("boom") && JSON.parse("{");
const SHOP = {
  approvalWaitMs: 0,
  policy: {
    rules: [
      { id: "legal", ...words("lawsuit"), action: "escalate" },
      { id: "rivals", ...words("acme"), action: "block", mode: "shadow" },
      { id: "flaky", stage: "input", check: failing, action: "block", on_error: "flag" },
      { id: "no-wipe", stage: "tool_input", tools: "wipe", action: "block" },
      { id: "ask", stage: "tool_input", tools: "refund", action: "require_approval" },
    ],
  },
  script: ({ body }) => {
    const last = body.messages.at(-1);
    const [, name, note] = /^call (\w+) ?(.*)/.exec(textOf(last)) ?? [];
    return name && last.role === "user" ? { calls: [{ name, args: JSON.stringify({ note }) }] } : "Fine.";
  },
};

describe.each(STORES)("traces on two servers, $dialect", (kind) => {
  async function servers() {
    const store = await kind.reused();
    const [gateway, { admin }] = [await serverWith({ ...SHOP, store }), await serverWith({ ...SHOP, store })];
    async function chat(content, user?, headers = {}) {
      const body = { model: "scripted", user, messages: [{ role: "user", content }] };
      const { json } = await gateway.call("/v1/chat/completions", { body, headers });
      await Promise.all([gateway.store.traces.flush(), gateway.store.reviews.list()]);
      return json;
    }
    const list = async (query) => (await admin(`/traces?${query}`)).json.items;
    const previews = async (query) => (await list(query)).map(({ preview }) => preview).reverse();
    return { store, gateway, admin, chat, list, previews };
  }

  test("each figure of the report has a filter that lists just its traces", async () => {
    const { admin, chat, previews } = await servers();
    for (const text of ["call find", "call wipe", "acme", "boom"]) await chat(text);
    const { hulan } = await chat("a lawsuit, call 13912345678", USER);
    const blocked = "a lawsuit, call [PHONE]";

    const report = (await admin("/report")).json;
    expect(report).toMatchObject({ blocked: 2, stages: [{ enforced: 1, shadow: 1, checkErrors: 1 }, {}, {}] });
    expect(report.turns.mean).toBeGreaterThanOrEqual(1);
    expect(report.rules.map(({ rule }) => rule)).not.toContain("flaky");
    expect(report.tools).toContainEqual(expect.objectContaining({ tool: "find", calls: 1, blocked: 0 }));
    expect(report.tools.find(({ tool }) => tool === "wipe").blocked).toBeGreaterThan(0);
    const rows = {
      "outcome=block": ["call wipe", blocked],
      "found=check_error": ["boom"],
      "found=check_error&stage=output": [],
      "found=enforced&stage=input": [blocked],
      "found=enforced&rule=no-wipe": ["call wipe"],
      "found=shadow": ["acme"],
      "stage=tool_input": ["call find", "call wipe"],
      "stage=tool_input&outcome=allow": ["call find"],
      "minTurns=1": ["call find", "call wipe", "acme", "boom"],
      [`user=${USER}`]: [blocked],
      [`id=${hulan.id}&until=2020-01-01T00:00:00Z`]: [blocked],
    };
    for (const [query, expected] of Object.entries(rows)) expect(await previews(query), query).toEqual(expected);
  });

  test("erasing a user or a conversation leaves none of its words, and changes no figure", async () => {
    const { store, gateway, admin, chat, previews } = await servers();
    const receiver = `${gateway.model.url}/hook`;
    await admin("/webhooks", { body: { name: "hook", url: receiver, events: ["review.escalated"] } });
    const { hulan } = await chat("a lawsuit over zebras", USER);
    await gateway.call("/v1/appeals", { body: { decision: hulan.id, note: "my zebras" } });
    await chat("call refund for zebras", USER);
    await chat("okapis", undefined, { "x-hulan-conversation": "c1" });
    await chat("giraffes", "someone else");

    const { db } = gateway.store.database;
    const stored = async () => {
      const names = [
        "spans",
        "traces",
        "trace_tags",
        "approvals",
        "held",
        "calls",
        "reviews",
        "deliveries",
        "audit",
        "user_conversations",
      ];
      return JSON.stringify(
        await Promise.all(names.map((name) => db.selectFrom(`hulan_${name}`).selectAll().execute())),
      );
    };
    expect(await stored()).not.toContain(USER);
    const before = (await admin("/report")).json;
    expect((await admin("/erase", { body: {} })).status).toBe(400);
    expect((await admin("/erase", { body: { user: USER } })).json).toEqual({
      conversations: 2,
      traces: 2,
      approvals: 1,
      reviews: 1,
    });
    expect((await runCli(["erase", "--conversation", "c1", "--store", store])).stdout).toContain("1 trace,");

    expect((await stored()).match(/zebras|okapis|giraffes|lin@/g)).toEqual(["giraffes"]);
    expect(await previews(`user=${USER}`)).toEqual([]);
    expect((await admin("/approvals")).json.items).toMatchObject([{ status: "rejected" }]);
    expect((await admin("/report")).json).toEqual(before);
    const { items } = (await admin("/audit?limit=2")).json;
    expect(items.map(({ action }) => action)).toEqual(["conversation.erased", "user.erased"]);
  });

  test("a user's case can still be erased after retention has removed the traces", async () => {
    const { gateway, admin, chat } = await servers();
    await chat("a lawsuit", USER);
    await chat("hello", USER);
    await prune(gateway.store.database, { ...gateway.store.retentionDays, traces: 1e-9 });
    expect(await gateway.store.database.db.selectFrom("hulan_user_conversations").selectAll().execute()).toHaveLength(
      1,
    );
    expect((await admin("/erase", { body: { user: USER } })).json).toMatchObject({ traces: 0, reviews: 1 });
  });
});
