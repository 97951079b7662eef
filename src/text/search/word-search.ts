import type { Span } from "../value/source-offsets.js";
import {
  classOf,
  IDEOGRAPH,
  isCellBorder,
  LETTER,
  LINE_BREAK,
  MAX_PADDING,
  PUNCTUATION,
  SPACER,
} from "./character-class.js";
import { type Folded, fold } from "./fold.js";
import type { SoundSearch } from "./sound-search.js";
import { isDigit, WordContext } from "./word-context.js";
import { WordPrefilter } from "./word-prefilter.js";
import {
  ENDS_EXCEPTION,
  ENDS_WORD,
  LEADS_ON,
  LEADS_TO_IDEOGRAPH,
  LEADS_TO_LETTER,
  LEADS_TO_OTHER,
  ROOT,
  WordTrie,
} from "./word-trie.js";

/** With `MAX_PADDING`, this bounds the work at each position, which keeps a search linear in the text. */
export const MAX_WORD_LENGTH = 256;

const TAB = 0x09;
const SPACE = 0x20;
const DOT = 0x2e;

// How a Latin word has been written so far. `b e t` is a word and so is `bet`, but `be t` is two.
const JOINED = 1;
const SPACED = 2;

export class WordMatch implements Span {
  readonly #wordNode: number;
  readonly #listed: ReadonlyMap<number, string>;

  constructor(
    readonly start: number,
    readonly end: number,
    wordNode: number,
    listed: ReadonlyMap<number, string>,
  ) {
    this.#wordNode = wordNode;
    this.#listed = listed;
  }

  /** The word as it was listed. Looking it up only on demand saves a quarter of the time on a text full of matches. */
  get word(): string {
    return this.#listed.get(this.#wordNode)!;
  }
}

export interface WordSearchOptions {
  /** Report a Chinese word even where it is made of parts of other words. */
  anywhere: boolean;
  sounds: SoundSearch | undefined;
}

/** The form in which a listed word is stored: folded, with single spaces, and no plain ones beside Chinese. */
export function normalizeWord(word: string): string {
  const folded = fold(word).slice().trim();
  return folded.replace(/\s+/g, (gap: string, at: number) => {
    const sides = [folded.charCodeAt(at - 1), folded.charCodeAt(at + gap.length)];
    return /^ +$/.test(gap) && sides.some((code) => classOf(code) === IDEOGRAPH) ? "" : " ";
  });
}

/**
 * Finds listed words through folding and padding, by walking a trie from each place where one may start. Padding makes
 * a match depend on where it began, which an automaton with failure links forgets.
 */
export class WordSearch {
  private readonly trie: WordTrie;
  private readonly prefilter: WordPrefilter;
  private readonly listed = new Map<number, string>();

  // The text being searched, and what the walk from the current position has found in it.
  private folded!: Folded;
  private text = "";
  private start = 0;
  private wordEnd = 0;
  private wordNode = ROOT;
  private exceptionEnd = 0;
  private reachedEnd = false;

  /**
   * `words` maps each normalized word to its listed form. A word inside one of the normalized `exceptions` is not a
   * match.
   */
  constructor(
    words: ReadonlyMap<string, string>,
    exceptions: readonly string[],
    private readonly options: WordSearchOptions,
  ) {
    const marks = new Map<string, number>();
    for (const word of words.keys()) marks.set(word, ENDS_WORD);
    for (const phrase of exceptions) marks.set(phrase, (marks.get(phrase) ?? 0) | ENDS_EXCEPTION);
    this.prefilter = new WordPrefilter([...marks.keys()]);
    this.trie = new WordTrie(marks);
    for (const [word, listed] of words) this.listed.set(this.trie.endOf(word), listed);
  }

  /** The words from `from` on, leaving out any that lies inside another or inside an exception. */
  find(text: string, from: number): WordMatch[] {
    const found: WordMatch[] = [];
    this.search(text, from, found);
    return found;
  }

  /** Where the part of the text begins whose words depend on what comes next. */
  unsettledFrom(text: string, from: number): number {
    return Math.max(from, this.search(text, from, undefined));
  }

  /** Fills `found`; without it, stops at the first walk that more text could change, and returns where to resume. */
  private search(text: string, from: number, found: WordMatch[] | undefined): number {
    const folded = fold(text);
    const { codes, length } = folded;
    const { trie, prefilter } = this;
    const { sounds } = this.options;
    this.folded = folded;
    this.text = text;
    let coveredFrom = 0;
    let coveredTo = 0;
    const begin = folded.indexAt(from);
    for (const at of sounds ? wordStarts(folded, begin) : prefilter.placesIn(codes, begin, length)) {
      const first = trie.first(codes[at]!);
      if (first === ROOT && !sounds) continue;

      this.start = at;
      this.wordEnd = this.exceptionEnd = 0;
      this.reachedEnd = false;
      this.walk(first, at + 1, classOf(codes[at]!), 0);
      if (sounds) this.noteSounds(sounds);
      if (at >= coveredTo) coveredFrom = at;
      if (!found && this.reachedEnd) return folded.startOf(coveredFrom);
      coveredTo = Math.max(coveredTo, this.exceptionEnd);
      if (this.wordEnd > coveredTo) {
        coveredTo = this.wordEnd;
        found?.push(new WordMatch(folded.startOf(at), folded.endOf(coveredTo), this.wordNode, this.listed));
      }
    }
    // Invisible characters at the end wait, so that the letter before them stays in view.
    return folded.endOf(length);
  }

  /** Goes on from `start`, the node for the text before `from`, whose last character was of class `last`. */
  private walk(start: number, from: number, last: number, style: number): void {
    const { trie } = this;
    const { codes, length } = this.folded;
    let node = start;
    for (let at = from; node !== ROOT; at++) {
      const marks = trie.marks(node);
      if (at === length) {
        this.reachedEnd ||= last === LETTER || (marks & LEADS_ON) !== 0;
        this.note(node, marks, at);
        return;
      }
      const code = codes[at]!;
      const kind = classOf(code);
      if (kind === LETTER && last === LETTER) {
        if (style & SPACED) return;
        style = JOINED;
      } else {
        this.note(node, marks, at);
        if (kind > IDEOGRAPH) {
          if (marks & LEADS_ON) this.cross(node, marks, at, last, style);
          return;
        }
      }
      node = trie.next(node, code);
      last = kind;
    }
  }

  private note(node: number, marks: number, end: number): void {
    if (marks & ENDS_EXCEPTION && end > this.exceptionEnd) this.exceptionEnd = end;
    if (marks & ENDS_WORD && end > this.wordEnd && !this.isAccident(node, end)) {
      this.wordEnd = end;
      this.wordNode = node;
    }
  }

  /** Whether the characters of a listed word belong to other words or numbers here. */
  private isAccident(node: number, end: number): boolean {
    const { folded, start } = this;
    const [first, last] = [folded.codes[start]!, folded.codes[end - 1]!];
    const isNumber = isDigit(first) || isDigit(last);
    if (!isNumber && (this.options.anywhere || classOf(first) !== IDEOGRAPH || classOf(last) !== IDEOGRAPH))
      return false;

    const context = new WordContext(folded, start, end);
    let isAccident = false;
    if (isNumber) isAccident = context.isOtherNumber(this.listed.get(node)!);
    else if (end - start > 1) isAccident = context.straddlesWords();
    else {
      const listed = this.listed.get(node)!;
      const isFolded = listed.charCodeAt(0) !== first && !this.text.startsWith(listed, folded.startOf(start));
      isAccident = isFolded && context.isOtherCharacter(listed);
    }
    this.reachedEnd ||= context.reachedEnd;
    return isAccident;
  }

  private noteSounds(sounds: SoundSearch): void {
    const { folded, start } = this;
    for (const { end, word } of sounds.matchesAt(folded, start)) {
      const written = folded.slice(start, end);
      if (end <= this.wordEnd || written === word) continue;
      // So much ordinary Chinese sounds alike that a sound needs more proof than a spelling.
      const context = new WordContext(folded, start, end);
      if (this.options.anywhere || !(context.cutsWord() || sounds.isOtherWord(written, word))) {
        this.wordEnd = end;
        this.wordNode = this.trie.endOf(word);
      }
      this.reachedEnd ||= context.reachedEnd;
    }
    this.reachedEnd ||= sounds.reachedEnd;
  }

  /** Goes on at a character that is no letter: as part of the word (`c++`), as a phrase's space, or as padding. */
  private cross(node: number, marks: number, at: number, last: number, style: number): void {
    const { trie } = this;
    const { codes, length } = this.folded;
    if (marks & LEADS_TO_OTHER && codes[at] !== SPACE) {
      this.walk(trie.next(node, codes[at]!), at + 1, classOf(codes[at]!), 0);
    }

    let end = at;
    let seen = 0;
    for (; end < length && classOf(codes[end]!) > IDEOGRAPH; end++) {
      const kind = classOf(codes[end]!);
      const endsSentence = end > at && codes[end - 1] === DOT && (codes[end] === DOT || codes[end]! <= SPACE);
      if (endsSentence || end - at === MAX_PADDING) return;
      // After a space, a listed phrase may go on with a symbol or a bracket: `only $5`.
      if (marks & LEADS_TO_OTHER && end > at && isBlank(codes[end - 1]!)) {
        this.afterSpace(node, end);
        // Beside Chinese, that space is not stored.
        if (last === IDEOGRAPH && !isBlank(codes[end]!)) this.walk(trie.next(node, codes[end]!), end + 1, kind, 0);
      }
      if (kind === PUNCTUATION || (isCellBorder(codes[end]!) && codes[end] !== TAB)) return;
      // Like a line break, a tab may be the space of a phrase, but pads no word.
      seen |= 1 << (codes[end] === TAB ? LINE_BREAK : kind);
    }
    if (end === length) {
      this.reachedEnd = true;
      return;
    }
    if (marks & LEADS_TO_OTHER) this.afterSpace(node, end);
    if (seen & (1 << LINE_BREAK)) return;

    const kind = classOf(codes[end]!);
    const spaced = kind === LETTER && last === LETTER && (seen & (1 << SPACER)) !== 0;
    if ((spaced && style & JOINED) || !(marks & (kind === LETTER ? LEADS_TO_LETTER : LEADS_TO_IDEOGRAPH))) return;
    this.walk(trie.next(node, codes[end]!), end + 1, kind, spaced ? SPACED : kind === last ? style : 0);
  }

  private afterSpace(node: number, at: number): void {
    const space = this.trie.next(node, SPACE);
    const code = this.folded.codes[at]!;
    if (space !== ROOT) this.walk(this.trie.next(space, code), at + 1, classOf(code), 0);
  }
}

/** Every place from `from` on that is not inside a Latin word. */
function* wordStarts({ codes, length }: Folded, from: number): Generator<number> {
  for (let at = from; at < length; at++) {
    if (at === 0 || classOf(codes[at]!) !== LETTER || classOf(codes[at - 1]!) !== LETTER) yield at;
  }
}

function isBlank(code: number): boolean {
  return code <= SPACE || classOf(code) === LINE_BREAK;
}
