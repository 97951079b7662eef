/**
 * One value can be written in several ways: `pa"ss` in a `.env` file, `pa\"ss` in a JSON file, a number with or without
 * quotes. The model sees one placeholder for them all. So that a file is written back byte for byte, each spelling is
 * remembered with the text before it, and a placeholder gets the spelling whose surroundings it has.
 */

import { LayeredMap } from "../../layered-map.js";
import { decodeString, encodeString, holderOf, quoteOf, type Span, toSource } from "../../text/value/source-offsets.js";
import { keyOf, type Node } from "../../text/value/tree.js";

export const CONTEXT_LENGTH = 64;
export const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const MAX_SPELLINGS = 32;
/** Text that no format has to escape. */
const PLAIN = /^[\w @.+()-]*$/;

/** The part of a table entry that is needed here. */
interface HiddenValue {
  id: string;
  value: string;
  type: string | undefined;
}

interface Spelling {
  text: string;
  /** How many quoted strings it was escaped for. */
  depth: number;
  before: string;
}

/** A field that a numeric value has filled. */
interface Field {
  key: string | undefined;
  isNumber: boolean;
  before: string;
}

export interface SavedSpellings {
  texts: readonly Spelling[] | undefined;
  fields: readonly Field[] | undefined;
}

/** Where a span of a node's text stands in the text of another node. */
interface Place extends Span {
  node: Node;
  /** The quotes of the strings that were decoded on the way from `node` to the span, innermost first. */
  quotes: string[];
}

/** The span in the node itself, and in each string that the node was parsed from, up to `top`. */
export function placesOf(node: Node, { start, end }: Span, top?: Node): Place[] {
  const places: Place[] = [{ node, start, end, quotes: [] }];
  for (let at = places[0]!; at.node !== top && at.node.source !== undefined; places.push(at)) {
    at = {
      node: holderOf(at.node),
      start: toSource(at.node, at.start),
      end: toSource(at.node, at.end),
      quotes: at.node.kind === "string" ? [...at.quotes, quoteOf(at.node)] : at.quotes,
    };
  }
  return places;
}

export class Spellings {
  #texts = new LayeredMap<string, readonly Spelling[]>();
  /** Oldest first. */
  #fields = new LayeredMap<string, readonly Field[]>();

  copy(): Spellings {
    const copy = new Spellings();
    copy.#texts = this.#texts.copy();
    copy.#fields = this.#fields.copy();
    return copy;
  }

  save(entry: HiddenValue): SavedSpellings {
    return { texts: this.#texts.get(entry.id), fields: this.#fields.get(entry.id) };
  }

  load(entry: HiddenValue, { texts, fields }: SavedSpellings): void {
    if (texts) this.#texts.set(entry.id, texts);
    if (fields) this.#fields.set(entry.id, fields);
  }

  /** Notes how a value is written at this span. Returns the other texts by which it may come back. */
  note(entry: HiddenValue, node: Node, span: Span): string[] {
    const value = node.text.slice(span.start, span.end);
    const places = placesOf(node, span);
    const outermost = places.at(-1)!;
    // One birthday has one entry, however it is written.
    if (PLAIN.test(value) && outermost.end - outermost.start === value.length && entry.type !== "birthday") return [];

    const known = [...(this.#texts.get(entry.id) ?? [])];
    this.#texts.set(entry.id, known);
    const found = places.map(({ node: { text }, start, end, quotes }) => ({
      text: text.slice(start, end),
      depth: quotes.length,
      before: contextOf(text.slice(Math.max(0, start - CONTEXT_LENGTH), start)),
    }));
    for (const spelling of found) {
      const isNew = !known.some(({ text, before }) => text === spelling.text && before === spelling.before);
      if (isNew && known.length < MAX_SPELLINGS) known.push(spelling);
    }
    return [...found.map(({ text }) => text), decodeString(value), encodeString(value, '"')];
  }

  /** The texts that the value has been written as. */
  textsOf(entry: HiddenValue): string[] {
    return [entry.value, ...(this.#texts.get(entry.id) ?? []).map(({ text }) => text)];
  }

  /** Notes whether a field that holds nothing but the value is a number. */
  noteType(entry: HiddenValue, field: Node): void {
    if (!NUMBER.test(field.text)) return;
    const before = field.source?.slice(Math.max(0, field.start - CONTEXT_LENGTH), field.start) ?? "";
    const noted = { key: keyOf(field), isNumber: field.kind === "number", before };
    const earlier = this.#fields.get(entry.id);
    this.#fields.set(entry.id, earlier ? [...earlier.slice(1 - MAX_SPELLINGS), noted] : [noted]);
  }

  /**
   * Whether the value was a number under this key or, if the key is not known, under any. If it was also a string there,
   * the field with the most similar text before it decides, and then the later one.
   */
  wasNumber(entry: HiddenValue, key: string | undefined, textBefore = ""): boolean {
    const fields = this.#fields.get(entry.id) ?? [];
    if (key === undefined) return fields.some(({ isNumber }) => isNumber);
    let best = { isNumber: false, score: 0 };
    for (const { isNumber, before } of fields.filter((field) => field.key === key)) {
      const noted = contextOf(before);
      // The first field of a file has little before it, and all of that may also stand before a later one.
      const shared = commonEnding(contextOf(textBefore), noted).length;
      const score = shared + shared / (noted.length + 1);
      if (score >= best.score) best = { isNumber, score };
    }
    return best.isNumber;
  }

  /** The value as it should be written after this text, inside these quotes. */
  textFor(entry: HiddenValue, textBefore: string, quotes: readonly string[]): string {
    const before = contextOf(textBefore);
    let best = quotes.reduce(encodeString, entry.value);
    let bestScore = 0;
    for (const { text, depth, before: noted } of this.#texts.get(entry.id) ?? []) {
      const shared = commonEnding(before, noted);
      const hasSameDepth = depth === quotes.length;
      // A part of a file cannot be parsed, so its depth is not known. Then only the same quotes show that it was copied.
      const isCopied = /["'\\]/.test(shared) || (shared === noted && noted.length > CONTEXT_LENGTH / 2);
      const score = shared.length + (hasSameDepth ? 0.5 : 0);
      if ((hasSameDepth || isCopied) && score > bestScore && fitsInside(text, quotes.at(-1))) {
        best = text;
        bestScore = score;
      }
    }
    return best;
  }
}

/** Indentation often changes when a file is written again. */
function contextOf(textBefore: string): string {
  return textBefore.slice(-CONTEXT_LENGTH).replace(/[ \t]+/g, "");
}

function commonEnding(a: string, b: string): string {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return a.slice(a.length - length);
}

/** Whether the text can stand between these quotes without ending or breaking the string. */
function fitsInside(text: string, quote: string | undefined): boolean {
  if (quote === undefined) return true;
  const unescaped = text.replace(quote === '"' ? /\\["\\/bfnrtux]/g : /\\./g, "");
  return !unescaped.includes(quote) && !/[\\\n\r]/.test(unescaped);
}
