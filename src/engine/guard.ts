import { randomBytes } from "node:crypto";
import { type Check, STAGES, type Stage } from "../checks/define.js";
import { PII_TYPES } from "../checks/pii/types.js";
import { Resources } from "../checks/resources.js";
import { HulanError } from "../errors.js";
import { type Endpoint, loadPolicy } from "../policy/load.js";
import type { Rule } from "../policy/rule.js";
import type { PolicyInput } from "../policy/schema.js";
import { suggest } from "../text/search/nearest.js";
import type { Engine } from "./contract.js";
import type { CheckOptions, Decision } from "./decision.js";
import { sharedStateOf } from "./engine.js";
import { type GuardStore, LEASE, type StoreLease } from "./guard-store.js";
import type { Vault } from "./placeholders/vault.js";
import { PolicyReloader } from "./reload/reloader.js";
import { type GuardedStream, guardStream } from "./stream/guarded-stream.js";
import { warmUp } from "./warm-up.js";

/** The options of `createGuard`. Give a `policy`, a `store` that holds one, or both. */
export interface GuardOptions {
  /** The path of a YAML or JSON file, or the policy itself. Without it, the policy is the one published in `store`. */
  policy?: string | PolicyInput;
  /** The application's own checks, from `defineCheck`. */
  checks?: readonly Check[];
  /** From `openStore` in `hulan/store`: keeps approvals, traces and published policies. */
  store?: GuardStore;
  /** The only servers that a policy from the store may call. */
  endpoints?: readonly Endpoint[];
  /** By default the guard reloads its policy when the file or the store changes. `false` turns that off. */
  follow?: boolean;
}

/** The type of a checked value. A rule may rewrite a string, so a literal type widens to `string`. */
type Passed<Value> = Value extends string ? string : Value;

/** Checks values against a policy. Make one with `createGuard`, and share it between requests. */
export interface Guard {
  /** A hash of the current policy. Every decision carries it. */
  readonly revision: string;
  /**
   * Decides on a string or any JSON value. A value that may not pass is a decision, never an exception.
   *
   * @example
   * ```ts
   * const decision = await guard.check("tool_input", { amount: 900 }, { tool: "refund" });
   * if (decision.outcome === "block") console.log(decision.feedback);
   * ```
   */
  check<Value>(stage: Stage, value: Value, options?: CheckOptions): Promise<Decision<Passed<Value>>>;
  /**
   * Checks a model's answer as it arrives, at the `output` stage. On a block or a retry the stream just ends.
   *
   * @example
   * ```ts
   * const stream = guard.stream(["Call 138001", "38000 today."]);
   * for await (const text of stream) process.stdout.write(text);
   * const { outcome } = await stream.decision;
   * ```
   */
  stream(chunks: AsyncIterable<string> | Iterable<string>, options?: CheckOptions): GuardedStream;
  /** Makes a vault for the values that `pseudonymize` hides. Pass the same one to every check of a conversation. */
  vault(): Vault;
  /** Ends the guard's background work, releases its local models, and writes what is queued for the store. */
  close(): Promise<void>;
}

// A registered symbol, so that an adapter from one copy of the package can use a guard from another.
const RELOADER = Symbol.for("hulan.reloader");

// Without HULAN_SECRET or a store, placeholders are valid only for as long as this process lives.
const PROCESS_SECRET = randomBytes(32).toString("hex");

/** How long `close` waits for shadow checks whose findings would be recorded. */
const SHADOW_GRACE_MS = 1000;

/** Personal data and secrets are kept out of logs and traces, whatever the policy says. */
export const ALWAYS_SCRUBBED: PolicyInput = {
  rules: [
    { id: "pii", check: "pii", options: { types: [...PII_TYPES] }, stage: "tool_output", action: "redact" },
    { id: "secrets", check: "secrets", stage: "tool_output", action: "redact" },
  ],
};

let baseline: ReturnType<typeof loadPolicy> | undefined;

async function baselineRules(): Promise<readonly Rule[]> {
  baseline ??= loadPolicy(ALWAYS_SCRUBBED);
  return (await baseline).rules;
}

/** Builds the tables of the checks that every guard scrubs with. They are the largest, and all guards share them. */
export async function warmUpScrubber(): Promise<void> {
  warmUp(await baselineRules());
}

/**
 * Loads a policy and returns a guard for it. If the policy is invalid, it rejects with a `PolicyError`.
 *
 * @example
 * ```ts
 * const guard = await createGuard({ policy: "hulan.yaml" });
 * const decision = await guard.check("input", "Call me on 13800138000.");
 * console.log(decision.outcome === "block" ? decision.message : decision.value);
 * ```
 */
export async function createGuard(options: GuardOptions): Promise<Guard> {
  const { policy, store, checks, endpoints, follow = true } = options ?? {};
  const rules = await baselineRules();
  const lease = store === undefined ? undefined : await leaseOf(store);
  const shared = sharedStateOf(process.env.HULAN_SECRET || lease?.secret || PROCESS_SECRET, rules, lease);
  const resources = new Resources();
  const loading = { checks, endpoints, resources, follow };
  const reloader = await PolicyReloader.start(policy, shared, loading).catch(async (error) => {
    await resources.close();
    await lease?.release();
    throw error;
  });
  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    await Promise.all([reloader.stop(), shared.shadows.close(lease ? SHADOW_GRACE_MS : 0)]);
    reloader.engine.checkpoints.clear();
    await resources.close();
    await lease?.release();
  };
  const guard: Guard = {
    get revision() {
      return reloader.engine.policy.revision;
    },
    check: <Value>(stage: Stage, value: Value, request: CheckOptions = {}) =>
      STAGES.includes(stage)
        ? reloader.engine.check(stage, value as Passed<Value>, request)
        : Promise.reject(unknownStage(stage)),
    stream: (chunks, request = {}) => guardStream(chunks, reloader.engine.gate(request), request.signal),
    vault: () => reloader.engine.vault(),
    close: () => {
      closing ??= close();
      return closing;
    },
  };
  return Object.defineProperty(guard, RELOADER, { value: reloader });
}

async function leaseOf(store: GuardStore): Promise<StoreLease> {
  if (typeof store?.[LEASE] !== "function") {
    throw new HulanError({
      code: "not_a_store",
      message: "This is not a store.",
      fix: 'Pass the result of `await openStore("hulan.db")`, from "hulan/store".',
    });
  }
  return store[LEASE]();
}

/** The engine of the current revision. A run gets it once, so that a reload cannot change the policy in mid-run. */
export function engineOf(guard: Guard): Engine {
  return reloaderOf(guard).engine;
}

export function reloaderOf(guard: Guard): PolicyReloader {
  const reloader = (guard as Guard & { [RELOADER]?: PolicyReloader })?.[RELOADER];
  if (reloader) return reloader;
  throw new HulanError({
    code: "not_a_guard",
    message: "This is not a guard.",
    fix: "Pass the result of `await createGuard(…)`.",
  });
}

function unknownStage(stage: unknown): HulanError {
  return new HulanError({
    code: "unknown_stage",
    message: `There is no stage "${stage}".`,
    fix: suggest(`${stage}`, STAGES),
  });
}
