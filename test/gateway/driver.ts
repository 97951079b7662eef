import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { createGuard } from "hulan";
import { inject, onTestFinished } from "vitest";
import { createMetrics } from "../../src/operations/server-metrics.js";
import { Access, KeyCache } from "../../src/server/access.js";
import { buildClientApp } from "../../src/server/app.js";
import { createLog } from "../../src/server/monitoring.js";
import { RequestTracker } from "../../src/server/request-tracker.js";
import { openStore, type Store } from "../../src/store.js";
import type { Driver, Exchange, SendOptions, Setup } from "../guarantees/driver.js";
import { anthropicClient, chatClient, responsesClient } from "./clients.js";

export const gatewayDrivers: Driver[] = [
  { name: "the gateway's chat completions", ...driverWith(chatClient) },
  { name: "the gateway's Responses API", api: "responses", ...driverWith(responsesClient) },
  { name: "the gateway's Messages API", api: "messages", parsesArguments: true, ...driverWith(anthropicClient) },
];

/** An application that knows only its provider's client, and runs its tools in a loop of its own. */
function driverWith(connect) {
  async function open(setup: Setup) {
    const { tools, descriptions, stream, conversation } = setup;
    const { url, logs } = await serve(setup);
    const client = connect(url, { "x-hulan-conversation": conversation });
    const offered = Object.keys(tools).map((name) => ({ name, description: descriptions?.[name] }));

    async function exchange(given, { onText }: SendOptions = {}, reference?: string): Promise<Exchange> {
      const history = [...given];
      const [received, pieces] = [[], []];
      const usage = { input: 0, output: 0 };

      function hear(event, text) {
        received.push(JSON.stringify(event));
        if (!text) return true;
        pieces.push(text);
        return onText?.(text);
      }
      const options = { headers: { "x-hulan-approval": reference } };
      const ask = () => client.ask({ history: [...history], tools: offered, hear: stream && hear, options });

      async function converse() {
        for (let reply = await ask(); reply; reply = await ask()) {
          received.push(JSON.stringify(reply));
          const { usage: counts, kept, answer, calls } = client.read(reply, pieces);
          usage.input += counts[0];
          usage.output += counts[1];
          const asked = [...history];
          history.push(...kept);
          if (reply.hulan?.outcome === "approval") return { resume: () => exchange(asked, {}, reply.hulan.reference) };
          if (calls.length === 0) return { answer };
          const results = [];
          for (const { id, name, args } of calls) results.push({ id, content: await runTool(tools[name], args) });
          history.push(...client.resultsOf(results));
        }
        return {};
      }

      const ending = await converse().catch((error) => ({ error }));
      const followUp = (content) => exchange([...history, { role: "user", content }]);
      return { error: undefined, ...ending, pieces, usage, received: received.join("\n"), followUp };
    }
    return { send: (messages, options) => exchange(client.historyOf(messages), options), logs };
  }
  return { wholeBatches: true, refusesByStatus: true, open } as const;
}

async function runTool(execute, args: string) {
  try {
    const output = await execute(JSON.parse(args));
    return typeof output === "string" ? output : JSON.stringify(output);
  } catch (error) {
    return error.message;
  }
}

// No test reads these.
const metrics = createMetrics({ droppedSpans: () => 0, openRequests: () => 0 });

let common: Promise<Store> | undefined;

/** For the tests that never look at the store. An idle one does not keep the process alive. */
function commonStore() {
  common ??= openStore(join(dirname(inject("templates").sqlite), `${process.pid}.db`));
  return common;
}

/** The server's own routes for clients, on the very store that the test holds, which `startServer` would open for itself. */
async function serve({ policy, checks, model, store: given }: Setup) {
  const store = given ?? (await commonStore());
  const guard = await createGuard({ policy, store, checks });
  let logged = "";
  const to = new PassThrough().on("data", (line) => {
    logged += line;
  });
  const log = createLog({ level: "debug", to });
  const { origin, pathname: path } = new URL(model);
  const context = {
    ...{ guard, store, log, metrics, upstreams: [{ baseUrl: model, origin, path }], approvalWaitMs: 0 },
    draining: new AbortController().signal,
    access: new Access(new KeyCache(store.keys, log), true, {}),
  };
  const app = buildClientApp(context, { requests: new RequestTracker(), allowedHosts: [], clientTimeoutMs: 60_000 });
  onTestFinished(async () => {
    await app.close();
    await guard.close();
  });
  const logs = () => {
    log.flush();
    return logged;
  };
  return { url: await app.listen({ host: "127.0.0.1", port: 0 }), logs };
}
