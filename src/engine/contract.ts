import type { Stage, TranscriptEntry } from "../checks/define.js";
import type { CheckpointCache } from "./checkpoint-cache.js";
import type { CheckOptions, Decision, EarlierCall } from "./decision.js";
import type {
  ApprovalFilter,
  ApprovalLedger,
  ApprovalOwner,
  CallStore,
  ClientKey,
  FiledApproval,
} from "./guard-store.js";
import type { Notes } from "./notes.js";
import type { HiddenInTexts } from "./placeholders/hidden-in-texts.js";
import type { Vault } from "./placeholders/vault.js";
import type { SpanRecord, ToolRuleMatch, TraceRecord } from "./record/records.js";
import type { Caught } from "./record/scrub.js";

export interface CheckRequest extends CheckOptions {
  /** At `output`: this is reasoning or text beside a tool call, so rules about a final answer and `append` skip it. */
  aside?: boolean;
  /** At `tool_output`: this only says why a tool did not run, so rules about the shape of a result skip it. */
  notice?: boolean;
  /** For `recheck`: the model has read this already, so only the rules that hide something run. */
  onlyHides?: boolean | undefined;
  /** At `tool_output`: this only accompanies a result's data, so rules about the shape of that data skip it. */
  besideData?: boolean | undefined;
  /** At `tool_output`: this is the definition of the tool, and not its result. */
  definition?: boolean;
  /** Without it, `history` stands for the transcript. */
  transcript?: readonly TranscriptEntry[];
  /** In place of `calls`, which few conditions read. It throws if the store has them, and did not answer. */
  readCalls?(): readonly EarlierCall[];
  /** Approvals belong to the client key that asked for them. */
  client?: ClientKey | undefined;
  /** At `tool_output`: the approval that the call ran under, if it is known. */
  claimed?: string | undefined;
  /** With a store, a `tool_input` check that has a `call` id files the call's approval. With this, it does so without one too. */
  approval?: ApprovalRequest;
  /** At `tool_input`: the JSON Schema of the tool's parameters, which says whether a restored value is a number. */
  parameters?: unknown;
  /** The agent is another agent's tool, so its input comes from a model and its answer goes to one. */
  nested?: boolean;
  /** The trace to record the decision in, and the span above it. Without one, the decision is a trace of its own. */
  trace?: Trace;
  parent?: string;
}

export interface ApprovalRequest extends Pick<ApprovalOwner, "isNamed" | "references" | "approvals"> {
  /** If false, an approval that has been given is left unclaimed, and the outcome stays `approval`. */
  claim: boolean;
  /** Tells the call from others with the same id. */
  key: string;
  /** Without a store, the approval's id is a hash of the call under this. */
  salt: string;
  /** What asked for a person before a pause, or outside the policy. The call needs one whatever the rules say now. */
  requiredBy: string | undefined;
}

/** What the turn does with approvals, apart from checking calls. Each works with a store and without, and none rejects. */
export interface Approvals {
  /** Whether a rule may ask for a person's approval of a call of this tool. */
  mayAskFor(tool: string): boolean;
  /** Passes on what a person said through the application. An approval that has been decided already stays as it is. */
  answer(approval: string, answer: { approved: boolean; reason?: string | undefined }): Promise<void>;
  /** Finds none if the store does not answer in time. */
  find(filter: ApprovalFilter): Promise<FiledApproval[]>;
  supersede(approval: string, by: string | undefined): Promise<void>;
  /** Takes back the claim that this decision made, because its call was never delivered. */
  unclaim(decision: Decision): Promise<void>;
  /** The reference of an approval in the store. */
  referenceOf(approval: string): string;
  /** A person's reason as the model may read it; absent if a rule withholds it. */
  checkReason(reason: string | undefined, request: CheckRequest): Promise<string | undefined>;
}

export interface DescribedTool {
  name: string;
  description?: unknown;
  parameters?: unknown;
}

export interface DefinitionVerdict {
  /** The tools that the model must not be offered, each with the decision on its definition. */
  leftOut: Map<string, Decision>;
  /** The decisions that were made just now, and found something. */
  news: Decision[];
}

export interface DefinitionChecks {
  /**
   * Takes each distinct definition, once, through the `tool_output` rules that run `injection`. `sources` name where
   * the tools come from. With a store, a definition is flagged if one of them has had another under the same name.
   */
  check(tools: readonly DescribedTool[], sources: readonly string[], request: CheckRequest): Promise<DefinitionVerdict>;
  /** The decision on a call of a tool that was left out. */
  refuseCall(onDefinition: Decision, request: CheckRequest): Decision<never>;
}

/** What one model call may choose from. */
export interface ToolOffer {
  agent: string | undefined;
  tools: readonly string[];
  /** The tools that hand the run to another agent, whose own tools are yet to be seen. */
  handoffs?: readonly string[];
}

/** Records one run. The engine adds the spans of its checks, which hold the content, and scrubs `error`. */
export interface Trace {
  readonly id: string;
  /** May be called again as the run goes on. */
  run(record: Omit<TraceRecord, "id" | "kind">): void;
  span(record: Omit<SpanRecord, "trace" | "decision" | "content">): void;
}

export interface PendingDecision<Value> {
  /**
   * The decision without the slow rules that may overlap the model call. Those never rewrite, so its value is final.
   */
  provisional: Decision<Value>;
  /** The decision of all the rules, under the same id. It is absent if `provisional` already is that decision. */
  final?: Promise<Decision<Value>>;
}

/** Takes an answer chunk by chunk, and returns the text that is safe to show. */
export interface Gate {
  /** Returns the text that may be shown now, which is often less than the chunk and sometimes nothing. */
  push(chunk: string): string;
  /** True once the answer is certain to be blocked: stop reading it, and call `end`. */
  readonly stopped: boolean;
  /** Whether a rule has `stream: sentences`, so that `verdict` may ever be present. */
  readonly judgesSentences: boolean;
  /** Present while a slow rule judges the text so far. Once it settles, `push("")` gives the text that has passed. */
  readonly verdict: Promise<void> | undefined;
  /** Decides on the whole. `tail` is the rest of `decision.value`, and is empty on a block or retry. */
  end(options?: { aside?: boolean }): Promise<{ tail: string; decision: Decision<string> }>;
}

/** One revision of a policy, as the turn logic uses it. A run keeps the engine that it started with. */
export interface Engine {
  /** The guard's key for placeholders and conversation ids. */
  readonly secret: string;
  /** Absent without a store. A `tool_output` check that has a `call` id marks that call's approval done. */
  readonly ledger: ApprovalLedger | undefined;
  readonly approvals: Approvals;
  readonly definitions: DefinitionChecks;
  /** Absent without a store. */
  readonly callStore: CallStore | undefined;
  /** Whether any condition reads `calls`. */
  readonly readsCalls: boolean;
  readonly checkpoints: CheckpointCache;
  /** What decides how the old messages of a conversation are cleaned, besides those messages and the agent. */
  readonly oldMessagesDependOn: "nothing" | "context" | "anything";
  /** What the rules have lately caught in a conversation, and `scrub` removes. */
  caughtIn(conversation: string): Caught | undefined;
  /** Makes `scrub` remove those values again, if it has forgotten them. Returns false if it cannot. */
  recallCaught(conversation: string, caught: Caught | undefined): boolean;
  readonly notes: Notes;
  /** Encrypted tool results. They are large, and in `notes` would push the small ones out of memory. */
  readonly sealedResults: Notes;
  readonly hiddenInTexts: HiddenInTexts;
  check<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Decision<Value>>;
  /** Like `check`, but returns as soon as an input may go to the model. */
  begin<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<PendingDecision<Value>>;
  /**
   * Cleans an old message on its way back to the model, at the stage where it was first checked. The outcome is
   * `allow`, `rewrite` or `block` (put `message` in its place); it is not to be reported or counted. Placeholders are never
   * restored, restored values become placeholders again, and old arguments are never blocked. Pass messages oldest first.
   */
  recheck<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Decision<Value>>;
  /** The value without what has been hidden elsewhere in the conversation. No check runs. */
  hideKnown<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Value>;
  /**
   * For a field of a request that names someone, such as `user`. If it holds anything that is kept from the model, the
   * result is a keyed hash: a valid name for any provider, and the same in every request.
   */
  hideIdentifier(identifier: string, request: CheckRequest): Promise<string>;
  /** The decision on something that cannot be read, such as an `image`: allowed and recorded, or refused by the policy. */
  unchecked(stage: Stage, what: string, request: CheckRequest): Decision<undefined>;
  /** For a string beside an answer, such as a citation: it loses what the local output rules would hide or block. */
  cleanOtherText(text: string, request: CheckRequest): Promise<string>;
  /** Whether an enforced rule may block an answer, or have it written again. */
  mayStopAnswer(request: CheckRequest): boolean;
  /** Opens a gate at the `output` stage. */
  gate(request: CheckRequest): Gate;
  /** Opens a trace, or goes on with one; absent if none are recorded. */
  trace(id?: string): Trace | undefined;
  /** The value without what a sensitive check or a rewriting rule finds in it, or has found in this conversation. */
  scrub<Value>(value: Value, conversation: string | undefined): Value | string;
  /** The same, and without personal data and secrets whatever the policy says, as in stored traces. */
  scrubForLog<Value>(value: Value, conversation: string | undefined): Value | string;
  /** Whether any rule is enforced at a stage, for this agent and conversation. */
  enforces(stage: Stage, request: CheckRequest): boolean;
  /** Compares the rules' `tools` with what a model is offered, and warns of a rule that matches nothing. */
  compareTools(offer: ToolOffer): ToolRuleMatch[];
  /** Whether any rule may ask for a person's approval. */
  readonly asksPeople: boolean;
  /** How many times the rule behind a `retry` lets the model try again. */
  maxRetries(decision: Decision): number;
  /** Turns a `retry` with no tries left, or an `approval` that nobody can give, into a block with a message. */
  refuse(decision: Decision, request?: CheckRequest): Decision<never>;
  vault(): Vault;
  /** The request's vault, encrypted, for a client to keep. It opens only for the same client and conversation. */
  sealVault(request: CheckRequest): string;
  /** Adds what a sealed vault holds to the request's vault. False if it does not open. */
  unsealVault(sealed: string, request: CheckRequest): boolean;
}
