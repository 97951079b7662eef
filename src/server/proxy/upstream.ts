import type { IncomingHttpHeaders } from "node:http";
import { unescape as decodeSegment } from "node:querystring";
import type { FastifyRequest } from "fastify";
import type { Dispatcher } from "undici";
import { HulanError } from "../../errors.js";
import { isData } from "../../text/value/data.js";
import { secretIn } from "../access.js";
import { datedPath, isAzureBasePath, isAzureHost } from "../azure.js";
import { HttpError } from "../errors.js";
import { createDispatcher } from "../outbound.js";
import { includes, type Upstream } from "../upstreams.js";
import { connectionFailure, invalidReply, stalled, statusFailure } from "./failures.js";
import { agentOf } from "./request.js";

export type Headers = Record<string, string | string[]>;

export interface Head {
  status: number;
  /** Those that the client may have. */
  headers: Headers;
  isJson: boolean;
}

/** A list, since any other header might carry one of our keys, or tell a proxy where to send the request. */
const REQUEST_HEADERS =
  /^(?:user-agent|openai-|anthropic-|x-dashscope-|x-client-request-id|http-referer|x-(?:openrouter-)?title|trace(?:parent|state))/;
const RESPONSE_HEADERS = /^(?:retry-after|x-should-retry|(?:x-)?request-id|(?:x|anthropic)-ratelimit-|openai-)/;
/** Anthropic's mark of a beta route, and the paging of its list of models. */
const QUERY_NAMES = /^(?:beta|limit|after_id|before_id|lifecycle(?:\[\])?)$/;

const DEFAULT_TIMEOUT_SECONDS = 300;
export const MAX_WHOLE_BYTES = 32 * 1024 * 1024;
const SPACE = 0x20;
const MAX_UNREAD_BYTES = 64 * 1024;
/** A response that is complete but for its last bytes is read on for this long, so that its connection can be used again. */
const LINGER_MS = 1000;

interface Call {
  /** Without `/v1`, such as `/chat/completions`. */
  route: string;
  query: URLSearchParams;
  /** Without one, the call is a GET. */
  body?: Buffer | string | undefined;
  /** For an upstream that has no key of the operator's. */
  ownCredentials: Record<string, string>;
  timeoutMs: number;
}

/** The connections to the model servers, and the choice among them. */
export class UpstreamPool {
  readonly #timeoutMs = timeoutMs();
  readonly #dispatcher = createDispatcher();

  constructor(private readonly upstreams: readonly Upstream[]) {}

  /** The keys that may go upstream for this request, which an error may quote. */
  keysFor({ client }: FastifyRequest): string[] {
    return [...this.upstreams.flatMap(({ key }) => key ?? []), ...Object.values(client.ownCredentials).map(secretIn)];
  }

  /** The upstreams that serve the request's agent, up to the first that serves every model. */
  reachableBy(request: FastifyRequest): Upstream[] {
    const agent = agentOf(request);
    const serving = this.upstreams.filter(({ agents }) => includes(agents, agent));
    return serving.slice(0, serving.findIndex(({ models }) => !models) + 1 || undefined);
  }

  /** Whose API a request for a reply goes to, by OpenTelemetry's names. A compatible server counts as that API's maker. */
  providerFor(request: FastifyRequest): string {
    if (request.url.startsWith("/v1/messages")) return "anthropic";
    const upstream = this.#choose(request, "");
    const isAzure = upstream && (isAzureHost(upstream.origin) || apiVersionFor(upstream, request));
    return isAzure ? "azure.ai.openai" : "openai";
  }

  /** Posts the body or, without one, gets. The first upstream that serves the request's model and agent is called. */
  send(request: FastifyRequest, route: string, body?: Buffer | string): Transfer {
    const upstream = this.#choose(request, route);
    if (!upstream) throw noUpstream();
    const query = new URLSearchParams([...queryOf(request)].filter(([name]) => QUERY_NAMES.test(name)));
    const { ownCredentials } = request.client;
    return this.sendTo(upstream, request, { route, query, body, ownCredentials, timeoutMs: this.#timeoutMs });
  }

  sendTo(
    upstream: Upstream,
    request: FastifyRequest,
    { route, query, body, ownCredentials, timeoutMs }: Call,
  ): Transfer {
    const { path, apiVersion, keyHeader } = targetOf(upstream, request, route);
    const headers = pick(request.headers, REQUEST_HEADERS);
    if (!upstream.key) Object.assign(headers, ownCredentials);
    else headers[keyHeader] = keyHeader === "authorization" ? `Bearer ${upstream.key}` : upstream.key;
    // Without this, a server is free to compress its answer.
    headers["accept-encoding"] = "identity";
    if (body) headers["content-type"] = "application/json";
    if (apiVersion) query.set("api-version", apiVersion);
    const transfer = new Transfer(upstream, timeoutMs);
    this.#dispatcher.dispatch(
      {
        origin: upstream.origin,
        path: query.size > 0 ? `${path}?${query}` : path,
        method: body ? "POST" : "GET",
        headers,
        body,
        headersTimeout: timeoutMs,
        bodyTimeout: timeoutMs,
      },
      transfer,
    );
    return transfer;
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  #choose(request: FastifyRequest, route: string): Upstream | undefined {
    const model = modelOf(request, route);
    return this.reachableBy(request).find(({ models }) => includes(models, model));
  }
}

interface Target {
  path: string;
  keyHeader: "authorization" | "x-api-key" | "api-key";
  apiVersion?: string;
}

/** Where an upstream has a route, and where it expects the operator's key. */
function targetOf(upstream: Upstream, request: FastifyRequest, route: string): Target {
  const { origin, path } = upstream;
  if (route.startsWith("/messages") || (route.startsWith("/models") && "anthropic-version" in request.headers)) {
    // Anthropic's clients add the version themselves, so providers publish base URLs without it.
    return { path: `${path}${/\/v\d\w*$/.test(path) ? "" : "/v1"}${route}`, keyHeader: "x-api-key" };
  }
  const apiVersion = apiVersionFor(upstream, request);
  if (apiVersion) return { path: datedPath(path, route, modelOf(request, route)), keyHeader: "api-key", apiVersion };
  // Azure's v1 API needs no version.
  return {
    path: (path === "/openai" && isAzureHost(origin) ? "/openai/v1" : path) + route,
    keyHeader: "authorization",
  };
}

/** The version of Azure's dated API: the operator's, or else the one that Azure's client sent. */
function apiVersionFor({ apiVersion, path }: Upstream, request: FastifyRequest): string | undefined {
  return apiVersion ?? ((isAzureBasePath(path) && queryOf(request).get("api-version")) || undefined);
}

function modelOf({ body }: FastifyRequest, route: string): string | undefined {
  if (route.startsWith("/models/")) return decodeSegment(route.slice("/models/".length));
  return isData(body) && typeof body.model === "string" ? body.model : undefined;
}

function queryOf({ url }: FastifyRequest): URLSearchParams {
  return new URLSearchParams(url.includes("?") ? url.slice(url.indexOf("?")) : "");
}

function noUpstream(): HttpError {
  return new HttpError({
    status: 404,
    code: "no_upstream",
    param: "model",
    message: "No upstream serves this model for this agent.",
    fix: "Use a model from GET /v1/models, or add an upstream to the server's --upstreams file.",
  });
}

/** One response, read on demand. As a handler it spares each request a Node stream and an abort listener. */
export class Transfer implements Dispatcher.DispatchHandler {
  #head: Head | undefined;
  #unread: Buffer[] = [];
  #unreadBytes = 0;
  #ended = false;
  #error: Error | undefined;
  #controller: Dispatcher.DispatchController | undefined;
  #wake: (() => void) | undefined;

  /** How long it has been waited for since it last said anything. The bytes that only keep it alive say nothing. */
  #idleMs = 0;

  constructor(
    private readonly upstream: Upstream,
    private readonly timeoutMs: number,
  ) {}

  async head(): Promise<Head> {
    while (!this.#head) await this.#news();
    return this.#head;
  }

  /** It throws the upstream's error if the status is not a success. */
  async successHead(): Promise<Head> {
    const head = await this.head();
    if (head.status >= 300) throw statusFailure(head, await this.readAll());
    return head;
  }

  /** All that has arrived since the last read; absent at the end. */
  async read(): Promise<Buffer | undefined> {
    if (this.#idleMs > this.timeoutMs && !this.#ended) {
      this.cancel();
      throw stalled(true);
    }
    const began = performance.now();
    while (this.#unreadBytes === 0 && !this.#ended) await this.#news();
    this.#idleMs += performance.now() - began;
    const unread = this.#unread;
    this.#unread = [];
    this.#unreadBytes = 0;
    if (!this.#ended) this.#controller!.resume();
    return unread.length > 1 ? Buffer.concat(unread) : unread[0];
  }

  /** Call it when what was read held a part of the answer. */
  noteProgress(): void {
    this.#idleMs = 0;
  }

  async readAll(maxBytes: number = MAX_WHOLE_BYTES): Promise<Buffer> {
    const pieces: Buffer[] = [];
    let size = 0;
    do {
      const piece = await this.read();
      if (piece) size += pieces[pieces.push(piece) - 1]!.length;
      // Some servers send white space until the answer is ready.
      if (piece?.some((byte) => byte > SPACE)) this.noteProgress();
      if (size > maxBytes) throw invalidReply(`is larger than ${maxBytes / 1024 / 1024} MB`);
    } while (!this.#ended || this.#unreadBytes > 0);
    return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
  }

  /** Hangs up, unless the response has ended. */
  cancel(): void {
    if (this.#ended || this.#error) return;
    this.#error = new Error("The call was cancelled.");
    this.#controller?.abort(this.#error);
    this.#wake?.();
  }

  /** For a response of which nothing more is needed. */
  linger(): void {
    if (!this.#ended) setTimeout(() => this.cancel(), LINGER_MS).unref();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#error) controller.abort(this.#error);
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    const isJson = /^application\/json/i.test(`${headers["content-type"]}`);
    this.#head = { status, headers: pick(headers, RESPONSE_HEADERS), isJson };
    this.#wake?.();
  }

  onResponseData(controller: Dispatcher.DispatchController, piece: Buffer): void {
    if (piece.length === 0) return;
    this.#unread.push(piece);
    this.#unreadBytes += piece.length;
    if (this.#unreadBytes > MAX_UNREAD_BYTES) controller.pause();
    this.#wake?.();
  }

  onResponseEnd(): void {
    this.#ended = true;
    this.#wake?.();
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.#error ??= connectionFailure(this.upstream, error, this.#head !== undefined);
    this.#wake?.();
  }

  #news(): Promise<void> {
    if (this.#error) throw this.#error;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}

function pick(headers: IncomingHttpHeaders, names: RegExp): Headers {
  const picked: Headers = {};
  for (const name in headers) if (names.test(name)) picked[name] = headers[name]!;
  return picked;
}

/** How long the upstream may be silent: before a whole answer, or between two pieces of a stream. */
function timeoutMs(): number {
  const seconds = Number(process.env.HULAN_UPSTREAM_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= 86_400) return Math.ceil(seconds * 1000);
  throw new HulanError({
    code: "invalid_upstream",
    message: "HULAN_UPSTREAM_TIMEOUT is not a number of seconds, above 0 and up to a day.",
    fix: `Set it to one such as 600, or unset it for ${DEFAULT_TIMEOUT_SECONDS}.`,
  });
}
