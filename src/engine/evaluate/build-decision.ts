import type { Stage } from "../../checks/define.js";
import { HulanError, messageOf } from "../../errors.js";
import { isToolStage, type Outcome } from "../../policy/actions.js";
import { byPrecedence, type Policy } from "../../policy/rule.js";
import { originalExtent, originalSpan } from "../../text/value/source-offsets.js";
import { isKey, type Node, type Path, pathOf } from "../../text/value/tree.js";
import type { CheckRequest } from "../contract.js";
import type { Decision, Finding } from "../decision.js";
import { blockMessage, explanationOf, feedbackOf, ruleMessage, withExplanation } from "../messages.js";
import { CHECK_ERROR, caughtTexts, type Hit, isSensitive, outcomeOf } from "./hit.js";
import type { ParsedValue } from "./parsed-value.js";

/** The rule named by a finding that no rule of the policy made. */
export const OWN_RULE = "hulan";

const STRENGTH: Record<Outcome, number> = { allow: 0, rewrite: 1, approval: 2, retry: 3, block: 4 };

/** Builds the decision from every hit. `value` is the value after all rewrites. */
export function buildDecision(policy: Policy, id: string, parsed: ParsedValue, hits: Hit[], value: unknown): Decision {
  const { stage, root, request } = parsed;
  const { revision } = policy;
  const changed = value !== root.original && !Object.is(value, root.original);
  const decision: Decision = { id, stage, outcome: changed ? "rewrite" : "allow", revision, value, findings: [] };
  if (hits.length === 0 && !changed) return decision;

  decision.findings = findingsOf(hits);
  const strongestHits = withStrongestOutcome(hits);
  const decider = decidingHit(strongestHits);
  const outcome = decider ? outcomeOf(decider) : "allow";
  // If the value changed and no rule rewrote it, a placeholder was restored.
  if (outcome === "allow" && changed) return { ...decision, action: "pseudonymize" };
  if (!decider) return decision;

  decision.action = decider.action;
  decision.rule = decider.rule.id;
  if (outcome === "allow" || outcome === "rewrite") return decision;
  decision.outcome = outcome;
  const message = ruleMessage(strongestHits.reduce(preferred));
  if (outcome === "approval") {
    const explanation = explanationOf(strongestHits, message, request);
    if (explanation) return { ...decision, explanation, message: withExplanation(message, explanation, request) };
    return message ? { ...decision, message } : decision;
  }

  const { value: _, ...stopped } = decision;
  const feedback = outcome === "retry" || isToolStage(stage) ? feedbackOf(strongestHits) : undefined;
  return { ...stopped, message: message ?? blockMessage(policy, request, parsed), ...(feedback && { feedback }) };
}

/** The enforced hits that share the strongest outcome. */
function withStrongestOutcome(hits: readonly Hit[]): Hit[] {
  let top = 0;
  for (const hit of hits) top = Math.max(top, STRENGTH[outcomeOf(hit)]);
  return hits.filter((hit) => hit.enforced && STRENGTH[outcomeOf(hit)] === top);
}

/** The hit whose action is reported. An abort or an escalation wins over a plain block, whatever their priorities. */
function decidingHit(strongestHits: readonly Hit[]): Hit | undefined {
  const action = ["abort", "escalate"].find((one) => strongestHits.some((hit) => hit.action === one));
  const hits = action ? strongestHits.filter((hit) => hit.action === action) : strongestHits;
  return hits.length > 0 ? hits.reduce(preferred) : undefined;
}

function preferred(a: Hit, b: Hit): Hit {
  return a.rule !== b.rule && byPrecedence(b.rule, a.rule) < 0 ? b : a;
}

/** A decision that hulan makes itself, with no rule behind it. */
export function ownDecision(
  policy: Policy,
  id: string,
  stage: Stage,
  request: CheckRequest,
  { action, type, info }: Pick<Finding, "type" | "info"> & { action: "flag" | "block" },
): Decision<never> {
  const findings = [{ rule: OWN_RULE, action, enforced: true, type, path: [], info }];
  const decision = { id, stage, action, rule: OWN_RULE, revision: policy.revision, findings };
  return action === "flag"
    ? { ...decision, outcome: "allow" }
    : { ...decision, outcome: "block", message: blockMessage(policy, request) };
}

/** The block on a value that could not be read at all. */
export function unreadableDecision(
  policy: Policy,
  id: string,
  stage: Stage,
  request: CheckRequest,
  error: unknown,
): Decision<never> {
  const known = error instanceof HulanError ? error : undefined;
  const code = known?.code ?? "value_not_json";
  const info = {
    code,
    message: known ? messageOf(error) : "The value could not be read.",
    fix: known?.fix ?? "Pass a JSON value.",
  };
  const decision = ownDecision(policy, id, stage, request, { action: "block", type: code, info });
  return isToolStage(stage) ? { ...decision, feedback: `${info.message} ${info.fix}` } : decision;
}

const MAX_ERROR_LENGTH = 300;

export function findingsOf(hits: readonly Hit[]): Finding[] {
  // A path is made of keys, and a key can be the very thing that was found.
  const foundKeys = new Set<Node>();
  for (const { node } of hits) if (isKey(node)) foundKeys.add(node);
  const keyText = (key: Node): string => (foundKeys.has(key) ? "*" : key.text);

  let lastNode: Node | undefined;
  let path: Path = [];
  return hits.map(({ rule, action, enforced, match, node, start, end }) => {
    if (node !== lastNode) path = pathOf(node, keyText);
    lastNode = node;
    const finding: Finding = { rule: rule.id, action, enforced, type: match.type ?? rule.check!.id, path };
    const span = start < 0 ? originalExtent(node) : originalSpan(node, start, end);
    if (span) {
      finding.start = span.start;
      finding.end = span.end;
    }
    if (match.score !== undefined) finding.score = match.score;
    if (match.info !== undefined)
      finding.info = match.type === CHECK_ERROR ? withoutCaught(match.info, hits) : match.info;
    return finding;
  });
}

/** An exception's message often quotes its input, and with it what other rules caught there. */
function withoutCaught(info: unknown, hits: readonly Hit[]): unknown {
  const { code, message } = info as { code?: string; message?: string };
  if (code !== "check_threw" || !message) return info;
  let safe = message.slice(0, 4096);
  for (const text of hits.filter(isSensitive).flatMap(caughtTexts)) {
    if (text && safe.length <= 8192) safe = safe.replaceAll(text, "…");
  }
  return { code, message: safe.slice(0, MAX_ERROR_LENGTH) };
}
