/**
 * Finds names in Latin letters. Words score by how much they look like a name, and what stands around them adds to the
 * score or takes from it. So a clear name needs little context, and a doubtful one needs a lot.
 */

import type { NamePart } from "../../define.js";
import { endsTitledBrand } from "./brands.js";
import * as chinese from "./chinese-names.js";
import {
  type Context,
  contextScore,
  followsTopic,
  isChat,
  KIND_OF_NAME as KIND,
  LABEL_END,
  MAX_CONTEXT_SCORE,
  OPENING,
  PERSON,
} from "./latin-name-context.js";
import { canBeName, formScore, mayBeginName, partsOf, type Word, wordsAt } from "./latin-name-form.js";
import { isGivenName } from "./lexicon.js";
import { type Detail, endsWith, oneOf, type Setting, spansOf } from "./text.js";

const NEEDED_SCORE = 5.5;
const MAX_LIST_LENGTH = 160;
/** Far quicker than the next pattern, and most Chinese texts fail it. */
const LATIN_WORD = /[A-Za-z\u00c0-\u052f\u1e00-\u1fff]{2}/;
const WORD_START = /(?<![\p{Lu}\p{Ll}\p{M}\d_@#$<]|\p{Ll}[/'-])(?:\p{Lu}[\p{Lu}\p{Ll}-]*|(?<![./\\=])[a-z]{2,})/gu;
const LIST_GAP =
  /^(?: ?\([^()\n]{1,30}\))?(?:,? (?:and|&|or|to|not|with|for) |[,;、和] ?| [/+] |(?:\r?\n[-*]|,?\s{1,2}\d[.)]) )$/;

const IS = oneOf(
  "_is _are _was 's _(?:should|will|would)_(?:be|read) _is_(?:spelled|spelt|actually|now) _(?:changed_)?(?:to|from) _as",
);
const OWN_NAME = `(?:(?:my|his|her|${PERSON}(?:'s?)?)[ _]?(?:(?:${KIND}|new|correct|old) )?name|${KIND}[ _]?name|(?:sur|fore)name)s?`;
const INTRODUCTIONS = [
  `${OWN_NAME}(?:${IS}:? |${LABEL_END}| )`,
  `name on (?:the|my|this|his|her)(?: [a-z]+){1,2}(?:${IS} |${LABEL_END})`,
  `(?:my|his|her|${PERSON}'s) (?:${KIND} )?name, `,
  `your (?:${KIND} )?name\\? `,
  "(?:name's|(?:under|in|by) the name(?: of)?:?|i go by|can call me) ",
];
const followsIntroduction = endsWith(`\\b(?:${INTRODUCTIONS.join("|")})${OPENING}`);
const followsTitle = endsWith(String.raw`\b(?:M(?:r|rs|s|x)\.?|Miss|Mister|M(?:R|RS)\.?) `, "");

export function findLatinNames(text: string, setting: Setting): Detail[] {
  if (!LATIN_WORD.test(text)) return [];
  const starts = spansOf(WORD_START, text, (_, word) => mayBeginName(word));
  const context = { ...setting, isChat: starts.length > 0 && isChat(text, setting), isListed: false };
  const names: Detail[] = [];
  let [next, listStart] = [0, 0];
  for (const { start } of starts) {
    if (start < next) continue;
    const isIntroduced =
      (followsTitle(text, start) && !followsTopic(text, start)) ||
      followsIntroduction(text, start) ||
      chinese.followsIntroduction(text, start);
    const words = wordsAt(text, start, isIntroduced);
    if (words.length === 0) continue;
    const [last, end] = [names.at(-1), words.at(-1)!.end];
    context.isListed = !!last && start - listStart < MAX_LIST_LENGTH && LIST_GAP.test(text.slice(last.end, start));
    const isName =
      (isIntroduced ? canBeName(words) : scoresEnough(text, words, context)) && !endsTitledBrand(text, end);
    // If Warren Buffett is nobody in the conversation, neither is Buffett.
    if (isName || (words.length > 1 && isGivenName(words[0]!.listed))) next = end;
    if (!isName) continue;
    names.push({ type: "name", start, end, parts: labelledParts(words, text) });
    if (!context.isListed) listStart = start;
  }
  return names;
}

function scoresEnough(text: string, words: readonly Word[], context: Context): boolean {
  const missing = NEEDED_SCORE - formScore(words);
  return missing <= MAX_CONTEXT_SCORE && contextScore(text, words, context) >= missing;
}

const followsAnyTitle = endsWith(String.raw`\b(?:m(?:r|rs|s|x|iss|ister)|dr|prof)\.? `);
const followsFamilyLabel = endsWith(String.raw`(?<!and )\b(?:last|family|maiden|sur)[ _]?name\b(?:${IS}|["':= ]){1,5}`);
const followsGivenLabel = endsWith(String.raw`(?:first|given|fore)[ _]?name\b(?:${IS}|["':= ]){1,5}`);

/** A label or a title says which part a name is, where its form does not. */
function labelledParts(words: readonly Word[], text: string): NamePart[] {
  const { start } = words[0]!;
  const parts = partsOf(words, text);
  if (followsFamilyLabel(text, start) || (parts.length === 1 && followsAnyTitle(text, start))) {
    for (const part of parts) part.role = "family_name";
  } else if (parts.length === 1 && followsGivenLabel(text, start)) parts[0]!.role = "given_name";
  return parts;
}
