/** The routes on which no model writes anything. Their requests are checked, and the upstream's answers pass as they are. */

import type { FastifyReply, FastifyRequest } from "fastify";
import { chatFormat } from "../../formats/chat/index.js";
import { type EmbeddingsRequest, embeddingsCodec, faultInEmbeddings, hasTokenIds } from "../../formats/embeddings.js";
import { identifiersIn } from "../../formats/identifiers.js";
import type { WireRequest } from "../../formats/wire.js";
import { type Data, parsedOrText } from "../../text/value/data.js";
import type { Run } from "../../turn/index.js";
import { HttpError, refuseIfPastLimit } from "../errors.js";
import type { ModelRoute } from "./exchange.js";
import { blockedError, errorInSuccess, invalidReply, MAX_ERROR_LENGTH, UpstreamError } from "./failures.js";
import type { Gateway } from "./gateway.js";
import { writeJson } from "./json.js";
import { mergedModelList } from "./model-list.js";
import { readLabels, readRequest } from "./request.js";

/** 2,048 vectors of 3,072 numbers, as text. */
const MAX_VECTORS_BYTES = 256 * 1024 * 1024;

export async function serveEmbeddings(
  gateway: Gateway,
  http: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const request = readRequest<EmbeddingsRequest>(http, faultInEmbeddings);
  const run = gateway.startRun(http, readLabels(http), { opening: [request.user, request.input] });
  try {
    if (hasTokenIds(request) && run.enforces("input", { role: "embedding" })) throw tokenIdsRefused();
    const checked = await run.checkRequest(embeddingsCodec, request);
    const { stop } = (await checked.final) ?? checked;
    if (stop) {
      run.end({ blocked: true });
      refuseIfPastLimit(stop);
      throw blockedError(stop);
    }
    const body = await run.hideIdentifiers(checked.request, identifiersIn(request, []));
    await passThrough(gateway, http, reply, { route: "/embeddings", body, run, maxBytes: MAX_VECTORS_BYTES });
    run.end();
    return reply;
  } catch (error) {
    run.end({ error });
    throw error;
  }
}

/** The provider reads a request to count its tokens, so it loses what it would lose on its way to the model. */
export async function serveTokenCount<Req extends WireRequest, Res extends Data>(
  gateway: Gateway,
  { format, recall }: ModelRoute<Req, Res>,
  route: string,
  http: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const given = readRequest<Req>(http, format.faultIn);
  const memory = await recall!(given, gateway, http);
  const run = gateway.startRun(http, readLabels(http), {
    opening: format.openingOf(memory.request),
    stored: memory.conversation,
    untraced: true,
  });
  // Its messages are decided, and counted, when the client sends them to the model.
  const asOld = {
    ...format.codec,
    readRequest(request: Req) {
      const { items } = format.codec.readRequest(request);
      return { items, newFrom: items.length };
    },
  };
  const { request } = await run.checkRequest(asOld, memory.request);
  const checked = await run.hideIdentifiers(request, format.codec.readSettings(request).identifiers);
  return passThrough(gateway, http, reply, {
    route,
    run,
    body: memory.forUpstream(checked),
    bodyAfter: (error) => (memory.recoversFrom?.(error) ? memory.forUpstream(checked) : undefined),
  });
}

export async function serveModels(gateway: Gateway, http: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  const name = (http.params as { "*"?: string })["*"];
  if (name?.split("/").some((segment) => /^\.{0,2}$/.test(segment))) {
    throw new HttpError({ status: 404, code: "model_not_found", message: "No model has this name." });
  }
  // A name such as `Qwen/Qwen3-8B` has a slash, which clients send as it is or encoded.
  if (name)
    return passThrough(gateway, http, reply, { route: `/models/${name.split("/").map(encodeURIComponent).join("/")}` });
  try {
    const merged = await mergedModelList(gateway.pool, http);
    return merged ? reply.send(merged) : await passThrough(gateway, http, reply, { route: "/models" });
  } catch (error) {
    return passOnFailure(gateway, http, reply, error, undefined);
  }
}

interface PassThroughCall {
  route: string;
  body?: Data;
  /** The body to send in its place after an error, if there is one that may do better. */
  bodyAfter?(error: UpstreamError): Data | undefined;
  run?: Run;
  maxBytes?: number;
}

async function passThrough(
  gateway: Gateway,
  http: FastifyRequest,
  reply: FastifyReply,
  call: PassThroughCall,
): Promise<FastifyReply> {
  const { route, body, run, maxBytes } = call;
  try {
    const transfer = gateway.pool.send(http, route, body && writeJson(body));
    reply.raw.on("close", () => transfer.cancel());
    const head = await transfer.successHead();
    const answer = await transfer.readAll(maxBytes);
    if (!head.isJson) throw invalidReply("is not JSON");
    // An error may come as a success, and may quote the request. A list of vectors is far longer than any error.
    const error = answer.length <= MAX_ERROR_LENGTH && chatFormat.errorIn(Object(parsedOrText(answer.toString())));
    if (error) throw errorInSuccess(head, error);
    return reply.headers(head.headers).type("application/json").send(answer);
  } catch (error) {
    const next = error instanceof UpstreamError && call.bodyAfter?.(error);
    if (next) return passThrough(gateway, http, reply, { ...call, body: next });
    run?.end({ error, cancelled: reply.raw.destroyed });
    return passOnFailure(gateway, http, reply, error, run);
  }
}

function passOnFailure(
  gateway: Gateway,
  http: FastifyRequest,
  reply: FastifyReply,
  error: unknown,
  run: Run | undefined,
): FastifyReply {
  if (reply.raw.destroyed) return reply.hijack();
  if (!(error instanceof UpstreamError)) throw error;
  gateway.passOn(error, gateway.scrubbedBody(error, http, run), reply);
  return reply;
}

function tokenIdsRefused(): HttpError {
  return new HttpError({
    status: 400,
    code: "token_ids_unreadable",
    param: "input",
    message: "The input is token ids, which the policy's rules cannot read.",
    fix: "Send text. LangChain's OpenAIEmbeddings in Python sends token ids unless it has check_embedding_ctx_length=False.",
  });
}
