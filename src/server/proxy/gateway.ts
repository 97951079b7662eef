import type { FastifyReply, FastifyRequest } from "fastify";
import { engineOf } from "../../engine/guard.js";
import { LEASE } from "../../engine/guard-store.js";
import { type Listener, Run } from "../../turn/index.js";
import type { ServerContext } from "../context.js";
import { HttpError } from "../errors.js";
import { Aborted, type UpstreamError } from "./failures.js";
import { Identity } from "./identity.js";
import type { Labels } from "./request.js";
import { UpstreamPool } from "./upstream.js";
import { userOf } from "./user.js";

/** A shorter key is a stand-in such as `ollama`, which a message may well hold as a word. */
const MIN_KEY_LENGTH = 8;

interface RunStart {
  /** How the conversation opens. It gives the id to one that has no other. */
  opening: unknown;
  /** The id of the stored conversation that the request goes on with. */
  stored?: string | undefined;
  signal?: AbortSignal;
  listener?: Listener;
  untraced?: boolean;
}

/** What all the requests of one server share. */
export class Gateway {
  readonly pool: UpstreamPool;

  static async open(context: ServerContext): Promise<Gateway> {
    const lease = await context.store[LEASE]();
    await lease.release();
    return new Gateway(context, lease.secret);
  }

  private constructor(
    readonly context: ServerContext,
    /** The store's, and so the same for every gateway on it. */
    readonly secret: string,
  ) {
    this.pool = new UpstreamPool(context.upstreams);
  }

  startRun(request: FastifyRequest, labels: Labels, { opening, stored, listener, signal, untraced }: RunStart): Run {
    const { guard, metrics } = this.context;
    return Run.start({
      conversation:
        labels.conversation ?? stored ?? new Identity(this.secret, request.client, labels).conversation(opening),
      untraced,
      engine: engineOf(guard),
      agent: labels.agent,
      isNamed: labels.conversation !== undefined,
      client: request.client.key,
      user: userOf(request.body),
      references: request.headers["x-hulan-approval"]?.toString(),
      context: labels.context,
      hasJsonContext: true,
      signal,
      listeners: [(decision) => metrics.decision(decision), ...(listener ? [listener] : [])],
      abortError: (decision) => new Aborted(decision),
    });
  }

  /** An error may quote the request, and the key that it was sent with. */
  scrubbedBody(error: UpstreamError, request: FastifyRequest, run?: Run): string {
    const keys = this.pool.keysFor(request).filter((key) => key.length >= MIN_KEY_LENGTH);
    request.errorCode = error.code;
    return error.scrubbed(request, (text) => {
      const keyless = keys.reduce((rest, key) => rest.replaceAll(key, "[SECRET]"), text);
      return run ? run.scrubForLog(keyless) : engineOf(this.context.guard).scrubForLog(keyless, undefined);
    });
  }

  passOn({ head }: UpstreamError, body: string, reply: FastifyReply): void {
    reply.code(head.status).headers(head.headers).type("application/json").send(body);
  }

  /** For a failure of our own in a response that has begun, which the server's error handler can no longer answer. */
  unexpected(error: unknown): HttpError {
    this.context.log.error({ error: error instanceof Error ? error.name : undefined }, "unexpected error in a stream");
    return new HttpError({ status: 500, code: "internal_error", message: "The server failed on this request." });
  }
}
