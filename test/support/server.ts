import { PassThrough } from "node:stream";
import { onTestFinished } from "vitest";
import { type ServerOptions, startServer } from "../../src/server/server.js";
import { type Script, startScriptedModel } from "../../src/testing/scripted-model.js";
import { reusedStore } from "./reused-store.js";

export const ADMIN_TOKEN = ["admin", "token", "for", "tests"].join("-");

interface Call {
  /** POST if there is a body, and otherwise GET. */
  method?: string;
  /** Text and bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
  token?: string;
  headers?: Record<string, string>;
}

export async function call(url: string, { method, body, token, headers }: Call = {}) {
  const response = await fetch(url, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
    headers: {
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
  });
  const text = await response.text();
  const json = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}

/** A scripted model that is stopped when the test ends. */
export async function modelWith(script: Script = []) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  return model;
}

/**
 * A server in this process, with a fresh store and, unless `upstream` is given, a model that follows `script`.
 * All are closed when the test ends.
 */
export async function serverWith({ script, ...options }: Partial<ServerOptions> & { script?: Script } = {}) {
  const model = await modelWith(script);
  const location = options.store ?? (await reusedStore());
  let logged = "";
  const to = new PassThrough().on("data", (chunk) => {
    logged += chunk;
  });
  const server = await startServer({
    policy: { rules: [] },
    trace: true,
    upstream: model.url,
    host: "127.0.0.1",
    port: 0,
    adminToken: ADMIN_TOKEN,
    approvalWaitMs: 5000,
    drainTimeoutMs: 2000,
    log: { level: "debug", to },
    ...options,
    store: location,
  });
  onTestFinished(() => server.close());
  const url = server.url.replace("0.0.0.0", "127.0.0.1");
  return {
    ...server,
    url,
    model,
    location,
    store: server.context.store,
    call: (path: string, request?: Call) => call(`${url}${path}`, request),
    /** Calls a path under /api/v1, as an admin unless given a token. */
    admin: (path: string, request?: Call) => call(`${url}/api/v1${path}`, { token: ADMIN_TOKEN, ...request }),
    /** All that has been logged so far. */
    logs() {
      server.context.log.flush();
      return logged;
    },
  };
}
