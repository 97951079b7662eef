/** `GET /v1/models` where no one upstream has the answer. */

import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { parsedOrText } from "../../text/value/data.js";
import { includes, type Upstream } from "../upstreams.js";
import { invalidReply } from "./failures.js";
import type { UpstreamPool } from "./upstream.js";

/** One upstream that is down must not hold up the list for long. */
const TIMEOUT_MS = 5000;
const MAX_PAGES = 50;

const model = z.looseObject({ id: z.string() });
/** Only Anthropic's list comes in pages. */
const page = z.object({ data: z.array(model), has_more: z.boolean().nullish() });
type Model = z.infer<typeof model>;

/**
 * The models that this client can use, on one page: those that each upstream lists and would be sent, and those that
 * the file names, such as Azure's deployments. Absent if one upstream serves them all, and its own answer will do.
 */
export async function mergedModelList(pool: UpstreamPool, request: FastifyRequest): Promise<object | undefined> {
  const upstreams = pool.reachableBy(request);
  if (!upstreams[0]?.models) return undefined;
  // The client's own key is for one provider, and the others must not see it.
  const ownCredentials = upstreams.length === 1 ? request.client.ownCredentials : {};
  const answers = await Promise.allSettled(upstreams.map((one) => modelsOf(pool, request, one, ownCredentials)));
  const byId = new Map<string, Model>();
  for (const [index, answer] of answers.entries()) {
    const listed = answer.status === "fulfilled" ? answer.value : [];
    const named = upstreams[index]!.models?.patterns.filter((name) => !/[*?[{]/.test(name)) ?? [];
    for (const one of [...listed, ...named.map(modelNamed)]) {
      const serving = upstreams.findIndex(({ models }) => includes(models, one.id));
      if (serving === index && !byId.has(one.id.toLowerCase())) byId.set(one.id.toLowerCase(), one);
    }
  }
  const data = [...byId.values()];
  const failure = answers.find((answer) => answer.status === "rejected");
  if (failure && data.length === 0) throw failure.reason;
  return { object: "list", data, has_more: false, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
}

async function modelsOf(
  pool: UpstreamPool,
  request: FastifyRequest,
  upstream: Upstream,
  ownCredentials: Record<string, string>,
): Promise<Model[]> {
  const models: Model[] = [];
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const query = new URLSearchParams(pages > 0 ? { after_id: models.at(-1)!.id } : {});
    const transfer = pool.sendTo(upstream, request, { route: "/models", query, ownCredentials, timeoutMs: TIMEOUT_MS });
    await transfer.successHead();
    const body = await transfer.readAll();
    const { data: read } = page.safeParse(parsedOrText(body.toString()));
    if (!read) throw invalidReply("is not a list of models");
    models.push(...read.data);
    if (!read.has_more || read.data.length === 0) break;
  }
  return models;
}

/** With the fields that OpenAI's and Anthropic's clients expect. */
function modelNamed(id: string): Model {
  const anthropic = { type: "model", display_name: id, created_at: new Date(0).toISOString() };
  return { id, object: "model", created: 0, owned_by: "system", ...anthropic };
}
