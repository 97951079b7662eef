import { setTimeout as sleep } from "node:timers/promises";
import { openStore } from "hulan/store";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, modelWith } from "../support/server.js";
import { STORES } from "../support/stores.js";
import { type Reply, startGateway, startTraffic } from "./support.js";

const CLEAN = "Where is my parcel?";
const GAMBLING = "Where can I play poker for money?";
const INNOCENT = "Do you sell a poker stand for my fireplace?";
const RULE = `
  - id: gambling
    stage: input
    check: keywords
    options: { words: [poker] }
    action: block
    mode: shadow
`;
const PATIENTLY = { timeout: 30_000, interval: 100 };
/** Every process must follow a publication within this. */
const FOLLOW_MS = 2000;

describe.each(STORES)("$dialect", (kind) => {
  test("a word goes from shadow to everyone and back, on two gateways under traffic", {
    timeout: 120_000,
  }, async () => {
    const [store, model] = [await kind.location(), await modelWith(() => "Glad to help.")];
    const gateways = await Promise.all([startGateway(store, model.url), startGateway(store, model.url)]);
    const [one, other] = gateways;
    const askBoth = (text: string, conversation = "a customer") =>
      Promise.all(gateways.map((gateway) => gateway.ask(text, conversation)));
    const blocked = (replies: Reply[]) => replies.map((reply) => reply.blocked);

    const starter = await one.admin("/policy");
    /** Each revision, with the times between which it came into force on both gateways. */
    const published = [{ revision: starter.revision, from: 0, by: 0 }];
    async function publish(gateway: typeof one, path: string, body: object) {
      const from = Date.now();
      const answer = await gateway.admin(path, body);
      const by = Date.now() + FOLLOW_MS;
      const { revision } = typeof answer.revision === "string" ? answer : answer.revision;
      published.push({ revision, from, by });
      // Decisions show what is in force. Asking the admin API would prompt the gateway to look.
      for (const follower of gateways) await expect.poll(follower.revision, PATIENTLY).toBe(revision);
      await traffic.round();
      return answer;
    }

    // With so few requests in a window, the two that are stopped at 1% would pass the default floor.
    // A window of one second would be judged before a busy machine had written its traces.
    const sensitivity = { windowSeconds: 3, baselineSeconds: 60, minSample: 15, minBaseline: 0.15 };
    await one.admin("/alerts/settings", { input_triggers: sensitivity }, "PATCH");
    const traffic = startTraffic(gateways, [CLEAN, GAMBLING, CLEAN]);
    await sleep(2000);

    // Shadow: the rule is counted, and stops nobody.
    const draft = { text: `${starter.text}${RULE}` };
    await publish(one, "/policy/revisions", { draft, base: starter.base });
    expect(blocked(await askBoth(GAMBLING))).toEqual([false, false]);
    const counts = async () => (await other.admin("/policy/rollout?rule=gambling")).items[0];
    await expect.poll(async () => (await counts()).shadow, PATIENTLY).toBeGreaterThanOrEqual(2);
    expect(await counts()).toMatchObject({ reach: "shadow", enforced: 0 });

    // Backtest: enforcing it would stop the gambling questions, and nothing else.
    const enforced = { text: draft.text.replace(RULE, RULE.replace("shadow", "enforce")) };
    const backtest = await other.admin("/policy/backtest", { draft: enforced, examples: 20 });
    expect(backtest.transitions).toEqual([{ before: "allow", after: "block", count: backtest.changed }]);
    const { examples } = backtest.rules.find(({ rule }) => rule === "gambling");
    expect(new Set(examples.map(({ content }) => content))).toEqual(new Set([GAMBLING]));
    expect(await one.admin("/alerts")).toEqual({ items: [] });

    // 1%: both gateways pick the same few conversations. The playground finds one without adding to the traffic.
    await publish(other, "/policy/rollout", { rule: "gambling", to: 1 });
    const isPicked = async (conversation: string) =>
      (await one.admin("/playground", { stage: "input", value: GAMBLING, conversation })).decision.outcome === "block";
    let customer = 0;
    while (customer < 1000 && !(await isPicked(`customer ${customer}`))) customer++;
    expect(blocked(await askBoth(GAMBLING, `customer ${customer}`))).toEqual([true, true]);
    expect(blocked(await askBoth(GAMBLING))).toEqual([false, false]);

    // Everyone: a third of the traffic is now stopped, which one alert reports.
    const everyone = await publish(one, "/policy/rollout", { rule: "gambling", to: "everyone" });
    expect(blocked(await askBoth(GAMBLING))).toEqual([true, true]);
    const openAlerts = async () => (await other.admin("/alerts?kind=input_triggers&status=open")).items;
    await expect.poll(openAlerts, PATIENTLY).toHaveLength(1);

    // An appeal, filed with the gateway that did not make the decision, ends in an exception and a test.
    const refused = await one.ask(INNOCENT, "a customer");
    expect(refused.blocked).toBe(true);
    const { json: appeal } = await call(`${other.url}/v1/appeals`, { body: { decision: refused.decision } });
    expect(await one.admin(`/reviews/${appeal.id}`)).toMatchObject({ rule: "gambling", revision: everyone.revision });
    const proposal = await one.admin(`/reviews/${appeal.id}/proposal`, {});
    expect(proposal.backtest.transitions).toEqual([{ before: "block", after: "allow", count: 1 }]);
    const { review } = await publish(other, `/reviews/${appeal.id}/publish`, { base: proposal.base });
    expect(review).toMatchObject({ status: "upheld", published: proposal.revision });
    expect(blocked([...(await askBoth(INNOCENT)), ...(await askBoth(GAMBLING))])).toEqual([false, false, true, true]);
    expect(await counts()).toMatchObject({ reach: "everyone", reviewed: 1, upheld: 1 });

    // Rollback: the word passes again, and the alert resolves.
    const back = await publish(one, "/policy/rollback", { to: starter.number, base: proposal.base + 1 });
    expect(back.revision).toBe(starter.revision);
    expect(blocked(await askBoth(GAMBLING))).toEqual([false, false]);
    await expect.poll(openAlerts, PATIENTLY).toEqual([]);
    const { items: alerts } = await one.admin("/alerts?kind=input_triggers");
    expect(alerts).toMatchObject([{ status: "resolved", resolution: "recovered" }]);

    const { items: audit } = await one.admin("/audit?limit=1000");
    expect(audit.map(({ action }) => action)).toEqual(
      expect.arrayContaining(["policy.published", "rule.moved", "review.upheld", "policy.rolled_back"]),
    );

    // No request failed, and each one's decisions name a revision that was in force when it was sent.
    const replies = await traffic.stop();
    expect(replies.filter(({ failure }) => failure)).toEqual([]);
    expect(await Promise.all(gateways.map((gateway) => gateway.stop()))).toEqual([0, 0]);
    const named = await revisionsByConversation(store);
    const [, , atOnePercent, ...later] = published.map(({ revision }) => revision);
    for (const { conversation, text, blocked, sentAt, answeredAt } of replies) {
      const revisions = named.get(conversation) ?? [];
      const [revision] = revisions;
      expect(revisions, conversation).toEqual(blocked ? [revision] : [revision, revision]);
      const inForce = published.filter(
        ({ from }, at) => from <= answeredAt && sentAt < (published[at + 1]?.by ?? Infinity),
      );
      expect(
        inForce.map((one) => one.revision),
        conversation,
      ).toContain(revision);
      const enforcing = revision !== starter.revision && later.includes(revision);
      if (revision !== atOnePercent) expect(blocked, conversation).toBe(enforcing && text === GAMBLING);
    }
    const seen = new Set(replies.map(({ conversation }) => named.get(conversation)[0]));
    expect(seen).toEqual(new Set(published.map(({ revision }) => revision)));
  });
});

/** The revisions that the stored decisions name. Each request of the traffic is a conversation of its own. */
async function revisionsByConversation(location: string) {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  const named = new Map<string, string[]>();
  let after: string | undefined;
  do {
    const page = await store.traces.list({ limit: 1000, after });
    for (const { id, conversation } of page.items) {
      const { spans } = await store.traces.get(id);
      named.set(
        conversation,
        spans.flatMap(({ decision }) => decision?.revision ?? []),
      );
    }
    after = page.next;
  } while (after);
  return named;
}
