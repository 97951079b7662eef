/** Judges words in Latin letters as a name, whatever stands around them: where it ends, how likely it is, and its parts. */

import type { Span } from "../../../text/value/source-offsets.js";
import type { NamePart } from "../../define.js";
import { wordSet } from "../../text.js";
import {
  isEnglishWord,
  isFamilyName,
  isFamousName,
  isGivenName,
  isPinyinSurname,
  isPinyinSyllable,
  isPlace,
  isThingName,
  listedForm,
} from "./lexicon.js";
import { type Detail, matchAt, startsWith } from "./text.js";

/** The score that a field's value needs, by how surely its key says that it is a name. */
const NEEDED = { any: Number.NEGATIVE_INFINITY, unknown: 1.5, known: 3, full: 4 };
export type Accepts = keyof typeof NEEDED;

const MAX_WORDS = 5;

const LETTER = String.raw`[\p{Lu}\p{Ll}\p{M}]`;
const WORD = new RegExp(
  String.raw`${LETTER}{1,24}(?:(?:-(?![a-z]{6})|'(?![sS]\b|(?:ll|d|m|ve|re|t)\b))${LETTER}{1,24}){0,2}(?![\p{Lu}\p{Ll}\d_@]|\.[a-z]|'t\b|\(\)|:\/)`,
  "uy",
);
const PARTICLES = wordSet(
  "van von der den de del della di da das do dos du la le al el bin binti bint ibn ben ter ten abu st",
);
const TITLES = wordSet("mr mrs ms miss mx dr prof professor doctor sir madam dame mister rev sgt capt nurse");
/** Words that are never part of a name, though a capital or a list of names may suggest so. */
const NOT_NAMES =
  wordSet(`i a the and or but of to in on at for from with by as is was are be been not no yes yeah yep nope sure my your his her our their it its
  this that these those we you they them me him us here there now then also too please thanks thank hi hello hey dear sorry just
  what when where which who why how if would could should did does has have had am ok okay regards sincerely cheers best sent
  order phone tel mobile cell email address name names number id dob date born account booking reference ref zip user username
  customer passport passenger guest patient team support service services manager admin everyone all again still wrong spelled spelt misspelt dd mm yy yyyy
  unknown none null undefined na tbd string str text required optional true false anonymous test missing incorrect correct
  first last full same different jr sr ii iii phd md esq pls plz im ive dont cant didnt lol asap btw thx mom mum dad monday tuesday wednesday thursday friday saturday sunday`);
/** The lists have these as people's names, or lack them. In a chat they are mostly something else. */
const NOT_CUSTOMERS =
  wordSet(`siri alexa cortana claude gemini copilot chatbot ai mercedes tesla zelle klarna visa amex json wifi santa jesus
  apple gold silver diamond covid january february july september october november december`);
/** A name that ends in one of these is a firm's, a place's or a product's. */
const NOT_A_PERSON =
  wordSet(`inc llc ltd limited corp corporation co company gmbh plc group holdings bank airlines airways air hotel hotels inn
  resort university college school academy hospital clinic center centre disease syndrome store shop market restaurant cafe street avenue road airport
  station city county district island beach museum foundation institute industries solutions technologies systems logistics insurance motors
  energy media labs studio studios partners associates electronics pro plus premium edition plan card account department desk club`);

/** The list of family names leaves these out, since they are English words too. */
const SHORT_SURNAMES = wordSet("doe park tan sun song ma ho moon pan lam yang fan tang ding fang gong");

const isDate = startsWith(String.raw`(?:april|may|june|august|jan|mar) \d`);

export interface Word extends Span {
  written: string;
  listed: string;
}

/** The words from an offset on that can make one name. */
export function wordsAt(text: string, start: number, isIntroduced: boolean): Word[] {
  const words: Word[] = [];
  for (let at = start; words.length < MAX_WORDS; ) {
    const written = matchAt(WORD, text, at);
    if (!written) break;
    const word = { written, listed: listedForm(written), start: at, end: at + written.length };
    if (NOT_A_PERSON.has(word.listed) && isCapitalised(word) && !isIntroduced) return [];
    if (!continuesName(words, word, text, isIntroduced)) break;
    words.push(word);
    const gap = gapAfter(word, text, words.length === 1, isIntroduced);
    if (gap === 0) break;
    at = word.end + gap;
  }
  while (words.length > 0 && isLoose(words.at(-1)!, words.length)) words.pop();
  return words;
}

/** The length of what may stand between this word and the next of the same name. */
function gapAfter(word: Word, text: string, isFirst: boolean, isIntroduced: boolean): number {
  const { written, end } = word;
  if (text[end] === ".") return written.length === 1 || written === "St" ? 1 + Number(text[end + 1] === " ") : 0;
  if (!isFirst || !isUpperCase(word) || text[end] === " ") return Number(text[end] === " ");
  // A ticket writes SMITH/JOHN, and a form SMITH, JOHN.
  const next = text.startsWith(", ", end) && !isEnglishWord(word.listed) ? matchAt(WORD, text, end + 2) : undefined;
  return next &&
    next === next.toUpperCase() &&
    (isGivenName(listedForm(next)) || (isIntroduced && !isEnglishWord(listedForm(next))))
    ? 2
    : Number(text[end] === "/");
}

/** A particle, or an initial that may as well be a word, cannot end a name. */
function isLoose(word: Word, count: number): boolean {
  if (word.written.length === 1) return count === 1 || /[AI]/.test(word.written);
  return PARTICLES.has(word.written) && count > 1;
}

function continuesName(words: readonly Word[], word: Word, text: string, isIntroduced: boolean): boolean {
  const { written, listed, end } = word;
  const [first] = words;
  if (written.length === 1) return isCapitalised(word) && (text[end] === "." || !(first ? /I/ : /[AI]/).test(written));
  if (NOT_NAMES.has(listed) || TITLES.has(listed) || isDate(text, word.start)) return false;
  if (!first) return true;
  if (text[end] === ":" && isEnglishWord(listed)) return false;
  if (PARTICLES.has(written)) return true;
  if (!isCapitalised(first)) {
    if (isCapitalised(word))
      return (PARTICLES.has(first.listed) || !isEnglishWord(first.listed)) && !isEverydayWord(word);
    if (!isEnglishWord(listed)) return true;
    const endsName =
      /^(?:[,.。\r\n]|$)/.test(text.charAt(end)) || !isEnglishWord(listedForm(matchAt(WORD, text, end + 1) ?? "a"));
    return words.length === 1 && listed !== "will" && (isFamily(listed) || (isGivenName(listed) && endsName));
  }
  if (!isCapitalised(word)) return false;
  if (isUpperCase(word) && first.written.length > 1 && !isUpperCase(first) && !isKnown(word)) return false;
  // Many family names are everyday words, but after one the next such word begins something else.
  return (
    !isEverydayWord(word) ||
    words.length === 1 ||
    isGivenName(words.at(-1)!.listed) ||
    words.at(-1)!.written.length === 1 ||
    (words.length === 2 && (isIntroduced || (written.length <= 5 && !/^ [\p{Lu}\d]/u.test(text.slice(end, end + 2)))))
  );
}

function isCapitalised({ written }: Word): boolean {
  return /^(?:\p{Lu}|(?:al|el|d)['-]\p{Lu})/u.test(written);
}

function isUpperCase({ written }: Word): boolean {
  return written.length > 1 && written === written.toUpperCase();
}

function isFamily(listed: string): boolean {
  return (
    isFamilyName(listed) ||
    (listed.length > 2 && isPinyinSurname(listed)) ||
    /^(?:o'|mc)[a-z]{3}/.test(listed) ||
    SHORT_SURNAMES.has(listed)
  );
}

function isKnown({ listed }: Word): boolean {
  return isGivenName(listed) || isFamily(listed);
}

function isEverydayWord(word: Word): boolean {
  return (
    !isKnown(word) &&
    word.listed.split("-").every((piece) => isEnglishWord(piece) && !isGivenName(piece) && !isFamilyName(piece))
  );
}

function isPinyinName(word: string): boolean {
  for (let cut = 2; cut <= word.length; cut++) {
    if (
      isPinyinSyllable(word.slice(0, cut)) &&
      (cut === word.length || isPinyinSyllable(word.slice(cut).replace("-", "")))
    )
      return true;
  }
  return false;
}

/** PayPal, iPhone and PDFs, but not McDonald or DeShawn. */
const BRAND_CASE = /^(?!Ma?c|D[aeiu]|L[ae]|Fitz|Van|Jo|O')\p{L}*(?:\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll})/u;

/** What a word adds to the score: if it is all of the name, its first word, or its last. */
const WORD_SCORES = {
  given: { alone: 3, first: 2.5, last: 2.5 },
  family: { alone: 2.5, first: 2, last: 2.5 },
  unlisted: { alone: 1.5, first: 1.5, last: 2 },
  givenOrWord: { alone: 2, first: 1.5, last: 1.5 },
  familyOrWord: { alone: 1, first: 0.5, last: 2 },
  initial: { alone: 0, first: 1.5, last: 1 },
  word: { alone: -2, first: -1, last: 0 },
};

function kindOf({ listed }: Word): keyof typeof WORD_SCORES {
  if (listed.length === 1) return "initial";
  const pieces = listed.split("-");
  const isWord = pieces.every(isEnglishWord);
  if (pieces.some(isGivenName)) return isWord ? "givenOrWord" : "given";
  if (pieces.some(isFamily)) return isWord ? "familyOrWord" : "family";
  return isWord ? "word" : "unlisted";
}

function isPinyin(words: readonly Word[]): boolean {
  return (
    words.length <= 3 &&
    (isPinyinSurname(words[0]!.listed) || isPinyinSurname(words.at(-1)!.listed)) &&
    words.every(({ listed }) => isPinyinSurname(listed) || isPinyinName(listed)) &&
    !words.every(({ listed }) => isEnglishWord(listed))
  );
}

export function isThing(listed: string): boolean {
  return isPlace(listed) || isThingName(listed);
}

/** How much the words look like a private person's name. Mia Rossi scores 5, Mia 3, and an everyday word less than 0. */
export function formScore(words: readonly Word[]): number {
  const [first, last] = [words[0]!, words.at(-1)!];
  const isAlone = words.length === 1;
  const isDotted = words.length > 2 || (!isAlone && words[1]!.start > first.end + 1);
  const whole = words.map(({ listed }) => listed).join("_");
  // In "Ask Noah" the name begins one word later.
  if (!isAlone && kindOf(first) === "word" && isGivenName(words[1]!.listed)) return -5;
  if (words.every(({ listed }) => listed.length === 1) || first.listed === "st") return -5;
  if (kindOf(first) === "initial" && !isKnown(last) && !isDotted) return 0;
  if (NOT_CUSTOMERS.has(whole) || words.some(({ written }) => BRAND_CASE.test(written))) return -5;

  const lastScore = (word: Word): number =>
    WORD_SCORES[isFamily(word.listed) && isEnglishWord(word.listed) ? "familyOrWord" : kindOf(word)].last;
  let score = WORD_SCORES[kindOf(first)].alone;
  if (!isAlone)
    score = isPinyin(words) ? 5 : WORD_SCORES[kindOf(first)].first + Math.max(...words.slice(1).map(lastScore));

  const titles = words.length > 2 && isEverydayWord(last) ? [whole, `${first.listed}_${words[1]!.listed}`] : [whole];
  if (titles.some(isThing)) score -= isAlone && isKnown(first) ? 0 : 4.5;
  else if (titles.some(isFamousName)) score -= 3.5;
  else if (!isAlone && (isPlace(first.listed) || (isThing(first.listed) && !isKnown(first))))
    score -= isGivenName(first.listed) ? 0.5 : isFamilyName(first.listed) ? 1 : 3;

  // Without a capital to mark it, an unlisted word is as likely a slip or an abbreviation.
  if (!isCapitalised(first) || isUpperCase(first)) score -= words.some(isKnown) ? 0.5 : 1.5;
  if (!isCapitalised(first) && words.every(({ listed }) => isEnglishWord(listed))) score -= 2;
  if (words.some(isUpperCase) && words.some(({ written }) => /\p{Ll}/u.test(written))) score -= 2;
  if (isAlone && first.listed.length < 4 && !isGivenName(first.listed)) score -= 1;
  return score;
}

/** After "my name is" nearly anything is a name, but not "my name is wrong". */
export function canBeName(words: readonly Word[]): boolean {
  const first = words.find(({ written }) => written.length > 1);
  if (!first) return false;
  const isMarked = isCapitalised(first) && !(isUpperCase(first) && words.length === 1);
  return (
    isMarked ||
    !isEnglishWord(first.listed) ||
    (isGivenName(first.listed) && (words.length > 1 || first.listed !== "will"))
  );
}

/** A quick test, which spares most words the search of their context. */
export function mayBeginName(word: string): boolean {
  if (/^[a-z]/.test(word)) return !isEnglishWord(word) || isGivenName(word);
  return word.length === 1 || !NOT_NAMES.has(word.toLowerCase());
}

export function partsOf(words: readonly Word[], text: string): NamePart[] {
  const [first, last] = [words[0]!, words.at(-1)!];
  const part = (start: number, end: number, role: NamePart["role"]): NamePart => {
    const listed = listedForm(text.slice(start, end));
    return {
      start: start - first.start,
      end: end - first.start,
      role,
      isWord: listed.length < 3 || isEnglishWord(listed),
    };
  };
  if (words.length === 1) return [part(first.start, first.end, isGivenName(first.listed) ? "given_name" : "name")];
  const isPinyinOrder =
    words.length === 2 &&
    isPinyinSurname(first.listed) &&
    isPinyinName(last.listed) &&
    (!isPinyinSurname(last.listed) || /^(?:wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou)$/.test(first.listed));
  if (isPinyinOrder || /[/,]/.test(text.charAt(first.end)))
    return words.map(({ start, end }, index) =>
      part(start, end, index === 0 ? "family_name" : index === 1 ? "given_name" : "middle_name"),
    );
  const particle = words.findIndex(({ listed }, index) => index > 0 && PARTICLES.has(listed));
  const family = particle < 0 ? words.length - 1 : particle;
  return [
    ...words
      .slice(0, family)
      .map(({ start, end }, index) => part(start, end, index === 0 ? "given_name" : "middle_name")),
    part(words[family]!.start, last.end, "family_name"),
  ];
}

const FIELD = new RegExp(
  String.raw`^(?:(?:M(?:r|rs|s|x|iss)|Dr|Prof)\.? )?((?:${LETTER}|[ .,'/-])+?)(?:,? (?:Jr|Sr|II|III|PhD|MD)\.?)?$`,
  "u",
);

/** It begins with a letter. Only a ticket's SMITH/JOHN has a slash, and N/A and owner/repository are no names. */
const IS_NAME_FIELD = /^(?:\p{L}[^/]*|\p{Lu}{2}[\p{Lu} ]*\/[\p{Lu} ]{2,})$/u;

/** The name that fills a field of a record. */
export function latinNameInField(value: string, accepts: Accepts): Detail | undefined {
  const name = FIELD.exec(value)?.[1];
  if (!name) return undefined;
  const offset = value.indexOf(name);
  const words = Array.from(name.matchAll(/[^ .,/]+/g), ({ 0: written, index }) => {
    return { written, listed: listedForm(written), start: offset + index, end: offset + index + written.length };
  });
  if (words.length === 0 || words.length > MAX_WORDS + 1 || !IS_NAME_FIELD.test(name)) return undefined;
  if (words.some(({ listed }, index) => index > 0 && NOT_A_PERSON.has(listed))) return undefined;
  if (words.every(({ listed }) => NOT_NAMES.has(listed) || listed === "available" || listed === "provided"))
    return undefined;
  // Goods are often named after a person, as in "Ella Maxi Dress".
  const { listed: last } = words.at(-1)!;
  if (accepts === "full" && words.length > 2 && last.length > 4 && isEnglishWord(last) && !isFamilyName(last))
    return undefined;
  if (accepts !== "any") {
    const inOrder = value[words[0]!.end] === "," ? words.toReversed() : words;
    if (words.some(({ listed }) => listed.length > 1 && NOT_NAMES.has(listed)) || formScore(inOrder) < NEEDED[accepts])
      return undefined;
  }
  return { type: "name", start: words[0]!.start, end: words.at(-1)!.end, parts: partsOf(words, value) };
}
