import { describe, expect, onTestFinished, test, vi } from "vitest";
import { auditLog } from "../../src/operations/audit/log.js";
import { prune } from "../../src/operations/retention.js";
import { claimNext, recordAttempt } from "../../src/operations/webhooks/dispatcher.js";
import { announce, announceApproval } from "../../src/operations/webhooks/outbox.js";
import { webhookStore } from "../../src/operations/webhooks/store.js";
import { STORES } from "../support/stores.js";
import { accept, deliver, receiverWith } from "./support.js";

const DAY = 86_400_000;
const refuse =
  (status: number, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end();

describe.each(STORES)("$dialect", (kind) => {
  async function outbox(answer?, webhook = {}) {
    const location = await kind.reused();
    const database = await kind.database(location);
    const receiver = await receiverWith(answer);
    const webhooks = webhookStore(database);
    const { id } = await webhooks.add({ name: "ops", url: receiver.url, ...webhook }, "ops");
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const now = new Date().toISOString();
    const alert = { id: "a", kind: "latency", value: 2, limit: 1, sample: 9, firedAt: now };
    return {
      ...{ location, database, receiver, webhooks, id },
      approval: (id = "p") =>
        database.write((db) => announceApproval(db, Date.now(), { id, rule: "r", decision: "d" }, 0)),
      alert: (type) => database.write((db) => announce(db, Date.now(), { type, data: alert })),
      latest: async () => (await webhooks.deliveries()).items[0],
      /** Lets time pass, and sends what is then due. */
      async after(ms: number) {
        vi.setSystemTime(Date.now() + ms);
        await deliver(database);
        return receiver.requests.length;
      },
    };
  }

  test("sends each delivery once, however many processes try", async () => {
    const { location, approval, receiver } = await outbox();
    const ids = ["a", "b", "c", "d", "e", "f"];
    for (const id of ids) await approval(id);
    const processes = await Promise.all([1, 2, 3].map(() => kind.database(location)));
    await Promise.all(processes.map(deliver));
    expect(receiver.requests.map(({ json }) => json.data.id).sort()).toEqual(ids);
  });

  test("sends nothing of a transaction that failed, or of an event that was not asked for", async () => {
    const { database, alert, after } = await outbox(accept, { events: ["approval.requested"] });
    const failing = database.write(async (db) => {
      await announceApproval(db, Date.now(), { id: "p", rule: "r", decision: "d" }, 0);
      throw new Error("undone");
    });
    await expect(failing).rejects.toThrow("undone");
    await alert("alert.fired");
    expect(await after(0)).toBe(0);
  });

  test("backs off under one id, gives up in plain sight, and can be told to try again", async () => {
    const { approval, after, latest, receiver, webhooks, database } = await outbox(refuse(500));
    await approval();
    const counts = [await after(0), await after(1_900), await after(400), await after(9_000), await after(2_100)];
    expect(counts).toEqual([1, 1, 2, 2, 3]);
    for (let round = 0; round < 9; round++) await after(2 * DAY);
    const error = "The receiver answered HTTP 500.";
    const { id, ...failed } = await latest();
    expect(failed).toMatchObject({ status: "failed", attempts: 10, error });
    expect((await webhooks.list()).items).toMatchObject([{ error }]);
    expect((await auditLog(database).list({ action: "webhook.failed" })).items).toHaveLength(1);

    receiver.answer = accept;
    await webhooks.retry(id, "ops");
    await after(0);
    expect(await latest()).toMatchObject({ status: "delivered" });
    expect((await webhooks.list()).items[0].error).toBeUndefined();
    expect(receiver.requests.map(({ headers }) => headers["webhook-id"])).toEqual(Array(11).fill(id));
    await expect(webhooks.retry(id, "ops")).rejects.toMatchObject({ code: "delivery_not_found" });
  });

  test("takes over from a process that stalled with a claim, whose late answer changes nothing", async () => {
    const { approval, after, database, id, latest } = await outbox();
    await approval();
    const claim = await claimNext(database, id);
    expect([await after(29_000), await after(1_000)]).toEqual([0, 1]);
    await recordAttempt(database, claim, { error: "late" });
    expect(await latest()).toMatchObject({ status: "delivered", attempts: 2 });
  });

  test("sends alerts first, and never a resolution before the alert that it resolves", async () => {
    const { approval, alert, after, receiver } = await outbox(refuse(503));
    await approval();
    await alert("alert.fired");
    await alert("alert.resolved");
    await after(0);
    receiver.answer = accept;
    await after(0);
    await after(3_000);
    const types = receiver.requests.map(({ json }) => json.type);
    expect(types).toEqual(["alert.fired", "approval.requested", "alert.fired", "alert.resolved"]);
  });

  test("keeps to a chat's rate limit, and to Retry-After", async () => {
    const { approval, after, receiver } = await outbox(accept, { format: "wecom" });
    for (const id of ["a", "b", "c"]) await approval(id);
    expect([await after(0), await after(2_900)]).toEqual([1, 1]);
    receiver.answer = refuse(429, { "retry-after": "60" });
    expect([await after(200), await after(59_000), await after(1_000)]).toEqual([2, 2, 3]);
  });

  test("turns a webhook off when its receiver is gone", async () => {
    const { approval, after, webhooks } = await outbox(refuse(410));
    await approval();
    await after(0);
    await approval();
    expect(await after(DAY)).toBe(1);
    expect((await webhooks.list()).items).toMatchObject([{ enabled: false }]);
  });

  test("keeps deliveries as long as traces", async () => {
    const { approval, after, database, webhooks } = await outbox();
    await approval();
    await after(2 * DAY);
    await approval();
    await prune(database, { traces: 1, approvals: 90, reviews: 90, audit: 90 });
    expect((await webhooks.deliveries()).items).toMatchObject([{ status: "pending" }]);
  });
});
