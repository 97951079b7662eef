import { isSlow } from "../../checks/custom.js";
import { activeRulesFor } from "../../engine/evaluate/active-rules.js";
import { type ActiveRule, blocks, type Hit } from "../../engine/evaluate/hit.js";
import { ParsedValue } from "../../engine/evaluate/parsed-value.js";
import { ResultCache } from "../../engine/evaluate/result-cache.js";
import { runRule } from "../../engine/evaluate/run-rule.js";
import { hideValues } from "../../engine/placeholders/hide.js";
import { PlaceholderTable } from "../../engine/placeholders/vault.js";
import { ACTION_TRAITS } from "../../policy/actions.js";
import type { PolicyBundle } from "../../policy/bundle.js";
import { parsePolicyText } from "../../policy/document.js";
import type { Policy, Rule } from "../../policy/rule.js";
import { readValue } from "../../text/value/read-value.js";
import { canonicalJson } from "../../text/value/whole-text.js";
import {
  type ReplaySample,
  type SkipReason,
  skipReasonAfter,
  skipReasonBefore,
  withUnknownsThrowing,
} from "./samples.js";

/** A policy, with its texts if it has any. */
export interface PolicyVersion {
  policy: Policy;
  bundle?: PolicyBundle;
}

/** `rollout`: only its mode or its percentage differs. A rule that is off counts as absent. */
export const EDITS = ["added", "removed", "edited", "rollout", "unchanged"] as const;

/** One rule, as the policy in force and the draft have it. */
export interface RulePair {
  id: string;
  edit: (typeof EDITS)[number];
  before: Rule | undefined;
  after: Rule | undefined;
}

export function pairRules(base: PolicyVersion | undefined, draft: PolicyVersion): RulePair[] {
  const [earlier, later] = [definitionsOf(base), definitionsOf(draft)];
  return [...new Set([...later.keys(), ...earlier.keys()])].map((id) => {
    const [before, after] = [earlier.get(id), later.get(id)];
    return { id, edit: editOf(before, after), before: before?.rule, after: after?.rule };
  });
}

interface Definition {
  rule: Rule;
  /** All of its settings except mode and rollout, with its word lists. Unknown for a policy given as an object. */
  fingerprint: string | undefined;
}

function editOf(before: Definition | undefined, after: Definition | undefined): RulePair["edit"] {
  if (!before || !after) return before ? "removed" : "added";
  if (before.fingerprint === undefined || before.fingerprint !== after.fingerprint) return "edited";
  return before.rule.rollout === after.rule.rollout ? "unchanged" : "rollout";
}

function definitionsOf(version: PolicyVersion | undefined): Map<string, Definition> {
  const { policy, bundle } = version ?? {};
  const written = bundle && (parsePolicyText(bundle.text, "policy").content as { rules: Record<string, unknown>[] });
  const fingerprintOf = ({ order }: Rule): string | undefined => {
    if (!written) return undefined;
    const { mode: _, rollout: __, ...keys } = written.rules[order]!;
    const text = canonicalJson(readValue(keys, "prose"));
    const lists = Object.entries(bundle.files).filter(([name]) => text.includes(JSON.stringify(name)));
    return [text, ...lists.map(([, words]) => words)].join("\0");
  };
  return new Map(policy?.rules.map((rule) => [rule.id, { rule, fingerprint: fingerprintOf(rule) }]));
}

/** What the two versions of a rule found in one value. Both lists are empty if the rule was skipped. */
export interface RuleComparison {
  pair: RulePair;
  skipReason?: SkipReason;
  before: Hit[];
  after: Hit[];
}

const SIDES = ["before", "after"] as const;
type Side = (typeof SIDES)[number];

/** One version of a rule with the value as it sees it, or undefined if that version does not apply. */
type Task = { active: ActiveRule; parsed: ParsedValue } | undefined;

/**
 * Runs both versions of each rule on the same value. The stored decision is not used as the baseline: it was made on
 * the original text, so scrubbing alone would show up as a change.
 */
export class PolicyComparer {
  readonly #caches = { before: new ResultCache(), after: new ResultCache() };
  readonly #replacements: readonly string[];

  constructor(
    private readonly policies: { before: Policy | undefined; after: Policy },
    private readonly pairs: readonly RulePair[],
    private readonly services: boolean,
  ) {
    this.#replacements = policies.before?.rules.flatMap(({ replacement }) => replacement || []) ?? [];
  }

  /** Compares each rule that applies in either version. Throws a HulanError if the value is over a limit. */
  async compare(sample: ReplaySample): Promise<RuleComparison[]> {
    const parsed = ParsedValue.read(sample.stage, sample.value, withUnknownsThrowing(sample.request));
    const { before, after } = this.policies;
    const activeRules = { before: before ? activeRulesFor(before, parsed) : [], after: activeRulesFor(after, parsed) };
    const comparisons: RuleComparison[] = [];
    // The value that each round of rules sees, after earlier rounds' rewrites, as in live traffic. It is undefined
    // after a block.
    const seen: Record<Side, (ParsedValue | undefined)[]> = { before: [parsed], after: [parsed] };
    const seenBy = async (rule: Rule, side: Side): Promise<ParsedValue | undefined> => {
      if (rule.check?.service && !this.services) return parsed;
      const versions = seen[side];
      while (versions.length <= roundOf(rule)) {
        const [last, round] = [versions.at(-1), versions.length - 1];
        const hits = comparisons
          .filter(({ pair }) => roundOf(pair[side]) === round)
          .flatMap((comparison) => comparison[side]);
        versions.push(last && (await afterRewrites(sample, last, hits)));
      }
      return versions[roundOf(rule)];
    };
    const lastRound = ({ before, after }: RulePair): number => Math.max(roundOf(before), roundOf(after));
    for (const pair of this.pairs.toSorted((one, other) => lastRound(one) - lastRound(other))) {
      const taskOf = async (side: Side): Promise<Task> => {
        const active = activeRules[side].find(({ rule }) => rule === pair[side]);
        const given = active && (await seenBy(active.rule, side));
        return given && { active, parsed: given };
      };
      const [before, after] = [await taskOf("before"), await taskOf("after")];
      if (!before && !after) continue;
      comparisons.push(await this.#compareRule(pair, sample, before, after));
      // What this rule found may change what the later rounds see.
      for (const side of SIDES) seen[side].splice(roundOf(pair[side]) + 1);
    }
    return comparisons;
  }

  async #compareRule(pair: RulePair, sample: ReplaySample, earlier: Task, later: Task): Promise<RuleComparison> {
    const skipReasonOf = (task: Task): SkipReason | undefined =>
      task && skipReasonBefore(task.active.rule, sample, this.services);
    let skipReason = skipReasonOf(earlier) ?? skipReasonOf(later);
    if (skipReason) return { pair, skipReason, before: [], after: [] };

    const before = await this.#hits(earlier, "before");
    // An unchanged rule runs only once, since a service may answer differently each time and that would look like a
    // change.
    const isSame = (pair.edit === "unchanged" || pair.edit === "rollout") && isSameValue(earlier, later);
    const after = isSame ? before.map((hit) => ({ ...hit, ...later!.active })) : await this.#hits(later, "after");
    skipReason =
      skipReasonAfter(before, sample, this.#replacements) ?? skipReasonAfter(after, sample, this.#replacements);
    return skipReason ? { pair, skipReason, before: [], after: [] } : { pair, before, after };
  }

  async #hits(task: Task, side: Side): Promise<Hit[]> {
    if (!task) return [];
    const hits: Hit[] = [];
    // Run it as enforced: a shadow rule's timer does not keep the process alive, so it could exit before the result.
    const running = runRule({ ...task.active, enforced: true }, task.parsed, hits, { cache: this.#caches[side] });
    return (running ? hits.concat(await running.hits) : hits).map((hit) => ({ ...hit, ...task.active }));
  }
}

function isSameValue(a: Task, b: Task): boolean {
  return a !== undefined && b !== undefined && a.parsed.root.original === b.parsed.root.original;
}

/** Local rules come first, then slow rules that rewrite, then slow rules that only judge. */
function roundOf(rule: Rule | undefined): number {
  if (!rule || !isSlow(rule.check)) return 0;
  return ACTION_TRAITS[rule.action].outcome === "rewrite" ? 1 : 2;
}

async function afterRewrites(
  { request }: ReplaySample,
  parsed: ParsedValue,
  hits: readonly Hit[],
): Promise<ParsedValue | undefined> {
  if (hits.some(blocks)) return undefined;
  const table = new PlaceholderTable("replay", request.conversation ?? "");
  const { value } = await hideValues(parsed, hits, table);
  // A service check reads `history` even when it is set to send none, so that field must not throw.
  const settings = withUnknownsThrowing({ ...request, history: request.history ?? [] });
  return new ParsedValue(parsed.stage, parsed.with(value).root, settings);
}
