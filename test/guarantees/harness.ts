import { openStore, type StoreOptions } from "hulan/store";
import { onTestFinished } from "vitest";
import { type ChatMessage, type Script, startScriptedModel, textOf } from "../../src/testing/scripted-model.js";
import { agentsDriver } from "../agents/driver.js";
import { aiSdkDriver } from "../ai-sdk/driver.js";
import { gatewayDrivers } from "../gateway/driver.js";
import { langchainDriver } from "../langchain/driver.js";
import { reusedStore } from "../support/reused-store.js";
import type { Driver, SendOptions, Setup } from "./driver.js";

const DRIVERS: Driver[] = [agentsDriver, aiSdkDriver, langchainDriver, ...gatewayDrivers];

export const PHONE = "13912345678";
export const REFUSAL = "Not here, sorry.";

/** For `describe.each(WAYS)("$name", (way) => …)`: each driver, streamed and not. */
export const WAYS = DRIVERS.flatMap((driver) => [
  { name: `${driver.name}, whole`, driver, stream: false },
  { name: `${driver.name}, streamed`, driver, stream: true },
]);

/**
 * Each driver once, streamed and whole by turns, for long scenes whose outcome does not depend on streaming. They are
 * most of the suite's time. `ALL_WAYS=1` runs them in every way.
 */
export const EACH_DRIVER = WAYS.filter(
  ({ driver, stream }) => process.env.ALL_WAYS || stream === (DRIVERS.indexOf(driver) % 2 === 1),
);

export const STREAMED = WAYS.filter(({ stream }) => stream);

interface Scene extends Partial<Pick<Setup, "tools" | "descriptions" | "store" | "checks" | "toolsAsk">> {
  rules?: object[];
  /** A policy file, in place of `rules`. */
  file?: string;
  script: Script;
  policy?: object;
  /** The application gives its conversations no name. */
  unnamed?: boolean;
}

/** An application on a scripted model, with a record of what the model and the tools really received. */
export async function stage(
  way: (typeof WAYS)[number],
  { rules, file, script, tools = {}, descriptions, store, checks, policy, unnamed, toolsAsk }: Scene,
) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  const ran: { tool: string; args: object }[] = [];
  const watched = Object.entries(tools).map(([tool, execute]) => [
    tool,
    (args) => {
      ran.push({ tool, args });
      return execute(args);
    },
  ]);
  const client = await way.driver.open({
    policy: file ?? {
      block_message: REFUSAL,
      rules: rules.map((rule, index) => ({ id: `r${index}`, ...rule })),
      ...policy,
    },
    store,
    checks,
    toolsAsk,
    descriptions,
    model: model.url,
    tools: Object.fromEntries(watched),
    stream: way.stream,
    conversation: unnamed ? undefined : "c1",
  });
  return {
    model,
    ran,
    logs: client.logs,
    send: (input: string | ChatMessage[], options?: SendOptions) =>
      client.send(typeof input === "string" ? [user(input)] : input, options),
    /** All that the model was ever sent. */
    sent: () => JSON.stringify(model.requests.map(({ body }) => body)),
    /** The texts of one role in the model's latest request. */
    read: (role: string) =>
      model.requests
        .at(-1)
        .messages.filter((message) => message.role === role)
        .map(textOf),
  };
}

export async function freshStore(options?: StoreOptions) {
  const location = await reusedStore();
  const store = await openStore(location, options);
  onTestFinished(() => store.close());
  return { store, location };
}

export const user = (content: ChatMessage["content"]) => ({ role: "user", content });
export const assistant = (content: string) => ({ role: "assistant", content });
export const result = (id: string, content: string) => ({ role: "tool", tool_call_id: id, content });
export const called = (id: string, name: string, args: object) => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
});

/** A reply that calls one tool. */
export const call = (name: string, args: unknown = {}) => ({ calls: [{ name, args }] });

export const redact = (stage: string | string[]) => ({ stage, check: "pii", action: "redact" });
export const banning = (stage: string, word: string, more = {}) => ({
  stage,
  check: "keywords",
  options: { words: [word] },
  action: "block",
  ...more,
});

export function deferred<Value = void>() {
  let resolve: (value: Value) => void;
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
