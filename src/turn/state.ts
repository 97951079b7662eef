import type { HistoryMessage, TranscriptEntry } from "../checks/define.js";
import type { CheckRequest, Engine } from "../engine/contract.js";
import type { Decision, EarlierCall } from "../engine/decision.js";
import type { ClientKey, FiledApproval } from "../engine/guard-store.js";
import type { PlaceholderTable, Vault } from "../engine/placeholders/vault.js";
import { messageOf } from "../errors.js";
import type { Progress } from "./checkpoints.js";
import type { ToolCall } from "./codec.js";
import { EarlierCalls } from "./earlier-calls.js";
import type { ApprovalRef, RunSnapshot } from "./snapshot.js";
import type { Opening } from "./telemetry.js";
import { RunTrace, type Step } from "./trace.js";

export type Listener = (decision: Decision) => unknown;

export interface RunOptions {
  engine: Engine;
  /** The agent that the run starts with. */
  agent: string | undefined;
  conversation: string;
  /** Whether the application named the conversation. Strangers may share an id that hulan made from a first message. */
  isNamed: boolean;
  client?: ClientKey | undefined;
  /** The end user that the request names, by whom its trace can be found and erased. */
  user?: string | undefined;
  /** A text with the references of approvals, which the client sent beside its messages. */
  references?: string | undefined;
  /**
   * For a framework that keeps paused calls in its history: whether the application wrote that history, or someone who
   * may not approve could have.
   */
  history?: "trusted" | "untrusted";
  context: unknown;
  signal: AbortSignal | undefined;
  /** Each is told of each decision once. */
  listeners: Iterable<Listener>;
  /** The framework's error for a decision that ends the run. */
  abortError(decision: Decision): Error;
  /** What has been hidden before this run, where the history cannot show it. */
  vault?: Vault;
  /** Its `context` was read from JSON, so two can be compared. */
  hasJsonContext?: boolean;
  /** It only reads a history, so the store gets no trace of it. */
  untraced?: boolean;
  /** Where the run left off, if it was paused. */
  snapshot?: RunSnapshot | undefined;
}

export interface ProposedCall extends ToolCall {
  /** The JSON Schema of the tool's parameters, if it is known. */
  parameters?: unknown;
  /** Nothing can wait for a person here, so a rule that asks for one refuses the call. */
  cannotWait?: boolean;
  /** Files the call's approval, but leaves it unclaimed even if it has been given. */
  claim?: false;
}

export type CallDecision = {
  decision: Decision;
  /** What the tool gets. For a refused call, what may be shown of its arguments. */
  args: unknown;
} & (
  | { status: "run" /** A person has agreed, and this run is the one that may act on it. */; approved: boolean }
  | { status: "refused" /** What the model is told in place of a result. */; message: string }
  | { status: "waiting"; approval: string }
);

/** What has become of a call that the model made in this run. */
export interface CallRecord {
  call: ProposedCall;
  /** The calls of the reply that it is in, if this run has read that reply. */
  reply?: CallRecord[] | undefined;
  /** For a call whose earlier calls are not its own run's. */
  readCalls?(): EarlierCall[];
  /** Its key in the ledger, which cannot be guessed. It gets one when it is first decided. */
  key?: string | undefined;
  /** The framework wants a person's approval of it, whatever the rules say. */
  needsApproval?: boolean | undefined;
  decided?: CallDecision | undefined;
  ref?: ApprovalRef | undefined;
  /** It was made, and its decision reported, before the run was paused. */
  resumed?: boolean | undefined;
  ran?: true;
  /** The decision that kept its result from the model. */
  withheld?: Decision;
}

/** A span of the model's text that a rule took out. */
export interface HiddenSpan {
  source: string;
  start: number;
  end: number;
}

/** The run that uses this one's agent as a tool, and that call. They share placeholders and a trace, and abort together. */
export interface OuterRun {
  run: RunState;
  step: Step;
}

/** What the model calls and tool calls of one run share. Only the turn sees it. */
export class RunState {
  readonly engine: Engine;
  readonly vault: Vault;
  readonly trace: RunTrace;
  /** The conversation as the model last saw it. */
  history: readonly HistoryMessage[] = [];
  transcript: readonly TranscriptEntry[] = [];
  /** The tools that have really run, in order. Absent until the first history has been read. */
  toolsCalled: string[] | undefined;
  readonly earlierCalls: EarlierCalls;
  /** For each agent, how far the latest walk through the history had got. */
  readonly progress = new Map<string, Progress>();
  readonly calls = new Map<string, CallRecord>();
  /** For each agent, the tools that its model was last denied, with the decisions on their definitions. */
  readonly leftOut = new Map<string | undefined, ReadonlyMap<string, Decision>>();
  /** The calls of the model's latest reply. */
  batch: readonly CallRecord[] = [];
  /** The approvals that this run, or one inside it, is waiting for. */
  readonly awaited: Set<string>;
  /** Those whose snapshot has been saved. */
  saved: ReadonlySet<string> = new Set();
  /** The approvals that its own calls have filed or joined. */
  readonly askedFor = new Set<string>();
  /** Those, and the earlier ones that the request has shown to be its own. An identical call may join one. */
  readonly ownApprovals = new Set<string>();
  /** All that the latest request's references and conversation name lead to, as they stood then. */
  earlierApprovals: readonly FiledApproval[] = [];
  /** The references that the request has shown. */
  references: readonly string[] = [];
  /** A later turn has superseded one of its calls, so its own calls are not the chat's latest. */
  isOutdated = false;
  /** The decisions that have claimed an approval. */
  readonly claims: Decision[] = [];
  /** Fingerprints of what has been decided, since a framework may present it as new again. */
  readonly decided = new Set<string>();
  /** What the output rules have taken out of the model's replies. */
  readonly hiddenInReply: HiddenSpan[] = [];
  /** A rule's message stands in place of the answer. */
  blocked = false;
  #aborted: Error | undefined;

  constructor(
    readonly options: RunOptions,
    readonly outer?: OuterRun,
  ) {
    const { engine, agent, conversation, user, snapshot } = options;
    this.engine = engine;
    this.vault = outer?.run.vault ?? options.vault ?? engine.vault();
    const recorder = options.untraced ? undefined : engine;
    this.trace = outer?.run.trace ?? new RunTrace(recorder, { agent, conversation, user }, snapshot?.tally);
    this.awaited = outer?.run.awaited ?? new Set();
    this.toolsCalled = outer?.run.toolsCalled;
    this.earlierCalls = outer?.run.earlierCalls ?? new EarlierCalls(this);
  }

  get conversation(): string {
    return this.options.conversation;
  }

  get placeholders(): PlaceholderTable {
    return this.vault.tableFor(this.conversation);
  }

  request(agent: string | undefined, details?: CheckRequest): CheckRequest {
    const { conversation, client, context, signal } = this.options;
    const { history, transcript, vault, outer } = this;
    const [trace, parent, nested] = [this.trace.stored, outer?.step.id, outer !== undefined];
    const toolsCalled = details?.toolsCalled ?? this.toolsCalled?.slice();
    return {
      conversation,
      client,
      context,
      signal,
      agent,
      history,
      transcript,
      vault,
      trace,
      parent,
      nested,
      toolsCalled,
      readCalls: () => this.earlierCalls.ran(toolsCalled?.length ?? 0),
      ...details,
    };
  }

  step(kind: "model" | "tool" | "handoff", opening: Omit<Opening, "conversation">): Step {
    return this.trace.step(kind, opening, this.outer?.step);
  }

  /** The value without anything that a rule has caught, or would. */
  readonly scrub = <Value>(value: Value): Value | string => this.engine.scrub(value, this.conversation);

  /** The same, and without personal data and secrets whatever the policy says. */
  readonly scrubForLog = <Value>(value: Value): Value | string => this.engine.scrubForLog(value, this.conversation);

  /** A listener only watches: if it fails, the decision stands and the run goes on. */
  report(decision: Decision): void {
    (this.outer?.step ?? this.trace).telemetry.decision(decision);
    for (const listener of this.options.listeners) {
      (async () => listener(decision))().catch((error: unknown) => {
        process.emitWarning(`onDecision failed: ${this.scrubForLog(messageOf(error))}`, { code: "HULAN_ON_DECISION" });
      });
    }
  }

  /** The error that ended the run. It is kept because frameworks catch what a tool throws, and carry on. */
  get aborted(): Error | undefined {
    return this.outer ? this.outer.run.aborted : this.#aborted;
  }

  abort(decision: Decision): never {
    this.outer?.run.abort(decision);
    this.#aborted ??= this.options.abortError(decision);
    throw this.#aborted;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.aborted;
  }
}

export function stops({ outcome }: Decision): boolean {
  return outcome === "block" || outcome === "retry";
}

/** Of several decisions on one exchange, the one that settles it: an abort, then a block, then a retry. */
export function strongestStop(decisions: readonly Decision[]): Decision | undefined {
  const stopping = decisions.filter(stops);
  return (
    stopping.find(({ action }) => action === "abort") ??
    stopping.find(({ outcome }) => outcome === "block") ??
    stopping[0]
  );
}
