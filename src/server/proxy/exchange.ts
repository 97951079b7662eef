/** One request for a model's reply, in any format, from its body to the end of its response. */

import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Decision, Outcome } from "../../engine/decision.js";
import { engineOf } from "../../engine/guard.js";
import type { CompletedChoice, Ending, Mark, Reply, WireFormat, WireRequest } from "../../formats/wire.js";
import type { Data } from "../../text/value/data.js";
import type { CheckedRequest, Holding, Host, Run } from "../../turn/index.js";
import { HttpError, refuseIfPastLimit } from "../errors.js";
import { Aborted, blockedError, UpstreamError } from "./failures.js";
import type { Gateway } from "./gateway.js";
import { holdingFor } from "./held-replies.js";
import { Identity } from "./identity.js";
import { writeJson } from "./json.js";
import type { Memory } from "./memory.js";
import { readLabels, readRequest, wantsErrorOnBlock } from "./request.js";
import { ResponseWriter } from "./response-writer.js";
import { NO_CHOICE, UpstreamCall } from "./upstream-call.js";

/** The reply's `hulan` field names the decision with the highest rank. Those of rank 0 are named only if they stop it. */
const RANK: Record<Outcome, number> = { allow: 0, approval: 0, rewrite: 1, retry: 2, block: 3 };

/** Checking a request for this long may have kept the event loop from noticing that connections have closed. */
const BUSY_MS = 1000;
const LARGE_BODY_BYTES = 2 ** 20;

export interface ModelRoute<Req extends WireRequest, Res extends Data> {
  format: WireFormat<Req, Res>;
  recall?(request: Req, gateway: Gateway, http: FastifyRequest): Promise<Memory<Req, Res>>;
}

export async function serveModelRoute<Req extends WireRequest, Res extends Data>(
  gateway: Gateway,
  { format, recall }: ModelRoute<Req, Res>,
  http: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  // Parsing, validating and reading a large body each take a while, so other requests run in between.
  const isLarge = http.rawBody?.length > LARGE_BODY_BYTES;
  if (isLarge) await sleep(1);
  const request = readRequest<Req>(http, format.faultIn);
  if (isLarge) await sleep(1);
  const memory = recall && (await recall(request, gateway, http));
  await new Exchange(gateway, format, request, memory, http, reply).serve();
  return reply;
}

class Exchange<Req extends WireRequest, Res extends Data> {
  readonly #run: Run;
  readonly #writer: ResponseWriter;
  readonly #guardsOutput: boolean;
  readonly #errsOnBlock: boolean;
  #reply: Reply<Res>;
  /** The events so far, for a client that is to get none until the reply has passed. */
  readonly #unsent: Data[] | undefined;
  readonly #indexes: number[];
  readonly #holding: Holding<Res> | undefined;
  /** Aborts when the client leaves. */
  readonly #cancel = new AbortController();
  readonly #calls: UpstreamCall<Res>[] = [];
  /** The request of the latest of those calls. */
  #sent: Req | undefined;
  readonly #decisions: Decision[] = [];
  /** The decision that put hulan's words in place of the model's. */
  #stop: Decision | undefined;
  /** The references of the approvals that the reply waits for. */
  readonly #references = new Set<string>();
  #earlierTurns = 0;

  constructor(
    private readonly gateway: Gateway,
    private readonly format: WireFormat<Req, Res>,
    private readonly given: Req,
    private readonly memory: Memory<Req, Res> | undefined,
    private readonly http: FastifyRequest,
    private readonly response: FastifyReply,
  ) {
    const labels = readLabels(http);
    this.#errsOnBlock = wantsErrorOnBlock(http);
    this.#indexes = Array.from({ length: format.choices?.countIn(given) ?? 1 }, (_, index) => index);
    this.#writer = new ResponseWriter(response, format, given.stream === true, () => this.#calls.at(-1)?.head?.headers);
    this.#run = gateway.startRun(http, labels, {
      opening: format.openingOf(this.#request),
      stored: memory?.conversation,
      signal: this.#cancel.signal,
      listener: (decision) => RANK[decision.outcome] > 0 && this.#decisions.push(decision),
    });
    this.#guardsOutput = this.#run.enforces("output");
    this.#reply = format.replyTo(given, { guardsOutput: this.#guardsOutput });
    // A client that parses the answer would fail on the half of it that came before a block, and never see the refusal.
    if (given.stream && format.isStructured(given) && this.#run.mayStopAnswer) this.#unsent = [];
    // Most policies ask nobody, and their requests need not look for a held reply in the store.
    if (engineOf(gateway.context.guard).asksPeople) {
      // With several choices, a request that is sent again asks the model again.
      const identity = new Identity(gateway.secret, http.client, labels);
      const key = this.#indexes.length === 1 ? identity.replyKey(given) : undefined;
      this.#holding = holdingFor(gateway.context, format, key, () => this.#writer.keepAlive());
    }
  }

  get #request(): Req {
    return this.memory?.request ?? this.given;
  }

  async serve(): Promise<void> {
    const { http, response, format } = this;
    const { metrics } = this.gateway.context;
    const leave = (): void => this.#cancel.abort();
    response.raw.on("close", leave);
    if (response.raw.destroyed) leave();
    // Calls go out only at the very end, so until then an approval that was claimed has not been used.
    let hasSent = false;
    try {
      const choices = await this.#complete();
      const last = await this.#remainder({ choices, calls: this.#calls, mark: this.#mark() });
      if (http.socket.destroyed) leave();
      // After a rule has ended the run, the signal has aborted and there is still a reply to send.
      if (this.#stop?.action !== "abort") this.#cancel.signal.throwIfAborted();
      hasSent = true;
      if (last instanceof HttpError) this.#writer.fail(last, http);
      else this.#writer.end(last);
      this.#run.end({ paused: this.#stop?.outcome === "approval", earlierTurns: this.#earlierTurns });
    } catch (error) {
      const cancelled = this.#cancel.signal.aborted;
      // The other choices may still be under way.
      leave();
      if (!hasSent) await this.#run.unclaim();
      this.#run.end({ cancelled, error, earlierTurns: this.#earlierTurns });
      if (cancelled) response.hijack();
      else this.#fail(error);
    } finally {
      response.raw.off("close", leave);
      metrics.run(this.#run.turns);
      for (const { usage } of this.#calls) {
        const { input, output } = format.tokensIn(usage);
        if (usage) metrics.tokens(input, output);
      }
    }
  }

  async #complete(): Promise<CompletedChoice<Res>[]> {
    const { format } = this;
    const request = this.#request;
    try {
      const began = performance.now();
      const checked = await this.#run.checkRequest(format.codec, request);
      // Without this pause, the pool would send the request on a closed connection.
      if (performance.now() - began > BUSY_MS) await sleep(10);
      this.#earlierTurns = checked.turnsSinceUser;
      // Once the user has written again, a result that is past a limit is only withheld, or the chat could never go on.
      for (const decision of this.#decisions)
        if (decision.stage === "input" || !format.endsWithUser(request)) refuseIfPastLimit(decision);
      return (await Promise.all(this.#indexes.map((index) => this.#completeChoice(checked, index)))).flat();
    } catch (error) {
      if (!(error instanceof Aborted)) throw error;
      this.#cancel.abort();
      this.#stop = error.decision;
      await this.#run.unclaim();
      const response = format.codec.respond(
        { text: error.decision.message ?? "", reason: "blocked" },
        request,
        undefined,
      );
      return this.#indexes.map((index) => ({ index, response, written: undefined }));
    }
  }

  /** Nothing, if the upstream did not make this choice. */
  async #completeChoice(checked: CheckedRequest<Req>, index: number): Promise<CompletedChoice<Res>[]> {
    const events = this.#run.callModel(this.format.codec, checked, this.#hostFor(index));
    try {
      let next = await events.next();
      for (; !next.done; next = await events.next()) {
        if (this.#unsent) {
          this.#unsent.push(next.value);
          this.#writer.keepAlive();
        } else this.#writer.event(this.#guardsOutput ? await this.#cleaned(next.value) : next.value);
      }
      const result = next.value;
      if (result.outcome !== "passed" && this.#stop?.outcome !== "approval") this.#stop = result.decision;
      for (const reference of result.outcome === "waiting" ? result.references : []) this.#references.add(reference);
      return [{ index, response: result.response, written: result.outcome === "passed" ? result.written : undefined }];
    } catch (error) {
      if (error === NO_CHOICE && index > 0) return [];
      throw error;
    }
  }

  /** The choices share the first call of the upstream. One that is asked for again has a call of its own. */
  #hostFor(index: number): Host<Req, Res, Data> {
    let tries = 0;
    return {
      signal: this.#cancel.signal,
      provider: this.gateway.pool.providerFor(this.http),
      stream: this.given.stream ? this.#reply.streams[index] : undefined,
      holding: this.#holding,
      // The client runs the tools.
      controlOver: () => "none",
      send: async (request, signal) => {
        const sendAlone = (): UpstreamCall<Res> => this.#send(this.format.choices?.single(request) ?? request, 1);
        try {
          if (tries++ > 0) return await sendAlone().choice(0, signal);
          return await (this.#calls[0] ?? this.#send(request, this.#indexes.length)).choice(index, signal);
        } catch (error) {
          if (!(error instanceof UpstreamError && this.memory?.recoversFrom?.(error))) throw error;
          this.#calls.pop();
          return sendAlone().choice(0, signal);
        }
      },
    };
  }

  #send(request: Req, choices: number): UpstreamCall<Res> {
    const { gateway, format } = this;
    const transfer = gateway.pool.send(
      this.http,
      format.route,
      writeJson(this.memory?.forUpstream(request) ?? request),
    );
    const call = new UpstreamCall(transfer, format, {
      choices,
      streamed: request.stream === true,
      guardsOutput: this.#guardsOutput,
      pace: () => this.#writer.pace(),
    });
    this.#calls.push(call);
    this.#sent = request;
    return call;
  }

  /** What the client has yet to get: a whole reply, the last events of a stream, or the error that it asked for. */
  async #remainder(ending: Ending<Res>): Promise<Data | Data[] | HttpError> {
    const { written } = ending.choices[0]!;
    let last: Data | Data[];
    if (this.given.stream) {
      const isFirstTry = this.#calls.length === 1 && ending.choices.every((choice) => choice.written);
      // What the client has not got of a try that failed, it need never get.
      if (this.#unsent && !isFirstTry) this.#reply = this.format.replyTo(this.given, { guardsOutput: true });
      last = [...((isFirstTry && this.#unsent) || []), ...this.#reply.lastEvents(ending)];
    } else last = this.#reply.whole(ending);
    // hulan's own words need no cleaning, and after an abort no check can run.
    if (this.#guardsOutput && ending.choices.some((choice) => choice.written)) last = await this.#cleaned(last);
    if (this.memory) {
      const received = Array.isArray(last) ? this.#reply.received!(last) : (last as Res);
      await this.memory.remember({ conversation: this.#run.conversation, received, written, sent: this.#sent });
    }
    // Even then the reply is remembered, since a stream has told the client its id.
    return this.#errsOnBlock && this.#stop && this.#stop.outcome !== "approval" ? blockedError(this.#stop) : last;
  }

  #cleaned<Value>(value: Value): Value | Promise<Value> {
    return this.#run.cleanOtherTexts(value, this.format.knownFields);
  }

  #mark(): Mark | undefined {
    let deciding = this.#stop;
    for (const decision of deciding ? [] : this.#decisions) {
      if (!deciding || RANK[decision.outcome] >= RANK[deciding.outcome]) deciding = decision;
    }
    if (!deciding) return undefined;
    const { id, outcome, approval } = deciding;
    // A client resends for as long as a reply names an approval, so one that has been settled is not named.
    return outcome === "approval"
      ? { id, outcome, approval, reference: [...this.#references].join(",") }
      : { id, outcome };
  }

  #fail(error: unknown): void {
    const { gateway, http, response } = this;
    const hasBegun = response.raw.headersSent;
    if (error instanceof UpstreamError) {
      const body = gateway.scrubbedBody(error, http, this.#run);
      if (hasBegun) this.#writer.failStream(body);
      else gateway.passOn(error, body, response);
    } else if (hasBegun) this.#writer.fail(error instanceof HttpError ? error : gateway.unexpected(error), http);
    else throw error;
  }
}
