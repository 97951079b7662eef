import { setTimeout as delay } from "node:timers/promises";
import { isSlow } from "../../checks/custom.js";
import { ACTION_TRAITS } from "../../policy/actions.js";
import type { Policy } from "../../policy/rule.js";
import { noteRewritten } from "../../text/value/limits.js";
import type { Rewrite } from "../../text/value/rewrite.js";
import { TimeSlice } from "../../time-slice.js";
import type { CheckRequest, PendingDecision } from "../contract.js";
import type { Decision } from "../decision.js";
import { orderedId } from "../id.js";
import { hideValues, outsidePlaceholders } from "../placeholders/hide.js";
import { restoreForUser } from "../placeholders/restore.js";
import type { PlaceholderTable } from "../placeholders/vault.js";
import { needsWorker, type Scans, scanInWorker } from "../workers/pool.js";
import { buildDecision } from "./build-decision.js";
import { type ActiveRule, blocks, type Hit, hides, outcomeOf } from "./hit.js";
import type { ParsedValue } from "./parsed-value.js";
import { PositionMap } from "./position-map.js";
import type { ResultCache } from "./result-cache.js";
import { type RunningRule, runRule } from "./run-rule.js";

const MANY_HITS = 10_000;

/** What the evaluations of one policy share. */
export interface EvaluationContext {
  policy: Policy;
  cache: ResultCache;
  shadows: ShadowRuns;
  /** Receives every hit in a value, so that what was found can be kept out of logs. */
  notice(hits: readonly Hit[], request: CheckRequest): void;
}

export interface EvaluationInput {
  /** The value as it came. */
  parsed: ParsedValue;
  /** What the rules see, where that differs: arguments with their placeholders restored. */
  seen?: ParsedValue;
  activeRules: readonly ActiveRule[];
  /** The hits that are known before any rule runs, such as a value that was hidden earlier in the conversation. */
  hits: Hit[];
  table: PlaceholderTable;
  /** For a stream that stopped early. It drops the hits that the rest of the answer might have undone. */
  keep?(hit: Hit): boolean;
}

/** What a decision was based on. Unlike the decision, it holds the text that was found, so it must never be logged. */
export interface Evidence {
  /** The value as it came, and as the rules saw it. */
  original: unknown;
  seen: ParsedValue;
  hits: readonly Hit[];
  table: PlaceholderTable;
  /** The slow rules that gave no result, because they were cancelled, were skipped after a block, or run in shadow. */
  unfinished: readonly ActiveRule[];
  /** The shadow rules, which may finish after the decision. */
  shadows: readonly RunningRule[];
}

/** The value after some rewrites. */
interface Version {
  parsed: ParsedValue;
  /** Maps positions back to the original. There is one map for each round of rewrites, the latest first. */
  maps: readonly PositionMap[];
}

/** A slow rule that is running, and the version of the value that it was given. */
interface StartedRule extends RunningRule {
  version: Version;
}

/**
 * Takes one value through its rules, in three rounds. A block ends the evaluation after any of them.
 *
 * 1. Local rules see the original value, and their rewrites are applied.
 * 2. Slow rules that rewrite see that result, and their rewrites are applied.
 * 3. The other slow rules see the final value.
 *
 * A slow check may send its text to a service, so it must not see what an earlier round has hidden.
 */
export class Evaluation {
  private readonly id = orderedId();
  private readonly seen: ParsedValue;
  /** Every hit so far. Its position is in `seen`, even if it was found in a rewritten version. */
  private hits: Hit[];
  /** The slow rules that wait for their round. */
  private notStarted: ActiveRule[] = [];
  private running: StartedRule[] = [];
  private readonly shadows: RunningRule[] = [];
  private value: unknown;

  constructor(
    private readonly engine: EvaluationContext,
    private readonly input: EvaluationInput,
  ) {
    this.seen = input.seen ?? input.parsed;
    this.hits = input.hits;
    this.value = this.seen.root.original;
  }

  get hasActiveRules(): boolean {
    return this.input.activeRules.length > 0;
  }

  get evidence(): Evidence {
    const { seen, hits, shadows, input } = this;
    const unfinished = [...this.notStarted, ...[...this.running, ...shadows].map(({ activeRule }) => activeRule)];
    return { original: input.parsed.root.original, seen, hits, table: input.table, unfinished, shadows };
  }

  /** With `overlap`, it returns a provisional decision while the slow rules that set `parallel` are still running. */
  async run({ overlap = false } = {}): Promise<PendingDecision<unknown>> {
    const { seen } = this;
    const { keep, table, activeRules } = this.input;
    const rules = activeRules.map(({ rule }) => rule);
    this.runLocalRules(needsWorker(seen, rules) ? await scanInWorker(seen, rules) : undefined);
    this.hits = outsidePlaceholders(keep ? this.hits.filter(keep) : this.hits, table);
    if (this.hits.some(blocks)) return { provisional: this.finish() };
    if (this.notStarted.length + this.running.length > 0) return this.runSlowRules(overlap);
    if (this.hits.some(changesValue)) await this.rewrite(seen, this.hits);
    this.restorePlaceholders();
    return { provisional: this.finish() };
  }

  private runLocalRules(scans: Scans | undefined): void {
    const { seen, hits } = this;
    const options = { cache: this.engine.cache, local: true, scans };
    for (const activeRule of this.input.activeRules) {
      if (isSlow(activeRule.rule.check)) {
        this.notStarted.push(activeRule);
        continue;
      }
      const before = hits.length;
      const running = runRule(activeRule, seen, hits, options);
      // The check turned out to be slow before it had seen every text, so it starts again with the slow rules.
      if (running?.incomplete) {
        running.cancel();
        hits.length = before;
        this.notStarted.push(activeRule);
      } else if (running) this.track(running, { parsed: seen, maps: [] });
    }
  }

  private async runSlowRules(overlap: boolean): Promise<PendingDecision<unknown>> {
    let version: Version = { parsed: this.seen, maps: [] };
    // A check that turned out to be slow has seen the original, so its rewrites belong to the first round.
    if (this.running.some(({ activeRule }) => rewrites(activeRule))) await this.waitFor(rewrites);
    if (this.hits.some(blocks)) return { provisional: this.finish() };
    version = await this.nextVersion(version, this.hits);

    this.start(rewrites, version);
    const found = this.running.some(({ activeRule }) => rewrites(activeRule)) ? await this.waitFor(rewrites) : [];
    if (this.hits.some(blocks)) return { provisional: this.finish() };
    version = await this.nextVersion(version, found);

    this.start(() => true, version);
    this.restorePlaceholders();
    await this.waitFor(({ rule }) => !overlap || !rule.parallel);
    if (this.running.length === 0 || this.hits.some(blocks)) return { provisional: this.finish() };
    const provisional = this.decision();
    const final = this.waitFor(() => true).then(() => this.finish());
    // It rejects only if the caller aborted, and such a caller may never await it.
    final.catch(() => {});
    return { provisional, final };
  }

  private async rewrite(parsed: ParsedValue, hits: readonly Hit[]): Promise<Rewrite> {
    const slice = new TimeSlice(parsed.request.signal);
    // Reading a worker's findings has taken a while already.
    if (hits.length > MANY_HITS) await slice.next();
    const { value, rewrite } = await hideValues(parsed, hits, this.input.table, slice);
    if (value !== parsed.root.original) this.value = noteRewritten(value);
    if (slice.isOver) await slice.next();
    return rewrite;
  }

  /** Rewrites the value, and reads the result if any rule is still to see it. */
  private async nextVersion(version: Version, hits: readonly Hit[]): Promise<Version> {
    if (!hits.some(changesValue)) return version;
    const { parsed, maps } = version;
    const rewrite = await this.rewrite(parsed, hits);
    if (this.value === parsed.root.original || this.notStarted.length === 0) return version;
    return { parsed: parsed.with(this.value), maps: [new PositionMap(parsed.root, rewrite), ...maps] };
  }

  private restorePlaceholders(): void {
    const { seen, input } = this;
    if (seen.stage !== "output" || seen.old || !input.table.mayMeetPlaceholders) return;
    const value = restoreForUser(seen.with(this.value), input.table);
    if (value !== this.value) this.value = noteRewritten(value);
  }

  private start(wanted: (activeRule: ActiveRule) => boolean, version: Version): void {
    const activeRules = this.notStarted.filter(wanted);
    this.notStarted = this.notStarted.filter((activeRule) => !wanted(activeRule));
    for (const activeRule of activeRules) {
      // A missing field, or a check that throws, is known at once.
      const immediate: Hit[] = [];
      const running = runRule(activeRule, version.parsed, immediate, { cache: this.engine.cache });
      this.hits = this.hits.concat(inOriginal(immediate, version));
      if (running) this.track(running, version);
    }
  }

  private track(running: RunningRule, version: Version): void {
    if (running.activeRule.enforced) {
      this.running.push({ ...running, version });
      return;
    }
    const shadow = { ...running, hits: running.hits.then((hits) => inOriginal(hits, version)) };
    this.shadows.push(shadow);
    this.engine.shadows.track(shadow);
  }

  /**
   * Waits for the running rules that pass the test. The hits that it returns are positioned in the version that each
   * saw.
   */
  private async waitFor(wanted: (activeRule: ActiveRule) => boolean): Promise<Hit[]> {
    const { signal } = this.seen.request;
    const awaited = this.running.filter(({ activeRule }) => wanted(activeRule));
    const cancelAll = (): void => {
      for (const { cancel } of this.running) cancel();
    };
    if (signal?.aborted) cancelAll();
    signal?.addEventListener("abort", cancelAll);
    const results = await Promise.all(awaited.map(({ hits }) => hits));
    signal?.removeEventListener("abort", cancelAll);
    signal?.throwIfAborted();
    this.running = this.running.filter(({ activeRule }) => !wanted(activeRule));

    return awaited.flatMap(({ version }, index) => {
      const [map] = version.maps;
      const found = outsidePlaceholders(results[index]!, this.input.table).flatMap((hit) =>
        map && hides(hit) ? map.aroundStandIns(hit) : hit,
      );
      this.hits = this.hits.concat(inOriginal(found, version));
      return found;
    });
  }

  private decision(): Decision {
    if (this.hits.length > 0) this.engine.notice(this.hits, this.seen.request);
    return buildDecision(this.engine.policy, this.id, this.input.parsed, this.hits, this.value);
  }

  private finish(): Decision {
    for (const { cancel } of this.running) cancel();
    return this.decision();
  }
}

function changesValue(hit: Hit): boolean {
  return outcomeOf(hit) === "rewrite";
}

function rewrites({ rule }: ActiveRule): boolean {
  return ACTION_TRAITS[rule.action].outcome === "rewrite";
}

function inOriginal(hits: Hit[], { maps }: Version): Hit[] {
  return maps.reduce((moved, map) => moved.map((hit) => map.before(hit)), hits);
}

/** The shadow rules that are still running, and that no decision waits for. */
export class ShadowRuns {
  readonly #running = new Set<RunningRule>();

  track(running: RunningRule): void {
    this.#running.add(running);
    void running.hits.then(() => this.#running.delete(running));
  }

  /** Waits up to `graceMs` for the rules to finish, and then cancels the rest. */
  async close(graceMs: number): Promise<void> {
    if (this.#running.size > 0 && graceMs > 0) {
      const timer = new AbortController();
      const results = Promise.all([...this.#running].map(({ hits }) => hits));
      await Promise.race([results, delay(graceMs, undefined, { signal: timer.signal })]);
      timer.abort();
    }
    for (const running of this.#running) running.cancel();
  }
}
