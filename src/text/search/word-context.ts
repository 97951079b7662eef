/** Tells a listed word from the same characters met by accident, by the text on each side of it. */

import { LRUCache } from "lru-cache";
import { classOf, IDEOGRAPH } from "./character-class.js";
import type { Folded } from "./fold.js";

/** How many characters on each side of a hit can decide about it. */
export const CONTEXT_LENGTH = 4;

const DOT = 0x2e;
/** A longer number is an account or a phone, which people do write in groups. */
const SHORT_NUMBER = /^\D*\d{1,4}\D*$/;
const SPLIT_NUMBER = /\d[^\d*]+\d/;

let segmenter: Intl.Segmenter | undefined;

function segmentsOf(text: string): Intl.Segments {
  segmenter ??= new Intl.Segmenter("zh", { granularity: "word" });
  return segmenter.segment(text);
}

/** Whether the dictionary reads a text as one word. */
export function isOneWord(text: string): boolean {
  return segmentsOf(text).containing(0)!.segment === text;
}

const pairs = new LRUCache<number, boolean>({ max: 32_768 });

function isPairOneWord(codes: Uint16Array, at: number): boolean {
  const key = (codes[at]! << 16) | codes[at + 1]!;
  let isWord = pairs.get(key);
  if (isWord === undefined) {
    isWord = isOneWord(String.fromCharCode(codes[at]!, codes[at + 1]!));
    pairs.set(key, isWord);
  }
  return isWord;
}

export function isDigit(code: number | undefined): boolean {
  return code! >= 0x30 && code! <= 0x39;
}

/** The surroundings of the hit from `start` to `end` in a folded text. */
export class WordContext {
  /** Whether an answer depended on where the text ends, so that more text could change it. */
  reachedEnd = false;

  constructor(
    private readonly folded: Folded,
    private readonly start: number,
    private readonly end: number,
  ) {}

  /** Whether a listed `69` was met in `6.9`, `6-9`, `3.69` or `69.5`. */
  isOtherNumber(listed: string): boolean {
    const { folded, start, end } = this;
    if (!SHORT_NUMBER.test(listed.normalize("NFKD"))) return false;
    const written = folded.slice(start, end);
    if (SPLIT_NUMBER.test(written)) return true;
    if (!/^\d+$/.test(written)) return false;
    if (this.codeAt(start - 1) === DOT && isDigit(this.codeAt(start - 2))) return true;
    return this.codeAt(end) === DOT && isDigit(this.codeAt(end + 1));
  }

  /**
   * Whether the hit is the end of one word and the beginning of the next, as 消协 is in 取消协议. One cut word is not
   * enough: the dictionary reads 代开发票 as 代/开发/票.
   */
  straddlesWords(): boolean {
    if (!this.isIdeograph(this.start - 1) || !this.isIdeograph(this.end)) return false;
    // Segmenting takes 7 µs, ten times the rest of a hit, so it first needs a sign of a word across one of the ends.
    // Fewer than one in a thousand pairs of words in ordinary messages give none.
    const { codes } = this.folded;
    if (!isPairOneWord(codes, this.start - 1) && !isPairOneWord(codes, this.end - 1)) return false;
    const { first, last } = this.outerWords();
    if (first.start === this.start || last.end === this.end || first.end > last.start) return false;
    return !/[\p{L}\p{N}]/u.test(this.folded.slice(first.end, last.start));
  }

  /** Whether the hit begins or ends inside a word. */
  cutsWord(): boolean {
    const { first, last } = this.outerWords();
    return first.start < this.start || last.end > this.end;
  }

  /**
   * Whether a hit of one character is in a word that cannot be written with the listed one. 幹 and 乾 both fold to 干,
   * but 饼干 has nothing to do with 幹. 手枪 can be written 手槍.
   */
  isOtherCharacter(listed: string): boolean {
    const { folded, start, end } = this;
    const { first } = this.outerWords();
    return (
      first.end - first.start > 1 &&
      !isOneWord(folded.slice(first.start, start) + listed + folded.slice(end, first.end))
    );
  }

  /** The words that hold the hit's first and last characters. */
  private outerWords(): Record<"first" | "last", { start: number; end: number }> {
    let [from, to] = [this.start, this.end];
    while (this.isIdeograph(from - 1)) from--;
    while (this.isIdeograph(to)) to++;
    const segments = segmentsOf(this.folded.slice(from, to));
    const wordAt = (at: number): { start: number; end: number } => {
      const { index, segment } = segments.containing(at - from)!;
      return { start: from + index, end: from + index + segment.length };
    };
    return { first: wordAt(this.start), last: wordAt(this.end - 1) };
  }

  private isIdeograph(at: number): boolean {
    const code = this.codeAt(at);
    return code !== undefined && classOf(code) === IDEOGRAPH;
  }

  private codeAt(at: number): number | undefined {
    const { folded, start, end } = this;
    // A stream keeps a fixed part of the original text, however much of that is invisible.
    if (at < 0 || at >= end + CONTEXT_LENGTH || folded.startOf(at) < folded.startOf(start) - CONTEXT_LENGTH) return;
    if (at < folded.length) return folded.codes[at];
    this.reachedEnd = true;
  }
}
