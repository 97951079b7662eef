import { Agent } from "@openai/agents";
import { openStore } from "hulan/store";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { finish, guarding, scripted, spyTool } from "../agents/support.js";
import { call, stage, WAYS } from "../guarantees/harness.js";
import { serverWith } from "../support/server.js";
import { STORES } from "../support/stores.js";

const rule = (id: string, tools: string[], more = {}) => ({ id, stage: "tool_input", tools, action: "flag", ...more });

function watchWarnings() {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.filter(([, options]) => options?.code === "tool_rule_unmatched").map(([text]) => text);
}

describe.each(STORES)("$dialect: a tool rule that matches nothing on offer", (kind) => {
  test.each(WAYS)("is warned of once, and reported: $name", async (way) => {
    const warnings = watchWarnings();
    const store = await openStore(await kind.reused());
    onTestFinished(() => store.close());
    const app = await stage(way, {
      store,
      rules: [
        rule("refunds", ["refund_order"]),
        rule("orders", ["get_order"]),
        rule("billing", ["refund_order"], { agents: ["billing"] }),
        rule("all", ["*"]),
      ],
      tools: { mcp__shop__Get_Order: () => "ok", issue_refund: () => "ok" },
      script: [call("issue_refund"), "Done.", "Hello."],
    });
    await (await app.send("Refund me.")).followUp("Thanks.");
    expect(warnings()).toEqual([expect.stringMatching(/"refunds".*\["refund_order"\].*"issue_refund"/)]);
    await expect
      .poll(async () => (await store.traces.report()).unmatchedToolRules, { timeout: 5000 })
      .toEqual([{ rule: "refunds", tools: ["refund_order"], nearest: "issue_refund" }]);
  });

  async function gateway(rules: object[]) {
    const server = await serverWith({ store: await kind.reused(), policy: { rules }, script: () => "Fine." });
    return {
      offer: (...names: string[]) =>
        server.call("/v1/chat/completions", {
          body: {
            model: "m",
            messages: [{ role: "user", content: "Hi." }],
            tools: names.length > 0 ? names.map((name) => ({ type: "function", function: { name } })) : undefined,
          },
        }),
      reported: async (query = "") => (await server.admin(`/report${query}`)).json.unmatchedToolRules,
    };
  }

  test("is not one whose tool another agent offers, within the report's range", async () => {
    const warnings = watchWarnings();
    const { offer, reported } = await gateway([rule("refunds", ["refund_order"])]);
    await offer();
    expect(await reported()).toEqual([]);
    await offer("get_order");
    expect(await reported()).toEqual([{ rule: "refunds", tools: ["refund_order"], nearest: "get_order" }]);
    await offer("refund_order");
    expect(await reported()).toEqual([]);

    const since = new Date(Date.now() + 1).toISOString();
    await new Promise((resolve) => setTimeout(resolve, 5));
    await offer("refund_status");
    expect(await reported()).toEqual([]);
    expect(await reported(`?since=${since}`)).toMatchObject([{ rule: "refunds" }]);
    expect(warnings()).toEqual([]);
  });

  test("is warned of after 100 offers, if no name is like its own", async () => {
    const warnings = watchWarnings();
    const { offer } = await gateway([rule("refunds", ["refund_order"])]);
    for (let count = 0; count < 99; count++) await offer("search", "cancel_order");
    expect(warnings()).toEqual([]);
    for (let count = 0; count < 3; count++) await offer("search", "cancel_order");
    expect(warnings()).toEqual([expect.stringContaining('nearest name on offer is "cancel_order"')]);
  });
});

test("a rule about a handoff, or about the tools of the agent behind one, causes no warning", async () => {
  const warnings = watchWarnings();
  const { model } = await scripted([call("transfer_to_Billing"), "Hello."]);
  const billing = new Agent({ name: "Billing", model, tools: [spyTool("refund_order", "ok")] });
  const triage = new Agent({ name: "Triage", model, tools: [spyTool("refund_status", "ok")], handoffs: [billing] });
  const { guarded } = await guarding([rule("refunds", ["refund_order"]), rule("transfers", ["transfer_to_*"])]);
  expect((await finish(guarded(triage), "hi", { stream: false })).finalOutput).toBe("Hello.");
  expect(warnings()).toEqual([]);
});
