/**
 * Judges Chinese characters as a name, whatever the sentence is about. A stretch of text is split into its likeliest words
 * twice, with the name and without it. The bits that the name saves are its score: more than 10 for 王伟, about 0 for 高峰,
 * which is as often a word, and far less for the 张家 in 张家界.
 */

import type { Span } from "../../../text/value/source-offsets.js";
import type { NamePart } from "../../define.js";
import {
  COMMON_SURNAME,
  costAsSound,
  costFirstInGivenName,
  costLastInGivenName,
  isChineseWord,
  isCommonSurname,
  isWordAsName,
  surnameCost,
  wordCost,
} from "./lexicon.js";
import { endsWith, HAN, isHanAt, matchAt, oneOf } from "./text.js";

/** Few everyday words score as much as `LIKELY`, and few common names less than `SURE`. */
export const LIKELY = 4;
export const SURE = 8;

/** No cue makes up for a lower score. */
const MIN_SCORE = -4;
const MIN_SCORE_WITHOUT_SURNAME = 2;
/** The least score of a word that has a name's characters, however common the word is. */
const WORD_AS_NAME = -1;
/** A clause seldom ends in one stray character, so of two lengths the one that ends it gains this. */
const ENDS_CLAUSE = 5;
const MAX_FOREIGN_LENGTH = 20;
const MAX_WORD_LENGTH = 4;

// Costs in bits, as in the lexicon.
const UNLISTED_AS_WORD = 21;
const UNLISTED_IN_NAME = 17;
const WORD_OUTSIDE_DICTIONARY = 9;
const WITHOUT_SURNAME = 3;
const WITH_TITLE_OR_PREFIX = 7;
const MAX_SHORT_NAME = 22;
const RARE_WORD = 18;
const RARE_SURNAME = 12;

const TITLE = new RegExp(
  oneOf(`老?先生 女士 小姐(?!姐) 太太 师傅 老师 医生 大夫 经理 主任 律师 老板 同学 阿姨 叔叔 大[爷妈哥姐] 奶奶 爷爷 护士 教练 警官 会计 店长 主管 总监 院长
    教授 校长 [处科局]长 总(?![是共计额结部数价体统理之算会能有觉量分裁督]) [哥姐姨叔](?![哥姐妹弟夫妈]) 工(?:(?![${HAN}])|(?=[的说在来]))`),
  "y",
);
/** No given name has these. 某 stands in names that are already masked. */
const FUNCTION_CHARACTER = /[的了是在跟及或吗呢吧啊呀哦啦呐嘛收要说给请我你您他她就都还已不没到把被让帮叫们这那个号某]/;

/** These end some names, as in 栾福来, but within a clause they mostly follow one: 冯雪来拿钥匙. */
const endsInParticle = endsWith(`[来去向和与有为得于从对想也](?=[${HAN}])(?!的)`);

export interface ScoredName extends Span {
  score: number;
  /** It has no surname. Brands are named in the same ways, so its characters alone prove little. */
  needsCue?: boolean;
}

export function titleAt(text: string, at: number): string | undefined {
  return matchAt(TITLE, text, at);
}

export function surnameAt(text: string, start: number): string | undefined {
  const pair = text.slice(start, start + 2);
  if (surnameCost(pair) !== undefined) return pair;
  return surnameCost(pair.charAt(0)) === undefined ? undefined : pair.charAt(0);
}

/** The names that may begin at an offset. */
export function namesAt(text: string, start: number): ScoredName[] {
  if (!isHanAt(text, start)) return [];
  const surname = surnameAt(text, start);
  const names = [foreignNameAt(text, start)];
  if (surname) names.push(fullNameAt(text, start, surname), titledSurnameAt(text, start, surname));
  names.push(shortNameAt(text, start));
  return names
    .filter((name) => name !== undefined)
    .filter(({ score, needsCue }) => score >= (needsCue ? MIN_SCORE_WITHOUT_SURNAME : MIN_SCORE));
}

function fullNameAt(text: string, start: number, surname: string): ScoredName | undefined {
  const first = start + surname.length;
  let best: ScoredName | undefined;
  for (let end = first + 1; end <= first + 3 && mayBeInName(text, end - 1); end++) {
    const given = text.slice(first, end);
    let score = scoreAt(text, { start, end }, surnameCost(surname)! + givenNameCost(given));
    const isWhole = !mayBeInName(text, end) && !isChineseWord(text.slice(start - 1, start + 1));
    if (isWhole && surnameCost(surname)! < RARE_SURNAME)
      score = Math.max(score, Math.min(WORD_AS_NAME, usualness(given)));
    if (isWordAsName(surname + given) && standsAlone(text, { start, end }))
      score = Math.max(score, isWhole ? LIKELY : LIKELY - 1);
    if (given.length > 1 && endsInParticle(text, end)) score -= ENDS_CLAUSE;
    best = better(text, best, { start, end, score });
  }
  if (!best) return undefined;
  // The dictionary lacks many words, such as 牛轧糖. Their characters split badly, but are as unusual in a name.
  const most =
    usualness(text.slice(first, best.end)) +
    WORD_OUTSIDE_DICTIONARY +
    Math.max(0, COMMON_SURNAME - surnameCost(surname)!);
  const least = isWordAsName(text.slice(start, best.end)) ? LIKELY : 1;
  return { ...best, score: Math.min(best.score, Math.max(least, most)) };
}

/** Whether a word is no part of a longer one, as 高峰 is of 高峰期. */
function standsAlone(text: string, span: Span): boolean {
  return scoreAt(text, span, costAsWords(text.slice(span.start, span.end))) >= 0;
}

/** Most given names get more than 0, and most other characters less. */
function usualness(givenName: string): number {
  return 11 * givenName.length - givenNameCost(givenName);
}

function better(text: string, shorter: ScoredName | undefined, longer: ScoredName): ScoredName {
  return shorter && shorter.score > longer.score + (isHanAt(text, longer.end) ? 0 : ENDS_CLAUSE) ? shorter : longer;
}

/** The 王 of 王女士. */
function titledSurnameAt(text: string, start: number, surname: string): ScoredName | undefined {
  const title = titleAt(text, start + surname.length);
  if (!title) return undefined;
  const end = start + surname.length;
  const score = scoreAt(text, { start, end: end + title.length }, surnameCost(surname)! + WITH_TITLE_OR_PREFIX);
  return { start, end, score };
}

/** 小王, 阿敏, 诗涵. */
function shortNameAt(text: string, start: number): ScoredName | undefined {
  if (!isHanAt(text, start + 1)) return undefined;
  const [first, second, end] = [text[start]!, text[start + 1]!, start + 2];
  const afterPrefix = [
    "小老".includes(first) ? surnameCost(second) : undefined,
    "小阿".includes(first) ? costLastInGivenName(second) : undefined,
  ].map((one) => (one ?? UNLISTED_IN_NAME) + WITH_TITLE_OR_PREFIX);
  const cost = Math.min(givenNameCost(first + second) + WITHOUT_SURNAME, ...afterPrefix);
  if (cost > MAX_SHORT_NAME || !mayBeInName(text, start) || !mayBeInName(text, start + 1)) return undefined;
  const isNickname =
    first === "阿"
      ? usualness(second) > 1
      : "小老".includes(first) &&
        (isCommonSurname(second) || (!!surnameCost(second) && (wordCost(second) ?? UNLISTED_AS_WORD) >= RARE_WORD));
  return { start, end, score: scoreAt(text, { start, end }, cost), needsCue: !isNickname };
}

/** 扎西顿珠, 阿依古丽·买买提. */
function foreignNameAt(text: string, start: number): ScoredName | undefined {
  const isSound = (at: number): boolean => text[at] === "·" || costAsSound(text.charAt(at)) !== undefined;
  const mayBegin = isSound(start + 1) || text[start + 2] === "·";
  // Trying every place in a long run of sounds would be slow.
  const isInRun = [1, 2, 3, 4].every((distance) => isSound(start - distance));
  if (!mayBegin || isInRun || !mayBeInName(text, start)) return undefined;
  let best: ScoredName | undefined;
  let cost = WITHOUT_SURNAME;
  for (let at = start; at - start < MAX_FOREIGN_LENGTH; at++) {
    // A dot costs nothing here and much as a word, so it is strong evidence.
    if (text[at] === "·") continue;
    const isNearDot = text.slice(Math.max(start, at - 2), at + 3).includes("·");
    if (!isHanAt(text, at) || !(isSound(at) || isNearDot)) break;
    cost += costAsSound(text[at]!) ?? costLastInGivenName(text[at]!) ?? UNLISTED_IN_NAME;
    // After a dot the name is certain, and a sound more likely goes on with it than begins a word.
    if (isSound(at) && text.slice(start, at).includes("·")) cost -= 2;
    const span = { start, end: at + 1 };
    if (at > start) best = better(text, best, { ...span, score: scoreAt(text, span, cost), needsCue: true });
  }
  return best;
}

/** The score of a text that is a full name or nothing. */
export function scoreOf(name: string): number {
  const surname = surnameAt(name, 0);
  if (!surname || surname === name || FUNCTION_CHARACTER.test(name)) return Number.NEGATIVE_INFINITY;
  const score = costAsWords(name) - surnameCost(surname)! - givenNameCost(name.slice(surname.length));
  return isWordAsName(name) ? Math.max(score, LIKELY) : score;
}

/** The score of a span that costs so much as a name. The words on both sides may reach into it. */
function scoreAt(text: string, { start, end }: Span, cost: number): number {
  // Most stretches are plainly words, and the words around them can only lower the score.
  if (costAsWords(text.slice(start, end)) - cost < 2 * MIN_SCORE) return Number.NEGATIVE_INFINITY;
  let [from, to] = [start, end];
  while (start - from < MAX_WORD_LENGTH && isHanAt(text, from - 1)) from--;
  while (to - end < MAX_WORD_LENGTH && isHanAt(text, to)) to++;
  const around = costAsWords(text.slice(from, start)) + costAsWords(text.slice(end, to));
  return costAsWords(text.slice(from, to)) - around - cost;
}

function mayBeInName(text: string, at: number): boolean {
  return isHanAt(text, at) && !FUNCTION_CHARACTER.test(text[at]!) && !titleAt(text, at);
}

/** The cost of the likeliest way to split a text into words. */
function costAsWords(text: string): number {
  const costs = [0];
  for (let end = 1; end <= text.length; end++) {
    let least = costs[end - 1]! + (wordCost(text[end - 1]!) ?? UNLISTED_AS_WORD);
    for (let start = Math.max(0, end - MAX_WORD_LENGTH); start < end - 1; start++)
      least = Math.min(least, costs[start]! + (wordCost(text.slice(start, end)) ?? least));
    costs.push(least);
  }
  return costs.at(-1)!;
}

function givenNameCost(name: string): number {
  // Some children have the surnames of both parents.
  if (name.length > 2) return (surnameCost(name[0]!) ?? 2 * UNLISTED_IN_NAME) + 8 + givenNameCost(name.slice(1));
  const last = costLastInGivenName(name.at(-1)!) ?? UNLISTED_IN_NAME;
  if (name.length === 1) return last + 1;
  return last + (name[0] === name[1] ? 4 : (costFirstInGivenName(name[0]!) ?? UNLISTED_IN_NAME));
}

/** A given name alone, a nickname, or a name from another language. */
export function isNameWithoutSurname(text: string): boolean {
  return namesAt(text, 0).some(({ end, score }) => end === text.length && score > 0);
}

function namePart(text: string, start: number, role: NamePart["role"]): NamePart {
  return { start, end: start + text.length, role, isWord: text.length === 1 || isChineseWord(text) };
}

export function partsOfChineseName(name: string): NamePart[] {
  const pieces = [...name.matchAll(/[^·. ]+/g)];
  if (pieces.length > 1) {
    const ends: NamePart["role"][] = /[·.]/.test(name) ? ["given_name", "family_name"] : ["family_name", "given_name"];
    const roleAt = (at: number) => (at === 0 ? ends[0]! : at === pieces.length - 1 ? ends[1]! : "middle_name");
    return pieces.map(({ 0: piece, index }, at) => namePart(piece, index, roleAt(at)));
  }
  const surname = surnameAt(name, 0);
  if (!surname || name.length - surname.length > 3) return [namePart(name, 0, "name")];
  const family = namePart(surname, 0, "family_name");
  return surname === name ? [family] : [family, namePart(name.slice(surname.length), surname.length, "given_name")];
}
