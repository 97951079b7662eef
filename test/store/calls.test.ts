import { describe, expect, onTestFinished, test, vi } from "vitest";
import { erase } from "../../src/operations/erase.js";
import { openStore } from "../../src/store.js";
import { gatewayDrivers } from "../gateway/driver.js";
import { call, stage } from "../guarantees/harness.js";
import { STORES } from "../support/stores.js";
import { DAY } from "./support.js";

const when = "args.amount + calls.map(c, c.args.amount).sum() > 500";

describe.each(STORES)("$dialect", (kind) => {
  /** A conversation that has had one refund, and whose client sends no history. */
  async function refunded(options = {}) {
    const store = await openStore(await kind.reused(), options);
    onTestFinished(() => store.close());
    const args = { amount: 400.5, reason: "It broke.", phone: 13912345678 };
    const app = await stage(
      { name: "gateway", driver: gatewayDrivers[0], stream: false },
      {
        store,
        rules: [{ stage: "tool_input", when, action: "block" }],
        tools: { refund: () => "ok" },
        script: ({ body }) => (body.messages.at(-1).role === "user" ? call("refund", args) : "Done."),
      },
    );
    await app.send("Refund");
    const stored = async () =>
      (await store.database.db.selectFrom("hulan_calls").selectAll().execute()).map((row) => JSON.parse(row.args));
    return { store, app, stored };
  }
  const HASH = expect.stringMatching(/^hash:/);

  test.each([
    [true, "It broke."],
    [false, HASH],
  ])("with content %s, a stored call counts, and holds no personal data", async (content, reason) => {
    const { app, stored } = await refunded({ content });
    await app.send("Again");
    expect(app.ran).toHaveLength(1);
    expect(await stored()).toEqual([{ amount: 400.5, reason, phone: HASH }]);
  });

  test("calls go when their conversation is erased", async () => {
    const { store, stored } = await refunded();
    await erase(store.database, { conversation: "c2" }, "dana");
    expect(await stored()).toHaveLength(1);
    await erase(store.database, { conversation: "c1" }, "dana");
    expect(await stored()).toEqual([]);
  });

  test("calls are kept as long as approvals", async () => {
    const { store, stored } = await refunded();
    const now = Date.now();
    for (const [days, left] of [
      [89, 1],
      [91, 0],
    ]) {
      vi.spyOn(Date, "now").mockReturnValue(now + days * DAY);
      await store.prune();
      expect(await stored()).toHaveLength(left);
    }
  });
});
