/**
 * Finds a known name where it comes again: whole or in part, and in any letter case. Names need a search of their own,
 * because they are short, and many are also everyday words.
 */

import type { NamePart } from "../../checks/define.js";
import { LayeredMap } from "../../layered-map.js";
import { LiteralSearch } from "../../text/search/literal-search.js";
import type { Span } from "../../text/value/source-offsets.js";

const HAN = /[\u3400-\u9fff]/;
const WORD = /[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}\p{M}]*/gu;
const FIRST_WORD = /^[\p{Lu}\p{Ll}\p{M}]+/u;
/** In `mia_li_3668`, `mia.li@…` and `/home/mia` the letters belong to an id, which the agent has to work with. */
const ID_BEFORE = /(?:[A-Za-z\d]_|[\d@]|[a-z\d][./-])$/;
const ID_AFTER = /^(?:[\p{Lu}\p{Ll}\p{M}\d@]|_[A-Za-z\d]|[./][a-z\d]|-\d)/u;
/** The last two characters of a part, and what may stand before the next: only an initial has a full stop. */
const BETWEEN_PARTS = /^(?:\p{L}{1,2}(?:,? |\/)|\p{L}\. )$/u;
/** Keys whose value is no person, even if it reads like one: Brown, Austin, June. */
const OTHER_KEY = /(?:colou?r|city|state|country|month|brand|material|style)$/i;

const MONTH = /^(?:April|May|June|August)$/;
const DATE_BEFORE = /(?:\d(?:st|nd|rd|th)?|\b(?:in|of|since|until|early|late|next|last|this)) $/i;
const SENTENCE_START = /(?:^|[.!?\n]) ?$/;
/** "Will you…", "Mark the order…", "He said…". */
const OPENS_SENTENCE =
  /^(?:\p{L}+ (?:I|you|we|it|he|she|they|me|the|an?|this|that|these|those|there|my|your|our)\b|(?:He|An|Do|So|To|No|My|You) [a-z])/u;

/** A name in a text. `source` is what was given with the name that it repeats. */
export interface FoundName<Source> extends Span {
  parts: readonly NamePart[];
  source: Source;
  /** The same text may well mean something else, outside the model's own words. */
  doubtful: boolean;
}

type Known<Source> = Omit<FoundName<Source>, keyof Span>;

export class KnownNames<Source> {
  #chinese = new LayeredMap<string, Known<Source>>();
  #chineseSearch = new LiteralSearch();
  /** A record gives a family name and a given name apart, and a later text may join them. */
  #lastChinesePart: { text: string; part: NamePart } | undefined;
  /** Parts in other scripts, in lower case, and the ways in which they were written. */
  #parts = new LayeredMap<string, Known<Source>>();
  #written = new LayeredMap<string, true>();
  /** For the first word of a part, the lengths of the parts that begin with it, longest first. */
  #lengths = new LayeredMap<string, readonly number[]>();

  copy(): KnownNames<Source> {
    const copy = new KnownNames<Source>();
    copy.#chinese = this.#chinese.copy();
    copy.#chineseSearch = this.#chineseSearch.copy();
    copy.#lastChinesePart = this.#lastChinesePart;
    copy.#parts = this.#parts.copy();
    copy.#written = this.#written.copy();
    copy.#lengths = this.#lengths.copy();
    return copy;
  }

  get size(): number {
    return this.#chinese.size + this.#written.size;
  }

  add(name: string, parts: readonly NamePart[], source: Source, doubtful = false): void {
    const pieces = parts.map((part) => ({ text: name.slice(part.start, part.end), part }));
    if (!HAN.test(name)) {
      for (const { text, part } of pieces) this.#addPart(text, part, source, doubtful);
      return;
    }
    if (parts.length > 1) this.#addChinese(name, { parts, source, doubtful });
    for (const { text, part } of pieces)
      this.#addChinese(text, {
        parts: [placed(part, 0, text)],
        source,
        doubtful: doubtful || (part.isWord && text.length > 1),
      });

    const pair = pieces.length === 1 && this.#lastChinesePart ? [this.#lastChinesePart, pieces[0]!] : pieces;
    const [family, given] = ["family_name", "given_name"].map((role) => pair.find(({ part }) => part.role === role));
    this.#lastChinesePart = pieces.length === 1 && !(family && given) ? pieces[0] : undefined;
    if (!family || !given) return;
    for (const [first, gap, second] of [
      [family, "", given],
      [family, " ", given],
      [given, " ", family],
    ] as const) {
      const joined = [
        placed(first.part, 0, first.text),
        placed(second.part, first.text.length + gap.length, second.text),
      ];
      this.#addChinese(first.text + gap + second.text, { parts: joined, source, doubtful });
    }
  }

  /** `key` is the key above the text, if it is a field of a structure. */
  find(text: string, key = ""): FoundName<Source>[] {
    if (this.size === 0) return [];
    // One character is a name only if it is all that a field holds.
    const spans =
      text.length === 1 && this.#chinese.has(text) ? [{ start: 0, end: 1 }] : this.#chineseSearch.find(text);
    const found = [
      ...spans.map((span) => ({ ...span, ...this.#chinese.get(text.slice(span.start, span.end))! })),
      ...this.#partsIn(text),
    ];
    return found.length === 1 && found[0]!.end - found[0]!.start === text.length && OTHER_KEY.test(key) ? [] : found;
  }

  #addChinese(text: string, known: Known<Source>): void {
    if (this.#chinese.get(text)?.doubtful === false) return;
    this.#chinese.set(text, known);
    this.#chineseSearch.add(text);
  }

  #addPart(text: string, part: NamePart, source: Source, doubtful: boolean): void {
    const lowerCase = text.toLowerCase();
    const firstWord = FIRST_WORD.exec(lowerCase)?.[0];
    if (!firstWord) return;
    this.#written.set(text, true);
    if (this.#parts.get(lowerCase)?.doubtful === false) return;
    this.#parts.set(lowerCase, { parts: [placed(part, 0, text)], source, doubtful });
    const lengths = new Set(this.#lengths.get(firstWord)).add(text.length);
    this.#lengths.set(
      firstWord,
      [...lengths].sort((a, b) => b - a),
    );
    // Mary Jane may later be Mary, and van der Berg may be Berg.
    const words = text.split(/[ -]/).filter((word) => word !== text && /^\p{Lu}.{2}/u.test(word));
    for (const word of words) this.#addPart(word, { ...part, isWord: true }, source, doubtful);
  }

  #partsIn(text: string): FoundName<Source>[] {
    const candidates: FoundName<Source>[] = [];
    for (const { 0: word, index: start } of this.#parts.size > 0 ? text.matchAll(WORD) : []) {
      const lengths = this.#lengths.get(word.toLowerCase());
      if (!lengths || start < (candidates.at(-1)?.end ?? 0)) continue;
      // JSON that has not been parsed has its line breaks as `\n`, so only a part in lower case can follow `/` or `-` in an id.
      const before = text.slice(Math.max(0, start - 2), start);
      if (ID_BEFORE.test(before) && (before.endsWith("_") || word === word.toLowerCase())) continue;
      for (const length of lengths) {
        const end = start + length;
        const known = end <= text.length && this.#parts.get(text.slice(start, end).toLowerCase());
        if (!known || ID_AFTER.test(text.slice(end, end + 2))) continue;
        candidates.push({ ...known, start, end });
        break;
      }
    }
    const isJoined = (a: Span | undefined, b: Span | undefined): boolean =>
      !!a && !!b && b.start - a.end < 3 && BETWEEN_PARTS.test(text.slice(Math.max(a.start, a.end - 2), b.start));
    return candidates.flatMap((found, index) => {
      if (!found.parts[0]!.isWord || isJoined(candidates[index - 1], found) || isJoined(found, candidates[index + 1]))
        return found;
      const written = text.slice(found.start, found.end);
      if (written.length < 2 || isUsedAsWord(text, found)) return [];
      if (/^\p{Lu}\p{Ll}/u.test(written)) return found;
      return this.#written.has(written)
        ? { ...found, doubtful: found.doubtful || written === written.toLowerCase() }
        : [];
    });
  }
}

function placed(part: NamePart, start: number, text: string): NamePart {
  return { ...part, start, end: start + text.length };
}

function isUsedAsWord(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 8), start);
  if (MONTH.test(text.slice(start, end)) && (DATE_BEFORE.test(before) || /^ \d/.test(text.slice(end, end + 2))))
    return true;
  return SENTENCE_START.test(before) && OPENS_SENTENCE.test(text.slice(start, end + 8));
}
