import { setImmediate as nextTurn } from "node:timers/promises";
import type { Stage } from "../checks/define.js";
import { stopsAnswer } from "../policy/actions.js";
import type { Policy, Rule } from "../policy/rule.js";
import { noteRewritten } from "../text/value/limits.js";
import { textNode } from "../text/value/read-value.js";
import { ApprovalGate } from "./approvals.js";
import { CheckpointCache } from "./checkpoint-cache.js";
import type { CheckRequest, Engine, Gate, PendingDecision, ToolOffer, Trace } from "./contract.js";
import type { Decision } from "./decision.js";
import { activeRulesFor, enforcedRules } from "./evaluate/active-rules.js";
import { ownDecision, unreadableDecision } from "./evaluate/build-decision.js";
import { Evaluation, type EvaluationContext, type EvaluationInput, ShadowRuns } from "./evaluate/evaluation.js";
import { type Hit, UNCHECKED } from "./evaluate/hit.js";
import { ParsedValue } from "./evaluate/parsed-value.js";
import { asOld, dependenceOfOld, evaluateOld, holdsHiddenData, withoutFindings } from "./evaluate/recheck.js";
import { ResultCache } from "./evaluate/result-cache.js";
import type { ApprovalLedger, CallStore, StoreLease } from "./guard-store.js";
import { orderedId } from "./id.js";
import { blockMessage } from "./messages.js";
import { Notes } from "./notes.js";
import { CallRestorer } from "./placeholders/for-tool.js";
import { HiddenInTexts } from "./placeholders/hidden-in-texts.js";
import { hideValues, incomingValueHits, knownValueHits, noteSources } from "./placeholders/hide.js";
import { sealTable, unsealTable } from "./placeholders/sealed-table.js";
import { PlaceholderTable, Vault } from "./placeholders/vault.js";
import { Recorder } from "./record/recorder.js";
import type { ToolRuleMatch } from "./record/records.js";
import { type Caught, CaughtValues, Scrubber } from "./record/scrub.js";
import { AnswerGate } from "./stream/gate.js";
import { DefinitionChecker } from "./tool-definitions.js";
import { ToolRuleWatcher } from "./tool-rules.js";
import { warmUp } from "./warm-up.js";

const LARGE_TEXT_LENGTH = 512 * 1024;

/** What all the revisions of one guard share. */
export interface SharedState {
  secret: string;
  caught: CaughtValues;
  shadows: ShadowRuns;
  notes: Notes;
  sealedResults: Notes;
  /** Rules that scrub what is stored or logged, whatever the policy says. */
  baseline: readonly Rule[];
  lease?: StoreLease;
}

export function sharedStateOf(secret: string, baseline: readonly Rule[] = [], lease?: StoreLease): SharedState {
  const notes = new Notes(secret, lease?.notes);
  const sealedResults = new Notes(secret, lease?.notes);
  return { secret, baseline, lease, notes, sealedResults, caught: new CaughtValues(), shadows: new ShadowRuns() };
}

/** The rules' decision, before any approval is looked up. A value that could not be read has no evaluation. */
interface Evaluated extends PendingDecision<unknown> {
  evaluation?: Evaluation;
}

/** One revision of a policy, ready to check values. `Engine` documents the methods. */
export class PolicyEngine implements Engine, EvaluationContext {
  readonly cache = new ResultCache();
  readonly shadows: ShadowRuns;
  readonly ledger: ApprovalLedger | undefined;
  readonly approvals: ApprovalGate;
  readonly definitions: DefinitionChecker;
  readonly callStore: CallStore | undefined;
  readonly readsCalls: boolean;
  readonly checkpoints = new CheckpointCache();
  readonly oldMessagesDependOn: Engine["oldMessagesDependOn"];
  readonly notes: Notes;
  readonly sealedResults: Notes;
  readonly hiddenInTexts: HiddenInTexts;
  readonly secret: string;
  readonly #baseline: readonly Rule[];
  readonly #caught: CaughtValues;
  readonly #scrubber: Scrubber;
  readonly #logScrubber: Scrubber;
  readonly #recorder: Recorder | undefined;
  readonly #toolRules: ToolRuleWatcher;
  /**
   * If no rule makes placeholders, checks without a vault share this empty table. That saves 1 to 2 µs of a short
   * check's 10.
   */
  readonly #noPlaceholders: PlaceholderTable | undefined;

  constructor(
    readonly policy: Policy,
    { secret, caught, shadows, notes, sealedResults, baseline, lease }: SharedState,
  ) {
    this.shadows = shadows;
    this.#toolRules = new ToolRuleWatcher(policy);
    this.notes = notes;
    this.sealedResults = sealedResults;
    this.hiddenInTexts = new HiddenInTexts(policy, notes);
    this.#baseline = baseline;
    this.#caught = caught;
    this.secret = secret;
    this.#scrubber = new Scrubber(policy.rules);
    this.#noPlaceholders = policy.rules.some(({ action }) => action === "pseudonymize")
      ? undefined
      : new PlaceholderTable(secret, "");
    const scrubber = new Scrubber(policy.rules, baseline);
    this.#logScrubber = scrubber;
    this.ledger = lease?.approvals;
    this.callStore = lease?.calls;
    this.readsCalls = policy.rules.some(({ when }) => when?.uses.has("calls"));
    this.oldMessagesDependOn = dependenceOfOld(policy);
    this.#recorder = lease && new Recorder(lease.traces, lease.cases, scrubber, this.#caught);
    this.definitions = new DefinitionChecker(this, lease?.notes, this.#recorder);
    this.approvals = new ApprovalGate(policy, lease, {
      secret,
      scrub: (evidence) => scrubber.checkedValue(evidence, this.#caught.of(evidence.seen.request.conversation)),
      recheck: (text, request) => this.recheck("tool_output", text, request),
    });
  }

  /** Builds the tables that the first check, and the first scrubbing of a record, would otherwise wait for. */
  warmUp(): void {
    warmUp([...this.policy.rules, ...this.#baseline]);
  }

  async check<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Decision<Value>> {
    const began = performance.now();
    const { provisional, evaluation } = await this.#evaluate(stage, value, request);
    let decision = provisional;
    if (request.call !== undefined) {
      if (stage === "tool_input" && evaluation)
        decision = await this.approvals.present(provisional, evaluation.evidence, request);
      else if (stage === "tool_output") await this.approvals.complete(request);
    }
    this.#recorder?.decision(decision, request, began, evaluation?.evidence);
    await this.#recorder?.pause();
    return decision as Decision<Value>;
  }

  async begin<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<PendingDecision<Value>> {
    if (stage !== "input") return { provisional: await this.check(stage, value, request) };
    const began = performance.now();
    const { evaluation, ...pending } = await this.#evaluate(stage, value, request, { overlap: true });
    // Most policies have no rule about the application's own messages, and a record of each would dilute trigger rates.
    const hasNoRules = evaluation?.hasActiveRules === false && (request.role ?? "user") !== "user";
    const record = (decision: Decision): void => {
      if (!hasNoRules) this.#recorder?.decision(decision, request, began, evaluation?.evidence);
    };
    if (pending.final) pending.final.then(record, () => {});
    else record(pending.provisional);
    return pending as PendingDecision<Value>;
  }

  async recheck<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Decision<Value>> {
    let decision: Decision;
    try {
      const parsed = ParsedValue.read(stage, value, { ...request, aside: true }, true);
      decision = await evaluateOld(this, parsed, this.#tableFor(request));
    } catch (error) {
      this.#tableFor(request).failures++;
      decision = this.#unreadable(stage, request, error);
    }
    return asOld(decision, value) as Decision<Value>;
  }

  async hideKnown<Value>(stage: Stage, value: Value, request: CheckRequest): Promise<Value> {
    const [parsed, table] = [ParsedValue.read(stage, value, request, true), this.#tableFor(request)];
    return noteRewritten((await hideValues(parsed, knownValueHits(parsed, table), table)).value as Value);
  }

  async hideIdentifier(identifier: string, request: CheckRequest): Promise<string> {
    if (!this.hiddenInTexts.isNeeded) return identifier;
    const parsed = new ParsedValue("input", textNode(identifier), { ...request, role: "system" }, true);
    if (!(await holdsHiddenData(this, parsed, this.#tableFor(request)))) return identifier;
    return `id_${this.notes.keyFor("identifier", "", identifier)}`;
  }

  unchecked(stage: Stage, what: string, request: CheckRequest): Decision<undefined> {
    const action = this.policy.unchecked === "block" ? "block" : "flag";
    const decision = ownDecision(this.policy, orderedId(), stage, request, {
      action,
      type: UNCHECKED,
      info: { what },
    });
    this.#recorder?.decision(decision, request, performance.now());
    return decision;
  }

  async cleanOtherText(text: string, request: CheckRequest): Promise<string> {
    try {
      const parsed = ParsedValue.read("output", text, { ...request, aside: true }, true);
      return await withoutFindings(this, parsed, this.#tableFor(request));
    } catch {
      request.signal?.throwIfAborted();
      return "";
    }
  }

  mayStopAnswer(request: CheckRequest): boolean {
    return enforcedRules(this.policy, "output", request).some(({ action }) => stopsAnswer(action));
  }

  gate(request: CheckRequest): Gate {
    return new AnswerGate(this, request, this.#tableFor(request), async (text, whole, { confirm, ...known }) => {
      const began = performance.now();
      const { provisional, evaluation } = await this.#evaluate("output", text, whole, known);
      const decision = confirm(provisional as Decision<string>);
      this.#recorder?.decision(decision, whole, began, evaluation?.evidence);
      return decision;
    });
  }

  trace(id: string = orderedId()): Trace | undefined {
    return this.#recorder?.trace(id);
  }

  scrub<Value>(value: Value, conversation: string | undefined): Value | string {
    return this.#scrubber.value(value, this.#caught.of(conversation));
  }

  scrubForLog<Value>(value: Value, conversation: string | undefined): Value | string {
    return this.#logScrubber.value(value, this.#caught.of(conversation));
  }

  caughtIn(conversation: string): Caught | undefined {
    return this.#caught.of(conversation);
  }

  recallCaught(conversation: string, caught: Caught | undefined): boolean {
    return !caught || this.#caught.recall(conversation, caught);
  }

  enforces(stage: Stage, request: CheckRequest): boolean {
    return enforcedRules(this.policy, stage, request).length > 0;
  }

  compareTools(offer: ToolOffer): ToolRuleMatch[] {
    return this.#toolRules.compare(offer);
  }

  get asksPeople(): boolean {
    return this.policy.rules.some(({ action }) => action === "require_approval");
  }

  maxRetries(decision: Decision): number {
    const retryRules = new Set(
      decision.findings.filter(({ action, enforced }) => enforced && action === "retry").map(({ rule }) => rule),
    );
    return Math.min(...this.policy.rules.filter(({ id }) => retryRules.has(id)).map(({ maxRetries }) => maxRetries));
  }

  refuse({ value: _, feedback: __, ...decision }: Decision, request: CheckRequest = {}): Decision<never> {
    const message = decision.outcome === "retry" ? decision.message : undefined;
    return { ...decision, outcome: "block", message: message ?? blockMessage(this.policy, request) };
  }

  vault(): Vault {
    return new Vault(this.secret);
  }

  sealVault(request: CheckRequest): string {
    return sealTable(this.#tableFor(request), this.secret, request.client);
  }

  unsealVault(sealed: string, request: CheckRequest): boolean {
    return unsealTable(sealed, this.#tableFor(request), this.policy, this.secret, request.client);
  }

  notice(hits: readonly Hit[], { conversation, vault }: CheckRequest): void {
    // A direct call with no store logs nothing. A guarded run, which always has a vault, may.
    if (this.#recorder || vault) this.#caught.remember(conversation, hits);
  }

  /** It awaits only where it has to, so that local rules read the caller's context before the caller can change it. */
  async #evaluate(
    stage: Stage,
    value: unknown,
    request: CheckRequest,
    {
      overlap,
      keep,
      earlierHits = [],
    }: { overlap?: boolean; keep?: EvaluationInput["keep"]; earlierHits?: readonly Hit[] } = {},
  ): Promise<Evaluated> {
    request.signal?.throwIfAborted();
    try {
      const parsed = ParsedValue.read(stage, value, request);
      const table = this.#tableFor(request);
      const activeRules = activeRulesFor(this.policy, parsed);
      const call = stage === "tool_input" ? new CallRestorer(this.policy, parsed, table) : undefined;
      const seen = call?.hasStandIns ? await call.restore() : parsed;
      // Each of these passes over a large value takes a while, so other requests run in between.
      const isLarge = typeof value === "string" && value.length >= LARGE_TEXT_LENGTH;
      if (isLarge) await nextTurn();
      noteSources(this.policy, seen, table);
      if (isLarge) await nextTurn();
      const hits = call ? call.hits : incomingValueHits(parsed, table);
      for (const hit of earlierHits) hits.push({ ...hit, target: seen.root, node: seen.root, start: -1, end: -1 });
      const evaluation = new Evaluation(this, { parsed, seen, activeRules, table, keep, hits });
      const { provisional, final } = await evaluation.run({ overlap });
      return { provisional, final, evaluation };
    } catch (error) {
      return { provisional: this.#unreadable(stage, request, error) };
    }
  }

  #unreadable(stage: Stage, request: CheckRequest, error: unknown): Decision {
    request.signal?.throwIfAborted();
    return unreadableDecision(this.policy, orderedId(), stage, request, error);
  }

  #tableFor({ vault, conversation }: CheckRequest): PlaceholderTable {
    const table =
      vault?.tableFor(conversation) ?? this.#noPlaceholders ?? new PlaceholderTable(this.secret, conversation ?? "");
    table.expectsPlaceholders = !this.#noPlaceholders;
    return table;
  }
}
