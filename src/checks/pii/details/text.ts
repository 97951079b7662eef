/** The form of a text in which details are searched for, and the helpers that their patterns share. */

import { foldCharacter } from "../../../text/search/fold.js";
import { firstEndingAfter, type Span } from "../../../text/value/source-offsets.js";
import type { NamePart } from "../../define.js";
import type { DetailType } from "../types.js";

export interface Detail extends Span {
  type: DetailType;
  parts?: readonly NamePart[];
  needsHistory?: true;
}

export const HAN = String.raw`\u3400-\u9fff`;
const IS_HAN = new RegExp(`[${HAN}]`);

export function hasHan(text: string): boolean {
  return IS_HAN.test(text);
}

export function isHanAt(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code >= 0x3400 && code <= 0x9fff;
}

/** What is known of a text, apart from its words. */
export interface Setting {
  /** It answers a question for this kind of detail. */
  isAsked: boolean;
  /** It is a message, and no field of a record. */
  isProse: boolean;
  /** It cannot be a window on a stream, so all of it may be weighed. */
  isWhole: boolean;
}

/** These private-use characters cover what has been found, so that later patterns can tell what a name stands beside. */
export const CONTACT = "\ue000";
export const ADDRESS = "\ue001";
export const OTHER_VALUE = "\ue002";

/** The plain form of each UTF-16 unit. 0 means that it has not been looked up yet. */
const plainForms = new Uint16Array(0x10000);
const MARKS = { "·": "•・‧∙", "-": "‐‑‒–—−", '"': "“”", "\ufffd": CONTACT + ADDRESS + OTHER_VALUE };
for (const [plain, others] of Object.entries(MARKS)) {
  for (const other of others) plainForms[other.charCodeAt(0)] = plain.charCodeAt(0);
}

function lookUp(unit: number): number {
  const character = String.fromCharCode(unit);
  const folded = /\p{Lu}|\p{Ll}/u.test(character) ? character.normalize("NFKC") : foldCharacter(character);
  plainForms[unit] = folded.length === 1 ? folded.charCodeAt(0) : unit;
  return plainForms[unit]!;
}

function withPlainForms(text: string): string {
  const bytes = Buffer.allocUnsafe(2 * text.length);
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    bytes.writeUInt16LE(plainForms[unit] || lookUp(unit), 2 * at);
  }
  return bytes.toString("utf16le");
}

/**
 * The text in ordinary width and simplified Chinese. Its length and letter case are kept. A full stop that cannot be an
 * abbreviation's becomes `。`, which no pattern reads past.
 */
export function plainText(text: string): string {
  return (/[\u0080-\uffff]/.test(text) ? withPlainForms(text) : text).replace(/\.(?<=[a-z]{5}\.)(?=\s)/g, "。");
}

/** The text with each of these spans, which are in order, covered by a character. */
export function covered<Item extends Span>(
  text: string,
  spans: readonly Item[],
  cover: (span: Item) => string,
): string {
  let [result, at] = ["", 0];
  for (const span of spans) {
    result += text.slice(at, span.start) + cover(span).repeat(span.end - span.start);
    at = span.end;
  }
  return result + text.slice(at);
}

/** Alternatives from a list that is separated by white space. `_` stands for a space. */
export function oneOf(list: string): string {
  return `(?:${list.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;
}

export type PlaceTest = (text: string, at: number) => boolean;

/** Tests whether a pattern matches the text that begins at an offset. */
export function startsWith(source: string, flags = "i"): PlaceTest {
  // Every guard loads these patterns for its scrubber, and many never use them.
  let pattern: RegExp | undefined;
  return (text, at) => {
    pattern ??= new RegExp(source, `${flags}y`);
    pattern.lastIndex = at;
    return pattern.test(text);
  };
}

/** Tests whether a pattern matches the text that ends at an offset. */
export function endsWith(source: string, flags = "i"): PlaceTest {
  return startsWith(`(?<=${source})`, flags);
}

/** What a sticky pattern matches at an offset. */
export function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** The matches of a global pattern that pass a test. Unlike `matchAll`, it does not copy the pattern for each text. */
export function spansOf(
  pattern: RegExp,
  text: string,
  test: (span: Span, value: string) => boolean = () => true,
): Span[] {
  const spans: Span[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const span = { start: match.index, end: match.index + match[0].length };
    if (test(span, match[0])) spans.push(span);
  }
  return spans;
}

/** The spans in order, with those that overlap joined. */
export function merged<Item extends Span>(spans: Item[]): Item[] {
  const result: Item[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}

/** Tests whether a span overlaps one of these, which are in order. */
export function overlapTest(spans: readonly Span[]): (span: Span) => boolean {
  return ({ start, end }) => (spans[firstEndingAfter(spans, start)]?.start ?? end) < end;
}

/** What may stand between a word and the value that it names: `passport number is`, `护照号码为：`, `"dob": "`. */
export const CONNECTING = String.raw`(?:[ \t:=#"'*|,_()\[\]【】「」<>\\-]|\r?\n(?![\r\n])|\b(?:no|num|nr)\b\.?|'s|${oneOf(`numbers? is was are
  it to as should_be reads id 号码? 编号 [账帐]号 就?是 系 为 如下 [改换]成 改为 更?新的 填的? 写的? 吧 呢`)}){0,10}`;
