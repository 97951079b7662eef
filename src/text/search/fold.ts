import { LRUCache } from "lru-cache";
import hongKong from "opencc-js/dict/HKVariantsRev";
import traditional from "opencc-js/dict/TSCharacters";
import taiwan from "opencc-js/dict/TWVariantsRev";
import { pointAt } from "../surrogates.js";

/**
 * A text without its disguises: lower case, ordinary width, simplified Chinese, no invisible characters.
 * It lives in buffers that the next call to `fold` reuses, so take what you need before then.
 */
export interface Folded {
  /** UTF-16 units; only the first `length` count. */
  readonly codes: Uint16Array;
  readonly length: number;
  /** Where the character behind folded unit `index` starts in the original; at `length`, the original's length. */
  startOf(index: number): number;
  /** Where the character behind folded unit `end - 1` ends in the original. */
  endOf(end: number): number;
  /** The first folded unit that comes from `offset` or later in the original. */
  indexAt(offset: number): number;
  slice(start?: number, end?: number): string;
}

const KEPT_CAPACITY = 1 << 16;

// The one unit that a unit folds to. 0 means not looked up yet, or that it folds to more or fewer than one.
const simple = new Uint16Array(0x10000);
/** What the other characters fold to, by code point. */
const others = new LRUCache<number, string>({ max: 8192 });

function lookUp(point: number): string {
  let folded = others.get(point);
  if (folded !== undefined) return folded;
  folded = foldCharacter(String.fromCodePoint(point));
  const isWholeUnit = point > 0 && point <= 0xffff && (point & 0xf800) !== 0xd800;
  if (isWholeUnit && folded.length === 1) simple[point] = folded.charCodeAt(0);
  else others.set(point, folded);
  return folded;
}

class Folder implements Folded {
  codes = new Uint16Array(KEPT_CAPACITY);
  length = 0;
  original = "";
  /**
   * Units before this index sit where they did in the original, and need no entry in `starts`. That saves 30% of a word
   * search in English.
   */
  private aligned = 0;
  private starts = new Int32Array(KEPT_CAPACITY);

  load(text: string): void {
    this.original = text;
    if (text.length > this.codes.length || (this.codes.length > KEPT_CAPACITY && text.length < this.codes.length / 4)) {
      this.resize(Math.max(text.length, KEPT_CAPACITY), 0);
    }
    const { codes } = this;
    let at = 0;
    for (; at < text.length; at++) {
      const code = simple[text.charCodeAt(at)]!;
      if (code === 0) break;
      codes[at] = code;
    }
    this.aligned = at;
    this.length = at < text.length ? this.loadMapped(text, at) : at;
  }

  private loadMapped(text: string, from: number): number {
    let { codes, starts } = this;
    let length = from;
    for (let at = from; at < text.length; at++) {
      const code = simple[text.charCodeAt(at)]!;
      if (code !== 0) {
        codes[length] = code;
        starts[length++] = at;
        continue;
      }
      const point = pointAt(text, at);
      const folded = lookUp(point);
      const needed = length + folded.length + text.length - at;
      if (needed > codes.length) {
        this.resize(needed + (needed >> 1), length);
        ({ codes, starts } = this);
      }
      for (let unit = 0; unit < folded.length; unit++) {
        codes[length] = folded.charCodeAt(unit);
        starts[length++] = at;
      }
      if (point > 0xffff) at++;
    }
    return length;
  }

  private resize(capacity: number, keep: number): void {
    const { codes, starts } = this;
    this.codes = new Uint16Array(capacity);
    this.starts = new Int32Array(capacity);
    this.codes.set(codes.subarray(0, keep));
    this.starts.set(starts.subarray(0, keep));
  }

  startOf(index: number): number {
    if (index < this.aligned) return index;
    return index < this.length ? this.starts[index]! : this.original.length;
  }

  endOf(end: number): number {
    if (end <= this.aligned) return end;
    const start = this.starts[end - 1]!;
    return start + (pointAt(this.original, start) > 0xffff ? 2 : 1);
  }

  indexAt(offset: number): number {
    if (offset <= this.aligned) return offset;
    let index = this.aligned;
    while (index < this.length && this.starts[index]! < offset) index++;
    return index;
  }

  slice(start = 0, end = this.length): string {
    return Buffer.from(this.codes.buffer, start * 2, (end - start) * 2).toString("utf16le");
  }
}

const folder = new Folder();

/** Folds a text. The checks of one decision ask for the same text in turn, and share one pass. */
export function fold(text: string): Folded {
  if (text !== folder.original) folder.load(text);
  return folder;
}

// Zero-width and formatting characters, and the overlays that strike text through.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}|[\u0334-\u0338]/u;
// Decomposing a syllable would let one word match inside another's last letter.
const SYLLABLE = /[\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const APOSTROPHE = /[\u2018\u2019\u02bc]/;

let simpler: Map<string, string> | undefined;

function simplify(character: string): string {
  if (!simpler) {
    simpler = new Map([hongKong, taiwan, traditional].flatMap((pairs) => pairs.split("|").map(splitPair)));
    // Taiwan's table reads 么 as a variant of 幺, but it is far more often the simplified 麼.
    simpler.delete("么");
    // Hong Kong's table reads 户 as a variant of 戶, which would undo the step from 戶 to 户.
    for (const [from, to] of traditional.split("|").map(splitPair)) if (simpler.get(to) === from) simpler.delete(to);
  }
  // A regional variant takes two steps: to the standard traditional form, then to the simplified one.
  const once = simpler.get(character) ?? character;
  return simpler.get(once) ?? once;
}

function splitPair(pair: string): [string, string] {
  const [from, to] = pair.split(" ");
  return [from!, to!];
}

/** The form in which a character is compared: none, one or several characters. */
export function foldCharacter(character: string): string {
  if (INVISIBLE.test(character)) return "";
  if (APOSTROPHE.test(character)) return "'";
  const plain = character.normalize(SYLLABLE.test(character) ? "NFKC" : "NFKD").toLowerCase();
  if (plain === "ς") return "σ";
  return plain.charCodeAt(0) < 0x2e80 ? plain : simplify(plain);
}
