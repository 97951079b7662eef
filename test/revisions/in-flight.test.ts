import { Agent, tool } from "@openai/agents";
import { guardAgent } from "hulan/agents";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { reloaderOf } from "../../src/engine/guard.js";
import { publish } from "../../src/operations/revisions/publish.js";
import { finish, MODES, scripted } from "../agents/support.js";
import { serverWith } from "../support/server.js";
import { sqlite } from "../support/stores.js";
import { bundleOf, published } from "./support.js";

const STRICT = bundleOf([
  { id: "no", stage: ["tool_output", "output"], check: "keywords", options: { words: ["falcon"] }, action: "block" },
]);

test.each(MODES)("a $mode run finishes on the revision that it began with", async ({ stream }) => {
  const { guard, database } = await published(await sqlite.reused(), bundleOf([]));
  const { model } = await scripted([{ calls: [{ name: "look" }] }, { text: "A falcon." }, { text: "A falcon." }]);
  const execute = async () => {
    await publish(database, STRICT, { base: 1, by: "bo" }, {});
    await reloaderOf(guard).refresh();
    return "falcon";
  };
  const tools = [tool({ name: "look", description: "Looks.", parameters: z.object({}), execute })];
  const decisions = [];
  const agent = guardAgent(new Agent({ name: "A", model, tools }), guard, { onDecision: (one) => decisions.push(one) });

  const first = guard.revision;
  await finish(agent, "Look.", { stream });
  expect(guard.revision).not.toBe(first);
  expect(decisions.splice(0).map(({ stage, outcome, revision }) => [stage, outcome, revision])).toEqual(
    ["input", "tool_input", "tool_output", "output"].map((stage) => [stage, "allow", first]),
  );
  await finish(agent, "Again.", { stream });
  expect(decisions.at(-1)).toMatchObject({ outcome: "block", revision: guard.revision });
});

test.each(MODES)("a $mode gateway request finishes on the revision that it began with", async ({ stream }) => {
  let goOn: () => void;
  const until = new Promise<void>((resolve) => (goOn = resolve));
  const script = [{ text: "It is a falcon.", pause: { after: 1, until } }, { text: "It is a falcon." }];
  const { call, admin, model, context } = await serverWith({ policy: undefined, starterPolicy: "rules: []", script });
  const ask = () =>
    call("/v1/chat/completions", {
      body: { model: "m", stream, messages: [{ role: "user", content: "What is it?" }] },
    });

  const first = context.guard.revision;
  const inFlight = ask();
  await vi.waitUntil(() => model.requests.length > 0, 10_000);
  expect((await admin("/policy/revisions", { body: { draft: STRICT, base: 1 } })).status).toBe(200);
  goOn();
  expect((await inFlight).text).toContain('"finish_reason":"stop"');
  const [{ id }] = (await admin("/traces")).json.items;
  const { spans } = (await admin(`/traces/${id}`)).json;
  expect(spans.flatMap(({ decision }) => decision?.revision ?? [])).toEqual([first, first]);
  expect((await ask()).text).toContain('"finish_reason":"content_filter"');
});
