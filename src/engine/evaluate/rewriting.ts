import type { NamePart } from "../../checks/define.js";
import { byPrecedence } from "../../policy/rule.js";
import { splitsPair } from "../../text/surrogates.js";
import { type Edit, Rewrite } from "../../text/value/rewrite.js";
import type { Span } from "../../text/value/source-offsets.js";
import { isText, type Node, structureOf, textsOf } from "../../text/value/tree.js";
import type { TimeSlice } from "../../time-slice.js";
import { type Hit, hides } from "./hit.js";

/** A span of text to hide, with the hits that cover it. The winning hit's rule decides what replaces it. */
export interface HiddenSpan extends Span {
  node: Node;
  text: string;
  winner: Hit;
  hits: readonly Hit[];
  /** Present if the span is a person's name or, for a placeholder, one `part` of it. */
  name?: { text: string; parts: readonly NamePart[]; part?: NamePart };
}

export interface StandInEdit extends Edit {
  hidden: HiddenSpan;
}

export interface StandInWriter {
  placeholderFor(hidden: HiddenSpan): string;
  /** Called with the stand-ins that go into each text. */
  edited?(node: Node, edits: readonly StandInEdit[]): void;
}

/** The number that a file viewer puts before each line, which is no part of a value that spans lines. */
const LINE_NUMBER = /\r?\n *\d+(?:→|\t| ?\| ?|: )/g;

/** Collects every enforced rewrite among the hits, for a writer that keeps no record of them. */
export function rewriteFor(root: Node, hits: readonly Hit[], writer: Omit<StandInWriter, "edited">): Rewrite {
  const { rewrite, texts } = beginRewrite(root, hits, writer);
  for (const [node, found] of texts) rewrite.editAll(node, editsFor(node.text, found, writer));
  return withAppends(rewrite, hits);
}

/** The same for any writer, which may take a while over each placeholder. One value may need 300,000. */
export async function rewriteInSlices(
  root: Node,
  hits: readonly Hit[],
  writer: StandInWriter,
  slice: TimeSlice,
): Promise<Rewrite> {
  const { rewrite, texts } = beginRewrite(root, hits, writer);
  for (const [node, found] of texts) {
    const edits: StandInEdit[] = [];
    for (const hidden of spansToHide(node.text, found)) {
      if (slice.isOver) await slice.next();
      edits.push(editFor(node.text, hidden, writer));
    }
    rewrite.editAll(node, edits);
    writer.edited?.(node, edits);
  }
  return withAppends(rewrite, hits);
}

/** Redacts the nodes that go whole, and groups the hits that hide a span by their text. */
function beginRewrite(
  root: Node,
  hits: readonly Hit[],
  writer: StandInWriter,
): { rewrite: Rewrite; texts: Map<Node, Hit[]> } {
  const texts = new Map<Node, Hit[]>();
  const addSpan = (hit: Hit): void => {
    if (hit.start >= hit.end) return;
    const earlier = texts.get(hit.node);
    if (earlier) earlier.push(hit);
    else texts.set(hit.node, [hit]);
  };
  const wholes: Hit[] = [];
  for (const hit of hits) {
    if (!hit.enforced || !hides(hit)) continue;
    if (hit.start >= 0) addSpan(hit);
    else if (hit.action === "redact") wholes.push(hit);
    else for (const node of textsOf(hit.node)) addSpan({ ...hit, node, start: 0, end: node.text.length });
  }
  const rewrite = new Rewrite(root);
  // The winner comes last, and so replaces what the others put there.
  for (const hit of wholes.sort((a, b) => byPrecedence(b.rule, a.rule))) redactWhole(rewrite, hit, writer);
  return { rewrite, texts };
}

/** The edits that hide these hits in one text. */
export function editsFor(text: string, hits: Hit[], writer: StandInWriter): StandInEdit[] {
  return spansToHide(text, hits).map((hidden) => editFor(text, hidden, writer));
}

function editFor(text: string, hidden: HiddenSpan, writer: StandInWriter): StandInEdit {
  return { start: hidden.start, end: hidden.end, text: substitute(text, hidden, writer), hidden };
}

/** Joins each group of overlapping hits. The rule that takes precedence decides how the whole group is hidden. */
function spansToHide(text: string, hits: Hit[]): HiddenSpan[] {
  if (hits.length > 1) hits.sort((a, b) => a.start - b.start || b.end - a.end);
  const spans: HiddenSpan[] = [];
  for (let index = 0; index < hits.length; ) {
    const first = index;
    let winner = hits[index++]!;
    let { start, end } = winner;
    for (; index < hits.length && hits[index]!.start < end; index++) {
      const hit = hits[index]!;
      // A known name inside a longer value, such as a street's, says nothing of what that value is.
      const isInnerName = hit.known && hit.match.parts && hit.end <= end && hit.end - hit.start < end - start;
      end = Math.max(end, hit.end);
      if (byPrecedence(hit.rule, winner.rule) < 0 && !isInnerName) winner = hit;
    }
    // A check that counts in UTF-16 units may cut a character in two.
    if (start > (spans.at(-1)?.end ?? 0) && splitsPair(text, start)) start--;
    if (splitsPair(text, end) && hits[index]?.start !== end) end++;
    const run = hits.slice(first, index);
    const parts = winner.match.parts && partsOfName(run, { start, end });
    if (parts) {
      const whole = { start, end, node: winner.node, winner, hits: run, text: text.slice(start, end) };
      spans.push(...spansOfName(text, whole, parts));
      continue;
    }
    for (const span of winner.action === "pseudonymize" ? withoutLineNumbers(text, { start, end }) : [{ start, end }]) {
      // The fields are listed because a spread object takes several times the memory, and one text may have 300,000
      // spans.
      const { start: from, end: to } = span;
      spans.push({ start: from, end: to, node: winner.node, winner, hits: run, text: text.slice(from, to) });
    }
  }
  return spans;
}

/**
 * The parts of the name that fills a span. A check's own reading comes first, so that a text is split in the same way
 * whatever else is known by then. Names that only overlap are one part.
 */
function partsOfName(hits: readonly Hit[], { start, end }: Span): readonly NamePart[] | undefined {
  if (!hits.every(({ match }) => match.parts)) return undefined;
  const whole = hits.filter((hit) => hit.start === start && hit.end === end);
  return (
    (whole.find(({ known }) => !known) ?? whole[0])?.match.parts ?? [
      { start: 0, end: end - start, role: "name", isWord: false },
    ]
  );
}

/** Each part of a name gets a placeholder of its own, so that the model can fill `first_name` and `last_name`. */
function spansOfName(text: string, whole: HiddenSpan, parts: readonly NamePart[]): HiddenSpan[] {
  const name = { text: whole.text, parts };
  if (whole.winner.action !== "pseudonymize") return [{ ...whole, name }];
  return parts.map((part) => {
    const [start, end] = [whole.start + part.start, whole.start + part.end];
    return { ...whole, start, end, text: text.slice(start, end), name: { ...name, part } };
  });
}

/** Each numbered line of a value gets a placeholder of its own, so that the numbers are not written back into the file. */
function withoutLineNumbers(text: string, span: Span): Span[] {
  const value = text.slice(span.start, span.end);
  if (!value.includes("\n")) return [span];
  const lines: Span[] = [];
  let { start } = span;
  for (const { 0: number, index } of value.matchAll(LINE_NUMBER)) {
    lines.push({ start, end: span.start + index });
    start = span.start + index + number.length;
  }
  return [...lines, { start, end: span.end }].filter((line) => line.start < line.end);
}

function substitute(text: string, hidden: HiddenSpan, writer: StandInWriter): string {
  const { start, end, winner } = hidden;
  if (winner.action === "pseudonymize") return writer.placeholderFor(hidden);
  if (winner.action !== "mask") return labelOf(winner);
  const masked = mask(text.slice(winner.start, winner.end), winner.match.type);
  return "*".repeat(winner.start - start) + masked + "*".repeat(end - winner.end);
}

function labelOf({ match, rule }: Hit): string {
  const isNamed = match.type !== undefined && match.type !== "condition" && match.type !== "field";
  return match.replacement ?? rule.replacement ?? (isNamed ? `[${match.type!.toUpperCase()}]` : "[REDACTED]");
}

/**
 * Redacts a whole node. A field that the rule names is removed, and a text that the check matched is replaced by a
 * label.
 */
function redactWhole(rewrite: Rewrite, hit: Hit, writer: StandInWriter): void {
  const { node, match, rule } = hit;
  const structure = structureOf(node);
  const hasReplacement = (match.replacement ?? rule.replacement) !== undefined;
  const isContainer = structure.kind === "object" || structure.kind === "array";
  if (!hasReplacement && node.name && (match.node || !isText(structure))) rewrite.drop(node);
  else if (isContainer && !node.parent && (!hasReplacement || node.kind !== "string")) {
    for (const child of structure.children ?? []) rewrite.drop(child);
  } else if (node.parent?.name === node) rewrite.edit(node, { start: 0, end: node.text.length, text: labelOf(hit) });
  else {
    const span = { start: 0, end: node.text.length };
    rewrite.replace(node, labelOf(hit));
    writer.edited?.(node, [
      { ...span, text: labelOf(hit), hidden: { ...span, node, text: "", winner: hit, hits: [hit] } },
    ]);
  }
}

function withAppends(rewrite: Rewrite, hits: readonly Hit[]): Rewrite {
  const appends = hits.filter(({ enforced, action }) => enforced && action === "append");
  const added = new Map<Node, Set<string>>();
  for (const { rule, match, target } of appends.sort((a, b) => byPrecedence(a.rule, b.rule))) {
    const message = match.message ?? rule.message!;
    const { text } = target;
    const messages = added.get(target) ?? new Set();
    // A model that has seen the notice in its history may write it itself.
    if (messages.has(message) || text.trimEnd().endsWith(message.trim())) continue;
    const gap = (text === "" && messages.size === 0) || /^\s/.test(message) ? "" : "\n\n";
    rewrite.append(target, gap + message);
    added.set(target, messages.add(message));
  }
  return rewrite;
}

const SIGNIFICANT = /[\p{L}\p{N}]/u;
const SEPARATOR = /[\s.()（）+-]/;

/** Stars out the middle of a value, keeping the ends that people expect to see for its type. */
export function mask(text: string, type: string | undefined): string {
  const at = type === "email" ? text.search(/[@＠]/) : -1;
  if (at > 0) return `${at > 1 ? [...text][0] : ""}***${text.slice(at)}`;
  // These have a form of their own, by which a tool call that holds one is recognised.
  if (type === "address") return `${text.length > 5 ? [...text].slice(0, 3).join("") : ""}*****`;
  if (type === "birthday") return "****-**-**";
  // In a number, the spacing is kept. In anything else a symbol may be part of the secret.
  const isNumber =
    type === "phone" || type === "credit_card" || type === "cn_id" || type === "iban" || type === "us_ssn";
  const characters = [...text];
  const counts = (character: string): boolean => !isNumber || SIGNIFICANT.test(character) || !SEPARATOR.test(character);
  const length = characters.filter(counts).length;
  const [head, tail] = keptEnds(length, type);
  let seen = 0;
  return characters
    .map((character) => (counts(character) && ++seen > head && seen <= length - tail ? "*" : character))
    .join("");
}

function keptEnds(length: number, type: string | undefined): [number, number] {
  if (type === "phone" && length >= 11) return [Math.min(length - 8, 5), 4];
  if ((type === "credit_card" || type === "iban") && length >= 13) return [4, 4];
  if ((type === "phone" || type === "us_ssn") && length >= 8) return [0, 4];
  if (type === "secret") return length >= 24 ? [3, 4] : [0, 0];
  if (type === "ip_address") return [3, 0];
  if (type === "name") return [length > 1 ? 1 : 0, 0];
  if (type === "one_time_code") return [0, 0];
  if (length >= 11) return [3, 4];
  if (length >= 8) return [2, 2];
  return length >= 4 ? [1, 1] : [0, 0];
}
