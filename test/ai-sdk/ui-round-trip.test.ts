import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { convertToModelMessages, isStepCount, readUIMessageStream, streamText } from "ai";
import { openStore } from "hulan/store";
import { textOf } from "hulan/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { sqlite } from "../support/stores.js";
import { anyArguments, appWith, call, PHONE } from "./support.js";

const COURIER = "13712347001";
const MASKED = "137****7001";
const ORDER = { status: "sent", courier: COURIER };
const HIDDEN = { stage: ["input", "tool_output"], check: "pii", action: "pseudonymize", restore_to: "auto" };
const PLACEHOLDER = /<[A-Z]+_[a-z\d]{8}>/;

/** The model copies the courier's number as it read it. */
function script({ body: { messages } }) {
  if (messages.at(-1).role !== "user") return "Done.";
  if (textOf(messages.at(-1)) !== "Text the courier") return call("get_order", {}, "call_0");
  const [to] = /\d*(?:<\w+>|\*+|\d{11})\d*/.exec(textOf(messages.find(({ role }) => role === "tool")));
  return call("send_sms", { to }, "call_0");
}

/** One server process. `post` is a route handler and the browser's half of `useChat`. */
async function server({ rules = [HIDDEN], getOrder = anyArguments(() => ORDER), ...more } = {}) {
  const texted = [];
  const tools = { get_order: getOrder, send_sms: anyArguments(({ to }) => texted.push(to) && "sent") };
  const app = await appWith(rules, script, { tools, ...more });
  const chunks = [];
  async function post(history, text, { options, convertsWithTools, ...settings } = {}) {
    const messages = text ? [...history, { id: text, role: "user", parts: [{ type: "text", text }] }] : history;
    const guarded = app.settings(options);
    const converted = await convertToModelMessages(messages, convertsWithTools ? { tools: guarded.tools } : {});
    const result = streamText({ ...guarded, ...settings, messages: converted });
    const wire = new TransformStream({
      transform(chunk, out) {
        chunks.push(JSON.stringify(chunk));
        out.enqueue(JSON.parse(chunks.at(-1)));
      },
    });
    const stream = result.toUIMessageStream().pipeThrough(wire);
    let message = text ? undefined : messages.at(-1);
    for await (message of readUIMessageStream({ message, stream, terminateOnError: true }));
    return JSON.parse(JSON.stringify([...(text ? messages : messages.slice(0, -1)), message]));
  }
  return { ...app, texted, post, browser: () => chunks.join("\n") };
}

function setSecret() {
  vi.stubEnv("HULAN_SECRET", "a secret that is given to each new guard");
  onTestFinished(() => void vi.unstubAllEnvs());
}

const orderIn = (messages) => messages[1].parts.find(({ type }) => type === "tool-get_order");

test("the browser gets a mask, and another process with the same secret gets the value back", async () => {
  setSecret();
  const [first, second] = [await server(), await server()];
  const history = await first.post([], "Where is it?");
  expect(orderIn(history).output).toEqual({ status: "sent", courier: MASKED });
  expect(first.browser()).not.toMatch(PLACEHOLDER);
  expect(first.browser()).not.toContain(COURIER);

  // As a database may return it.
  orderIn(history).output = { courier: MASKED, status: "sent" };
  await second.post(history, "Text the courier");
  expect(second.texted).toEqual([COURIER]);
  expect(second.read("tool")[0]).toMatch(PLACEHOLDER);
  expect(second.read("tool")[0]).toBe(first.read("tool")[0]);
  expect(first.sent() + second.sent()).not.toMatch(new RegExp(`${COURIER}|hulan`));
});

test("a run that ends with the tool resumes through the store, which holds no value", async () => {
  const location = await sqlite.reused();
  const stores = [await openStore(location), await openStore(location)];
  onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  const [first, second] = [await server({ store: stores[0] }), await server({ store: stores[1] })];
  const history = await first.post([], "Where is it?", { stopWhen: isStepCount(1) });
  await second.post(history, "Text the courier");
  expect(second.texted).toEqual([COURIER]);

  const folder = dirname(location.replace(/^sqlite:/, ""));
  const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), "latin1"));
  expect(stored.join()).not.toContain(COURIER);
  expect(stored.join()).not.toContain(orderIn(history).callProviderMetadata.hulanSealed.key);
});

test("the user's own value is shown whole, and so is a tool's under show: whole", async () => {
  const getOrder = anyArguments(() => ({ buyer: Number(PHONE), courier: COURIER }));
  const masked = await server({ getOrder });
  expect(orderIn(await masked.post([], `I am ${PHONE}`)).output).toEqual({ buyer: Number(PHONE), courier: MASKED });

  const whole = await server({ rules: [{ ...HIDDEN, show: "whole" }] });
  const history = await whole.post([], "Where is it?");
  expect(orderIn(history).output).toEqual(ORDER);
  await whole.post(history, "Text the courier");
  expect(whole.texted).toEqual([COURIER]);
  expect(whole.sent()).not.toContain(COURIER);
});

const toModelOutput = ({ output }) => ({ type: "content", value: [{ type: "text", text: `Call ${output.courier}` }] });
test.each([
  { name: "a text", getOrder: anyArguments(() => `Call ${COURIER}`) },
  { name: "an error", getOrder: anyArguments(() => Promise.reject(new Error(`Call ${COURIER}`))) },
  { name: "toModelOutput", getOrder: anyArguments(() => ORDER, { toModelOutput }), convertsWithTools: true },
  {
    name: "preliminary results",
    getOrder: anyArguments(async function* () {
      yield { ...ORDER, status: "looking" };
      yield ORDER;
    }),
  },
])("the value survives in $name", async ({ getOrder, convertsWithTools }) => {
  const app = await server({ getOrder });
  const history = await app.post([], "Where is it?");
  const [read] = app.read("tool");
  expect(read).toMatch(PLACEHOLDER);
  expect(app.browser()).not.toMatch(PLACEHOLDER);
  expect(app.browser()).not.toContain(COURIER);
  await app.post(history, "Text the courier", { convertsWithTools });
  expect(app.read("tool")[0]).toBe(read);
  expect(app.texted).toEqual([COURIER]);
});

test("calls that wait for approval give and get the value", async () => {
  const app = await server({ rules: [HIDDEN, { stage: "tool_input", when: "true", action: "require_approval" }] });
  function approved(messages) {
    const part = messages.at(-1).parts.find(({ state }) => state === "approval-requested");
    Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved: true } });
    return messages;
  }
  const history = await app.post(approved(await app.post([], "Where is it?")));
  expect(orderIn(history).output.courier).toBe(MASKED);
  await app.post(approved(await app.post(history, "Text the courier")));
  expect(app.texted).toEqual([COURIER]);
  expect(app.sent()).not.toContain(COURIER);
});

test("an unnamed conversation keeps the value when it is trimmed, but not under another context", async () => {
  const app = await server({ options: { conversation: undefined, context: { user: "ann" } } });
  const [, reply] = await app.post([], "Where is it?");
  await app.post([reply], "Text the courier", { options: { context: { user: "bob" } } });
  expect(app.texted).toEqual([]);
  await app.post([reply], "Text the courier");
  expect(app.texted).toEqual([COURIER]);
});

test.each([
  { name: "in another conversation", options: { conversation: "c2" } },
  { name: "under another secret", elsewhere: true },
  { name: "under another tool's name", edit: (part) => Object.assign(part, { type: "tool-other" }) },
  { name: "after an edit", edit: (part) => Object.assign(part.output, { status: "lost" }) },
])("$name a result stays sealed, and its mask is not used as data", async ({ options, elsewhere, edit }) => {
  const first = await server();
  if (elsewhere) setSecret();
  const second = elsewhere ? await server() : first;
  const history = await first.post([], "Where is it?");
  edit?.(orderIn(history));
  const later = await second.post(history, "Text the courier", { options });
  expect(second.read("tool")[0]).toMatch(/"137<HIDDEN_\w+>7001"/);
  expect(later.at(-1).parts.find(({ type }) => type === "tool-send_sms").state).toBe("output-error");
  expect(second.texted).toEqual([]);
  expect(second.browser() + second.sent()).not.toContain(COURIER);
});
