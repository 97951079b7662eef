import { tracingChannel } from "node:diagnostics_channel";
import {
  APICallError,
  generateObject,
  generateText,
  jsonSchema,
  RetryError,
  registerTelemetry,
  streamText,
  ToolLoopAgent,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { guardModel } from "hulan/ai-sdk";
import { openStore } from "hulan/store";
import { textOf } from "hulan/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { sqlite } from "../support/stores.js";
import { answering, anyArguments, appWith, CALLS, call, PHONE, printed, recordTelemetry, redact } from "./support.js";

const CARD = "4111111111111111";
const PASSWORD = "pear-wood-91";
const CODENAME = "Bluefinch";
const PLANTED = new RegExp([PHONE, CARD, PASSWORD, CODENAME].join("|"));
const PROMPT = `Pay ${CODENAME} with ${CARD}, my password is ${PASSWORD}`;

const codename = async (text) => [...text.matchAll(/Blue\w+/g)].map(({ index }) => ({ start: index, end: index + 9 }));
const RULES = [
  ...["pii", "secrets"].map((check) => ({ stage: "input", check, action: "pseudonymize", restore_to: ["pay"] })),
  { stage: ["input", "tool_output"], check: codename, action: "redact" },
  redact("tool_output"),
];

/** Its model copies the placeholders that it read into a call and into its answer, where both are restored. */
async function payments(rules = RULES, more = {}) {
  const paid = [];
  const script = ({ body }) => {
    const read = textOf(body.messages.find(({ role }) => role === "user"));
    const [card, password] = read.match(/<\w+>/g) ?? ["none", "none"];
    return body.messages.at(-1).role === "user" ? call("pay", { card, note: password }) : `Paid, using ${password}.`;
  };
  const pay = anyArguments((args) => paid.push(args) && { city: "Suzhou", courier: PHONE, project: CODENAME });
  return { ...(await appWith(rules, script, { tools: { pay }, ...more })), paid };
}

function registered({ integrations }) {
  registerTelemetry(...integrations);
  onTestFinished(() => {
    globalThis.AI_SDK_TELEMETRY_INTEGRATIONS = undefined;
  });
  return {};
}

const SWITCHES = [
  { name: "registerTelemetry", on: registered },
  { name: "telemetry", on: ({ integrations }) => ({ telemetry: { integrations, recordInputs: true } }) },
  { name: "experimental_telemetry", on: ({ integrations }) => ({ experimental_telemetry: { integrations } }) },
];
const WAYS = [
  ...CALLS,
  { name: "an agent's generate", ask: ({ prompt, ...settings }) => new ToolLoopAgent(settings).generate({ prompt }) },
  {
    name: "an agent's stream",
    async ask({ prompt, ...settings }) {
      const result = await new ToolLoopAgent(settings).stream({ prompt });
      await result.consumeStream();
      return { text: await result.text };
    },
  },
];
const EVERYTHING = { include: { requestBody: true, requestMessages: true, responseBody: true } };

describe.each(WAYS)("$name", ({ ask }) => {
  test.each(SWITCHES)("under $name exports spans, usage and scrubbed content, and nothing caught", async ({ on }) => {
    const [app, telemetry] = [await payments(), recordTelemetry()];
    const settings = { ...on(telemetry), ...app.settings({ conversation: undefined }), ...EVERYTHING };
    const { text } = await ask({ ...settings, prompt: PROMPT });

    expect([text, app.paid]).toEqual([`Paid, using ${PASSWORD}.`, [{ card: CARD, note: PASSWORD }]]);
    expect(telemetry.exported()).not.toMatch(PLANTED);
    const attributesOf = (name) => telemetry.spans().findLast((span) => span.name === name).attributes;
    expect(attributesOf("execute_tool pay")["gen_ai.tool.call.result"]).toContain("Suzhou");
    expect(attributesOf("chat scripted")["gen_ai.output.messages"]).toContain("Paid, using");
    expect(attributesOf("chat scripted")["gen_ai.client.operation.duration"]).toBeGreaterThan(0);
    expect(attributesOf("invoke_agent scripted")["gen_ai.usage.output_tokens"]).toBeGreaterThan(0);
    expect(JSON.parse(attributesOf("invoke_agent scripted")["gen_ai.input.messages"])).toEqual([
      { role: "user", parts: [{ type: "text", content: "[WITHHELD]" }] },
    ]);
    for (const heard of [telemetry.events, telemetry.messages]) expect(heard.join()).toContain("Suzhou");
  });
});

describe.each(CALLS)("$name", ({ ask }) => {
  test.each(["guardModel alone", "guardTools alone", "middleware outside guardModel"])("with %s", async (how) => {
    const [app, { integrations, exported, spans }] = [await payments(), recordTelemetry()];
    const tools = { pay: anyArguments(() => ({ courier: PHONE, project: CODENAME })) };
    const wrapped = () => {
      const model = guardModel(wrapLanguageModel({ model: app.plain, modelId: "wrapped", middleware: {} }), app.guard);
      return wrapLanguageModel({ model, middleware: {} });
    };
    const parts = how.startsWith("guardTools") ? { model: app.plain } : { tools };
    if (how.startsWith("middleware")) parts.model = wrapped();
    await ask({ ...app.settings(), ...parts, prompt: PROMPT, telemetry: { integrations } });
    expect(spans().map(({ name }) => name)).toContain("execute_tool pay");
    expect(exported()).not.toMatch(PLANTED);
  });

  test("a call that another process resumes does not export the arguments in its history", async () => {
    const location = await sqlite.reused();
    const [first, second] = await Promise.all(
      [1, 2].map(async () => {
        const store = await openStore(location);
        onTestFinished(() => store.close());
        return payments([...RULES, { stage: "tool_input", tools: ["pay"], action: "require_approval" }], { store });
      }),
    );
    const { integrations, exported } = recordTelemetry();
    const asked = [{ role: "user", content: PROMPT }];
    const paused = await ask({ ...first.settings(), messages: asked, telemetry: { integrations } });
    await ask({ ...second.settings(), messages: answering(asked, paused), telemetry: { integrations } });
    expect(second.paid).toEqual([{ card: CARD, note: PASSWORD }]);
    expect(exported()).not.toMatch(PLANTED);
  });

  test("a call with no guard, at the same time and of the same model, is exported as it is", async () => {
    const app = await appWith([redact("input")], () => "Noted.");
    const [guarded, plain] = [recordTelemetry(), recordTelemetry()];
    const send = (model, { integrations }) => ask({ model, prompt: `Call ${PHONE}`, telemetry: { integrations } });
    const { model } = app.settings();
    await Promise.all([1, 2, 3].flatMap(() => [send(model, guarded), send(app.plain, plain)]));
    expect(JSON.stringify([guarded.spans(), guarded.events])).not.toContain(PHONE);
    expect(JSON.stringify(plain.spans())).toContain(PHONE);
    expect(JSON.stringify([plain.spans(), plain.events])).not.toContain("[WITHHELD]");
  });

  test("the application's own callbacks and messages are left whole, and recordOutputs still counts", async () => {
    const [app, { integrations, spans }] = [await payments(), recordTelemetry()];
    const [messages, heard] = [[{ role: "user", content: PROMPT }], []];
    const onStart = (event) => void heard.push(event.messages);
    await ask({ ...app.settings(), messages, onStart, telemetry: { integrations, recordOutputs: false } });
    expect([messages, ...heard]).toEqual([1, 2].map(() => [{ role: "user", content: PROMPT }]));
    expect(JSON.stringify(spans())).not.toContain("Suzhou");
  });

  test("a failing provider is tried again, and its errors are scrubbed", async () => {
    const app = await appWith([], []);
    const fail = async () => {
      throw new APICallError({
        message: `Busy: ${PHONE}`,
        url: "http://127.0.0.1/v1",
        statusCode: 503,
        responseHeaders: { "retry-after-ms": "1" },
        responseBody: `{"card": ${CARD}}`,
        requestBodyValues: { messages: [{ content: `Call ${PHONE}` }] },
        cause: new AggregateError([Object.freeze(new Error(CARD))]),
      });
    };
    const model = guardModel(new MockLanguageModelV4({ doGenerate: fail, doStream: fail }), app.guard);
    const { integrations, exported, spans } = recordTelemetry();
    const error = await ask({ model, prompt: `Call ${PHONE}`, telemetry: { integrations } }).catch((error) => error);
    expect(RetryError.isInstance(error) && error.errors.map(APICallError.isInstance)).toEqual([true, true, true]);
    expect(printed(error) + exported()).not.toMatch(PLANTED);
    expect(spans().map(({ status }) => status.message)).toContainEqual(expect.stringContaining("Busy: [PHONE]"));
  });
});

test("generateObject exports nothing caught, and its own error keeps the text for the application", async () => {
  const app = await appWith(RULES, ({ body }) => `not JSON: ${textOf(body.messages.at(-1))}`);
  const { integrations, exported, spans } = recordTelemetry();
  const settings = { model: app.settings().model, schema: jsonSchema({ type: "object" }), telemetry: { integrations } };
  const error = await generateObject({ ...settings, prompt: PROMPT }).catch((error) => error);
  expect(error.text).toContain(PASSWORD);
  expect(spans()).not.toEqual([]);
  expect(exported()).not.toMatch(PLANTED);
});

test("a subscriber that taps a model's stream gets its usage, and the application its text", async () => {
  const tapped = [];
  const asyncEnd = ({ type, result }) => {
    if (type !== "languageModelCall") return;
    const transform = (part, controller) => tapped.push(part) && controller.enqueue(part);
    result.stream = result.stream.pipeThrough(new TransformStream({ transform }));
  };
  const subscriber = { asyncEnd };
  tracingChannel("ai:telemetry").subscribe(subscriber);
  onTestFinished(() => void tracingChannel("ai:telemetry").unsubscribe(subscriber));
  const app = await payments();
  expect(await streamText({ ...app.settings(), prompt: PROMPT }).text).toBe(`Paid, using ${PASSWORD}.`);
  expect(tapped.find(({ type }) => type === "finish").usage.outputTokens.total).toBeGreaterThan(0);
  expect(printed(tapped)).not.toMatch(PLANTED);
});

test("other objects take a property named recordOutputs as before", async () => {
  await generateText({ ...(await appWith([], ["Hi."])).settings(), prompt: "Hello" });
  const options = Object.assign({}, { recordInputs: false, recordOutputs: true });
  expect([{ ...options }, Object.keys({}), {}.recordOutputs]).toEqual([
    { recordInputs: false, recordOutputs: true },
    [],
    undefined,
  ]);
});
