import { LayeredMap } from "../../layered-map.js";
import type { Span } from "../value/source-offsets.js";

/** Values of any length would make the search quadratic. */
export const MAX_LITERAL_LENGTH = 4096;

/** Finds exact values, from a set that grows as it is used, wherever they do not split a Latin word or a number. */
export class LiteralSearch {
  #values = new LayeredMap<string, true>();
  /** For the first two units of a value, the lengths of the values that begin so, longest first. */
  #lengths = new LayeredMap<number, readonly number[]>();
  /** A bit for the low five bits of each such pair. Most positions of a text fail this test, and need no look-up. */
  #pairs: number[] | undefined;

  copy(): LiteralSearch {
    const copy = new LiteralSearch();
    copy.#values = this.#values.copy();
    copy.#lengths = this.#lengths.copy();
    copy.#pairs = this.#pairs?.slice();
    return copy;
  }

  has(value: string): boolean {
    return this.#values.has(value);
  }

  add(value: string): void {
    if (value.length < 2 || value.length > MAX_LITERAL_LENGTH) return;
    this.#values.set(value, true);
    const head = headOf(value, 0);
    const lengths = this.#lengths.get(head) ?? [];
    if (lengths.includes(value.length)) return;
    this.#lengths.set(
      head,
      [...lengths, value.length].sort((a, b) => b - a),
    );
    this.#pairs ??= new Array<number>(32).fill(0);
    this.#pairs[value.charCodeAt(0) & 31]! |= 1 << (value.charCodeAt(1) & 31);
  }

  /** With `anywhere`, a value may also be a part of a word or a number. */
  find(text: string, anywhere = false): Span[] {
    const found: Span[] = [];
    const pairs = this.#pairs;
    if (!pairs) return found;
    for (let start = 0; start + 1 < text.length; start++) {
      if ((pairs[text.charCodeAt(start) & 31]! & (1 << (text.charCodeAt(start + 1) & 31))) === 0) continue;
      const lengths = this.#lengths.get(headOf(text, start));
      if (!lengths || (!anywhere && splitsWord(text, start))) continue;
      for (const length of lengths) {
        const end = start + length;
        if (end > text.length || (!anywhere && splitsWord(text, end)) || !this.#values.has(text.slice(start, end)))
          continue;
        found.push({ start, end });
        start = end - 1;
        break;
      }
    }
    return found;
  }
}

function headOf(text: string, at: number): number {
  return (text.charCodeAt(at) << 14) ^ text.charCodeAt(at + 1);
}

export function splitsWord(text: string, at: number): boolean {
  return at > 0 && at < text.length && isAlphanumeric(text.charCodeAt(at - 1)) && isAlphanumeric(text.charCodeAt(at));
}

function isAlphanumeric(code: number): boolean {
  return (code >= 0x30 && code <= 0x39) || (code >= 0x41 && code <= 0x5a) || (code >= 0x61 && code <= 0x7a);
}
