import { isSlow, markSlow } from "../../checks/custom.js";
import type { Match } from "../../checks/define.js";
import { HulanError } from "../../errors.js";
import { isToolStage } from "../../policy/actions.js";
import type { Rule } from "../../policy/rule.js";
import type { Condition } from "../../text/condition/index.js";
import { possibleValuesOf } from "../../text/value/plain-value.js";
import { readValue } from "../../text/value/read-value.js";
import { isText, type Node, select, structureOf, textsAndListsOf, textsOf } from "../../text/value/tree.js";
import { locator, wholeText } from "../../text/value/whole-text.js";
import { callsOf } from "../transcript.js";
import type { Scans } from "../workers/pool.js";
import type { Scan } from "../workers/scan-task.js";
import { type ActiveRule, failureHit, type Hit, hitOn, matchesOf } from "./hit.js";
import { CheckContext, type ParsedValue } from "./parsed-value.js";
import type { CheckCall, ResultCache } from "./result-cache.js";

/**
 * A rule whose asynchronous check has not finished. `hits` never rejects, because a failure or a timeout becomes a hit.
 */
export interface RunningRule {
  activeRule: ActiveRule;
  hits: Promise<Hit[]>;
  /** Cancels the check. `hits` then resolves to an empty list. */
  cancel(): void;
  /** With `local`: the check turned out to be slow, and was not given the rest of the value's texts. */
  incomplete?: boolean;
}

export interface RunOptions {
  cache?: ResultCache;
  /** The value has not been rewritten yet, so a check that returns a promise is given no more of it. */
  local?: boolean;
  /** What a worker has found in the value. A rule that has a scan here does not call its check. */
  scans?: Scans | undefined;
}

/**
 * Runs one rule on a value, and adds what it finds to `hits`. If the check is asynchronous, it returns the running
 * rule.
 */
export function runRule(
  activeRule: ActiveRule,
  parsed: ParsedValue,
  hits: Hit[],
  options: RunOptions = {},
): RunningRule | undefined {
  const { rule } = activeRule;
  const { check } = rule;
  const controller = new AbortController();
  const promisedHits: Promise<Hit[]>[] = [];
  try {
    if (rule.when && !holds(rule.when, parsed)) return undefined;
    const targets = targetsOf(activeRule, parsed, hits);
    const scan = options.scans?.get(rule);
    if (scan) {
      addScannedHits(activeRule, parsed, targets, scan, hits);
      return undefined;
    }
    if (check?.batched) {
      const batch = batchHits(activeRule, parsed, targets, controller, options.cache);
      return underDeadline(activeRule, parsed, [batch], controller);
    }
    for (const target of targets) {
      if (!check) {
        hits.push(hitOn(activeRule, target, { type: "condition", node: target }, target));
        continue;
      }
      for (const node of check.reads === "whole" ? [target] : target === parsed.root ? parsed.texts : textsOf(target)) {
        if (options.local && promisedHits.length > 0) {
          return { ...underDeadline(activeRule, parsed, promisedHits, controller), incomplete: true };
        }
        const text = check.reads === "whole" ? wholeText(node) : node.text;
        const context = new CheckContext(parsed, controller, node);
        const result = callCheck({ rule, parsed, context, text }, options.cache);
        if (isPromise(result)) {
          promisedHits.push(
            Promise.resolve(result).then((settled) => addHits(activeRule, target, node, text, settled, [])),
          );
        } else addHits(activeRule, target, node, text, result, hits);
      }
    }
  } catch (error) {
    hits.push(failureHit(activeRule, parsed.root, error));
  }
  return promisedHits.length > 0 ? underDeadline(activeRule, parsed, promisedHits, controller) : undefined;
}

/** Turns what a worker found into hits. It throws if the check failed there. */
function addScannedHits(
  activeRule: ActiveRule,
  parsed: ParsedValue,
  targets: readonly Node[],
  { found, kinds, failure }: Scan,
  hits: Hit[],
): void {
  const texts = targets.map((target) => (target === parsed.root ? parsed.textsAndLists : textsAndListsOf(target)));
  for (let at = 0; at < found.length; ) {
    const target = found[at++]!;
    const textOrList = texts[target]![found[at++]!]!;
    const [element, start, end, kind] = [found[at++]!, found[at++]!, found[at++]!, found[at++]!];
    const node = textOrList.children?.[element] ?? textOrList;
    hits.push(hitOn(activeRule, targets[target]!, kinds[kind]!, node, start, end));
  }
  if (failure) throw new HulanError(failure);
}

/** Calls a check once, on all the texts of a value, or of all the fields that the rule selects. */
async function batchHits(
  activeRule: ActiveRule,
  parsed: ParsedValue,
  targets: readonly Node[],
  controller: AbortController,
  cache: ResultCache | undefined,
): Promise<Hit[]> {
  const places = targets.flatMap((target) => textsOf(target).map((node) => ({ target, node })));
  const text = JSON.stringify(places.map(({ node }) => node.text));
  const context = new CheckContext(parsed, controller, parsed.root);
  const result = await callCheck({ rule: activeRule.rule, parsed, context, text }, cache);
  return matchesOf(result, text).map((match) => {
    const { target, node } = places[match.textIndex!]!;
    return hitOn(activeRule, target, match, node, match.start, match.end);
  });
}

/** A slow check always gives a promise, even if its result comes from the cache. */
function callCheck(call: CheckCall, cache: ResultCache | undefined): unknown {
  const { rule, context, text } = call;
  const check = rule.check!;
  const slow = isSlow(check);
  const cached = slow ? cache?.get(call) : undefined;
  if (cached) return Promise.resolve(cached);
  const result = check.scan(text, rule.state, context);
  if (!slow && !isPromise(result)) return result;
  markSlow(check);
  return cache ? cache.remember(call, result) : Promise.resolve(result);
}

/** Whether a condition holds. Parsers disagree on which of two duplicate keys counts, so either one may satisfy it. */
export function holds(when: Condition, parsed: ParsedValue): boolean {
  const { stage, root, request } = parsed;
  const { uses } = when;
  const valuesOf = (node: Node): unknown[] => possibleValuesOf(node, { exactIntegers: true });
  const isArguments = stage === "tool_input";
  const values = uses.has("value") || (isArguments && uses.has("args")) ? valuesOf(root) : [undefined];
  const givenArguments = stage === "tool_output" && uses.has("args") ? request.args : undefined;
  const shared = {
    text: uses.has("text") ? wholeText(root) : "",
    args: givenArguments === undefined ? {} : valuesOf(readValue(givenArguments, "data"))[0],
    tool: request.tool ?? "",
    agent: request.agent ?? "",
    // Only the fields that the condition uses are read, because a replay watches these reads to learn what it lacks.
    context: (uses.has("context") ? request.context : undefined) ?? {},
    calls: uses.has("calls") ? (request.readCalls?.() ?? request.calls ?? callsOf(request.history ?? [])) : [],
    tools_called: (uses.has("tools_called") ? request.toolsCalled : undefined) ?? [],
  };
  return values.some((value) =>
    when.test({ ...shared, value: value ?? null, ...(isArguments && { args: value ?? {} }) }),
  );
}

function targetsOf(activeRule: ActiveRule, parsed: ParsedValue, hits: Hit[]): readonly Node[] {
  const { field, action } = activeRule.rule;
  const { nodes, missing } = field ? select(parsed.root, field) : { nodes: [parsed.root], missing: false };
  if (missing && !field?.optional && expectsField(activeRule.rule, parsed)) {
    const fix = 'End the path with "?" if the field may be absent.';
    hits.push(
      failureHit(
        activeRule,
        parsed.root,
        new HulanError({ code: "missing_field", message: `There is no field "${field?.text}".`, fix }),
      ),
    );
  }
  if (action === "append" && nodes.some((node) => structureOf(node).kind !== "string")) {
    throw new HulanError({
      code: "append_needs_field",
      message: "Text cannot be appended to a structured answer.",
      fix: 'Name one of its text fields in "field".',
    });
  }
  return nodes;
}

function expectsField(rule: Rule, { stage, request, old }: ParsedValue): boolean {
  if (stage === "output") return !request.aside;
  // Old arguments are never blocked, so a missing field in them is not a failure.
  return isToolStage(stage) && rule.namesTools && !(old && stage === "tool_input");
}

/** Turns a check's result into hits. A match in the JSON of a structure becomes a hit on each text that it covers. */
function addHits(activeRule: ActiveRule, target: Node, node: Node, text: string, result: unknown, hits: Hit[]): Hit[] {
  const matches = matchesOf(result, text);
  if (matches.length === 0) return hits;
  const isPlain = isText(node) && !node.inner;
  let locate: ReturnType<typeof locator> | undefined;
  for (const match of matches) {
    if (isPlain || match.node || match.start === undefined) {
      hits.push(hitOn(activeRule, target, match, match.node ?? node, match.start, match.end));
      continue;
    }
    locate ??= locator(node, text);
    const spans = locate(match as Required<Match>);
    for (const span of spans) hits.push(hitOn(activeRule, target, match, span.node, span.start, span.end));
    if (spans.length === 0) hits.push(hitOn(activeRule, target, match, node, 0, 0));
  }
  return hits;
}

function underDeadline(
  activeRule: ActiveRule,
  parsed: ParsedValue,
  promisedHits: Promise<Hit[]>[],
  controller: AbortController,
): RunningRule {
  const { timeoutMs } = activeRule.rule;
  let cancel!: () => void;
  const hits = new Promise<Hit[]>((resolve) => {
    const finish = (found: Hit[]): void => {
      clearTimeout(timer);
      resolve(found);
    };
    const fail = (error: unknown): void => {
      finish([failureHit(activeRule, parsed.root, error)]);
      controller.abort(error);
    };
    const timer = setTimeout(() => fail(timedOut(timeoutMs)), timeoutMs);
    // Nobody waits for a shadow rule, so it must not keep the process alive.
    if (!activeRule.enforced) timer.unref();
    cancel = () => {
      finish([]);
      controller.abort();
    };
    Promise.all(promisedHits).then((lists) => finish(lists.flat()), fail);
  });
  return { activeRule, hits, cancel };
}

function timedOut(timeoutMs: number): HulanError {
  return new HulanError({
    code: "check_timeout",
    message: `The check did not answer within ${timeoutMs} ms.`,
    fix: 'Raise "timeout_ms" if it needs longer.',
  });
}

export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
