import { LRUCache } from "lru-cache";
import { CUSTOM, isSlow } from "../../checks/custom.js";
import { ACTION_TRAITS } from "../../policy/actions.js";
import type { Rule } from "../../policy/rule.js";
import { detach } from "../../text/detach.js";
import { LiteralSearch, MAX_LITERAL_LENGTH } from "../../text/search/literal-search.js";
import { MAX_REWRITTEN_BYTES, noteRewritten } from "../../text/value/limits.js";
import { copyOf } from "../../text/value/plain-value.js";
import { readValue, type Syntax } from "../../text/value/read-value.js";
import type { Span } from "../../text/value/source-offsets.js";
import { type Node, rootOf, sizeOf, textsOf } from "../../text/value/tree.js";
import type { Evidence } from "../evaluate/evaluation.js";
import { CHECK_ERROR, caughtTexts, type Hit, hitOn, isSensitive } from "../evaluate/hit.js";
import { ParsedValue } from "../evaluate/parsed-value.js";
import { rewriteFor } from "../evaluate/rewriting.js";
import { runRule } from "../evaluate/run-rule.js";
import { knownValueHits } from "../placeholders/hide.js";
import { KnownNames } from "../placeholders/names.js";
import { needsWorker, type Scans, scanInWorker } from "../workers/pool.js";

export const WITHHELD = "[WITHHELD]";

/**
 * In bytes of memory. A larger value is withheld: scrubbing it would hold up requests, and only its beginning is
 * stored.
 */
export const MAX_RECORDED = 2 * 1024 * 1024;

export function isTooLargeToRecord(root: Node): boolean {
  return sizeOf(root, MAX_RECORDED) > MAX_RECORDED;
}

/** What a check is tried on before the scrubber gives it any content. */
const PROBE_TEXT = "This is a test.";

/** Whether what a rule finds must stay out of logs and traces. */
function keepsSecrets({ action, check }: Rule): boolean {
  return ACTION_TRAITS[action].hides === true || check?.sensitive === true;
}

/**
 * Removes sensitive data from values before they are logged. It runs local checks only. What slow checks found comes
 * with the evidence, or is remembered in `caught`. If a rule that hides data failed or did not finish, the whole value
 * is withheld.
 *
 * A record is scrubbed in two steps. A `copy…` method keeps the value with what is known of it now, and returns nothing
 * if it must be withheld. Later, off the request path, `finish` or `finishValue` runs the checks.
 */
export class Scrubber {
  /** The rules that find sensitive data, changed to redact it at every stage and for every tool. */
  readonly #rules: readonly Rule[];
  /** Those of them that read any text, whatever its shape. */
  readonly #textRules: readonly Rule[];
  /** Every hit needs a rule, so this one is used for values that were caught earlier. */
  readonly #anyRule: Rule | undefined;
  readonly #tried = new Set<Rule>();

  /** Each rule of the `baseline` finds all that its check can, so another rule with that check need not run. */
  constructor(rules: readonly Rule[], baseline: readonly Rule[] = []) {
    const others = rules.filter(({ check }) => !baseline.some((rule) => rule.check === check));
    const redacting = [...others, ...baseline].filter(keepsSecrets).map(redactingEverywhere);
    // A custom function is left out, because the application expects it to be called only once for a value.
    this.#rules = redacting.filter(({ check, field }) => (check ? check.id !== CUSTOM : field));
    this.#textRules = this.#rules.filter(({ check, field }) => check && check.reads !== "whole" && !field);
    this.#anyRule = redacting[0] && { ...redacting[0], priority: -Infinity };
  }

  /** Scrubs a value that no rule has checked, such as an error's message. */
  value<Value>(value: Value, caught: Caught | undefined): Value | string {
    if (!this.#anyRule) return value;
    try {
      return this.#without({ root: readValue(value, "data"), hits: [] }, this.#rules, caught) as Value;
    } catch {
      return WITHHELD;
    }
  }

  /** Scrubs a value that the rules have checked, using what they found. */
  checkedValue(evidence: Evidence, caught: Caught | undefined): unknown {
    return this.finish(this.copyChecked(evidence, undefined), caught);
  }

  copyChecked({ seen, hits, table, unfinished }: Evidence, caught: Caught | undefined): ValueCopy | undefined {
    const { root, syntax } = seen;
    const undecided = [...unfinished, ...hits.filter(({ match }) => match.type === CHECK_ERROR)];
    if (undecided.some(({ rule }) => keepsSecrets(rule))) return undefined;
    const sensitive = [...hits, ...knownValueHits(seen, table)].filter(isSensitive);
    if (sensitive.some(({ node }) => rootOf(node) !== root)) return undefined;
    return new ValueCopy(root, syntax, sensitive.concat(this.#caughtIn(root, caught)));
  }

  copy(value: unknown, caught: Caught | undefined): ValueCopy | undefined {
    try {
      const root = readValue(value, "data");
      return isTooLargeToRecord(root) ? undefined : new ValueCopy(root, "data", this.#caughtIn(root, caught));
    } catch {
      return undefined;
    }
  }

  /**
   * Scrubs a copy of a checked value or of a finding's `info`. Rules about a tool's fields do not apply to these.
   * `notice` receives what the checks find now, which the policy may not have looked for.
   */
  finish(copy: ValueCopy | undefined, caught: Caught | undefined, notice?: (hits: readonly Hit[]) => void): unknown {
    return copy ? this.#without(copy.read(), this.#textRules, caught, notice) : WITHHELD;
  }

  /** Whether a copy of this value is best scrubbed by `finishInWorker`. */
  needsWorker(parsed: ParsedValue): boolean {
    return needsWorker(parsed, this.#textRules);
  }

  /** Like `finish`, but the portable checks run in a worker. If that dies, the value is withheld. */
  async finishInWorker(
    copy: ValueCopy,
    caught: () => Caught | undefined,
    notice: (hits: readonly Hit[]) => void,
  ): Promise<unknown> {
    const read = copy.read();
    const parsed = new ParsedValue("tool_output", read.root, {}, false, copy.syntax);
    const scans = await scanInWorker(parsed, this.#textRules);
    return this.#without(read, this.#textRules, caught(), notice, scans);
  }

  /** Scrubs a copy of a value that no rule has checked. */
  finishValue(copy: ValueCopy | undefined, caught: Caught | undefined): unknown {
    return copy ? this.#without(copy.read(), this.#rules, caught) : WITHHELD;
  }

  #without(
    { root, hits }: { root: Node; hits: Hit[] },
    rules: readonly Rule[],
    caught: Caught | undefined,
    notice?: (hits: readonly Hit[]) => void,
    scans?: Scans,
  ): unknown {
    const parsed = new ParsedValue("tool_output", root, {});
    const before = hits.length;
    for (const rule of rules) if (this.#isLocal(rule)) runLocally(rule, parsed, hits, scans);
    if (hits.some(({ match }) => match.type === CHECK_ERROR)) return WITHHELD;
    const found = hits.slice(before);
    notice?.(found);
    // A name is introduced once, and may come again in the same value with nothing to tell it by.
    const names = new Caught(0);
    names.add(found.filter(({ match }) => match.parts));
    const repeats = [...this.#caughtIn(root, caught), ...(names.size > 0 ? this.#caughtIn(root, names) : [])];
    return noteRewritten(rewriteFor(root, hits.concat(repeats), { placeholderFor: () => WITHHELD }).copy());
  }

  /** Only calling a function shows whether it returns a promise, and it must not be sent content to find that out. */
  #isLocal(rule: Rule): boolean {
    if (!this.#tried.has(rule) && !isSlow(rule.check)) {
      this.#tried.add(rule);
      runLocally({ ...rule, field: undefined }, ParsedValue.read("tool_output", PROBE_TEXT, {}), []);
    }
    return !isSlow(rule.check);
  }

  #caughtIn(root: Node, caught: Caught | undefined): Hit[] {
    if (!caught || !this.#anyRule) return [];
    const activeRule = { rule: this.#anyRule, enforced: true };
    return textsOf(root).flatMap((node) =>
      caught.find(node.text).map(({ start, end }) => hitOn(activeRule, root, {}, node, start, end)),
    );
  }
}

function runLocally(rule: Rule, parsed: ParsedValue, hits: Hit[], scans?: Scans): void {
  runRule({ rule, enforced: true }, parsed, hits, { local: true, scans })?.cancel();
}

function redactingEverywhere(rule: Rule): Rule {
  return { ...rule, action: "redact", when: undefined, namesTools: false, replacement: undefined };
}

/** About how many bytes a mark takes, apart from its type. */
const MARK_BYTES = 96;

/** A hit without its nodes. `node` counts the value's nodes in the order of `nodesOf`. */
interface Mark extends Pick<Hit, "rule" | "start" | "end"> {
  node: number;
  type: string | undefined;
  isField: boolean;
}

/**
 * A value and the places to redact in it, for a record that waits in a queue. It shares no memory with the request, the
 * caller's objects or a longer text, so `weight` is all that it keeps alive.
 */
export class ValueCopy {
  /** In bytes. */
  readonly weight: number;
  readonly value: unknown;
  readonly syntax: Syntax;
  readonly #marks: Mark[];

  /** `root` was read with `syntax`, and `hits` are on its nodes. */
  constructor(root: Node, syntax: Syntax, hits: readonly Hit[]) {
    const numbers = new Map(hits.length === 0 ? [] : nodesOf(root).map((node, number) => [node, number]));
    this.value = copyOf(root);
    this.syntax = syntax;
    this.#marks = hits.map(({ rule, start, end, node, match }) => {
      const type = detach(match.type);
      return { rule, start, end, type, node: numbers.get(node)!, isField: match.node !== undefined };
    });
    this.weight = this.#marks.reduce((sum, { type }) => sum + MARK_BYTES + 2 * (type?.length ?? 0), sizeOf(root));
  }

  /** The hits redact with a plain label: a check's own replacement may hold a part of what it replaces. */
  read(): { root: Node; hits: Hit[] } {
    const root = readValue(this.value, this.syntax, MAX_REWRITTEN_BYTES);
    const nodes = this.#marks.length === 0 ? [] : nodesOf(root);
    const hits = this.#marks.map(({ rule, start, end, type, isField, node: number }): Hit => {
      const node = nodes[number]!;
      const match = { type, node: isField ? node : undefined };
      return { ...hitOn({ rule, enforced: true }, root, match, node, start, end), action: "redact" };
    });
    return { root, hits };
  }
}

function nodesOf(node: Node, found: Node[] = []): Node[] {
  found.push(node);
  if (node.name) found.push(node.name);
  if (node.inner) nodesOf(node.inner, found);
  for (const child of node.children ?? []) nodesOf(child, found);
  return found;
}

/** Sizes are in characters, with a charge for each entry. */
const ENTRY_SIZE = 64;
const CONVERSATION_BUDGET = 128 * 1024;
const TOTAL_BUDGET = 4 * 1024 * 1024;

/** Values that are removed wherever they come again. */
export class Caught {
  readonly #values = new LiteralSearch();
  readonly #names = new KnownNames<undefined>();

  constructor(public size: number) {}

  add(hits: readonly Hit[]): void {
    for (const hit of hits) {
      for (const text of isSensitive(hit) ? caughtTexts(hit) : []) {
        if (hit.match.parts) {
          const before = this.#names.size;
          this.#names.add(detach(text), hit.match.parts, undefined);
          this.size += (this.#names.size - before) * (text.length + ENTRY_SIZE);
          // A value as short as "87" often means something else.
        } else if (text.length <= MAX_LITERAL_LENGTH && Buffer.byteLength(text) >= 3 && !this.#values.has(text)) {
          this.#values.add(detach(text));
          this.size += text.length + ENTRY_SIZE;
        }
        if (this.size > 2 * CONVERSATION_BUDGET) return;
      }
    }
  }

  find(text: string): Span[] {
    return [...this.#values.find(text), ...this.#names.find(text)];
  }
}

/**
 * What rules have lately caught in each conversation, in memory only. A model may repeat a field's value in prose,
 * where no check would know it, and it must stay out of logs there too.
 */
export class CaughtValues {
  readonly #byConversation = new LRUCache<string, Caught>({
    maxSize: TOTAL_BUDGET,
    sizeCalculation: ({ size }) => size,
  });

  of(conversation = ""): Caught | undefined {
    return this.#byConversation.peek(conversation);
  }

  remember(conversation = "", hits: readonly Hit[]): void {
    if (!hits.some(isSensitive)) return;
    const known = this.#byConversation.peek(conversation);
    const size = ENTRY_SIZE + `${conversation}`.length;
    const caught = known && known.size < CONVERSATION_BUDGET ? known : new Caught(size);
    caught.add(hits);
    this.#keep(conversation, caught);
  }

  /** Puts back what a conversation had. Returns false if it has been forgotten, and other values caught since. */
  recall(conversation: string, earlier: Caught): boolean {
    const current = this.#byConversation.peek(conversation) ?? earlier;
    this.#keep(conversation, current);
    // A full one gives way to the next in any case.
    return current === earlier || earlier.size >= CONVERSATION_BUDGET;
  }

  #keep(conversation: string, caught: Caught): void {
    // The cache measures an object only when it is added, so one that has grown is added anew.
    this.#byConversation.delete(conversation);
    this.#byConversation.set(detach(conversation), caught);
  }
}
