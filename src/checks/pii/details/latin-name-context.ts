/** Scores what stands around words in Latin letters: signs that they name a person, and signs that they name a thing. */

import { isBrand } from "./brands.js";
import * as chinese from "./chinese-names.js";
import { isThing, type Word } from "./latin-name-form.js";
import { isEnglishWord, isGivenName, isNoun, isPlace } from "./lexicon.js";
import { isWordForPerson, RELATIVE_IN_ENGLISH, ROLE_IN_ENGLISH } from "./people.js";
import { ADDRESS, CONTACT, endsWith, hasHan, matchAt, oneOf, type Setting, startsWith } from "./text.js";

export const OPENING = String.raw`(?:- |1[.)] )?[ \t"'*(\[]{0,4}`;
export const LABEL_END = String.raw`["'*]{0,2} ?[:=|](?:\r?\n)?[ \t]{0,12}`;
export const PERSON = `(?:${RELATIVE_IN_ENGLISH}|${ROLE_IN_ENGLISH})`;
export const KIND_OF_NAME = oneOf("first given middle last family maiden full legal real married preferred");
/** A character of the same sentence. A stream holds back no more than that. */
const NEAR = String.raw`(?:[^。.!?\n]|\.(?! ))`;

// The message as a whole

const REQUEST = `(?:(?!person)${ROLE_IN_ENGLISH}|${oneOf(`please pls kindly orders? book(?:ed|ing)? reserv(?:e|ed|ation) refund parcel package
  deliver(?:y|ed)? ship(?:ped|ment)? account card policy invoice appointment claim e?mail tickets? seats? room flight payment
  prescription transfer cancel send gift reply`)})`;
const TASK =
  oneOf(`(?:re)?write(?!_an?_(?:e-?mail|letter|message|note|reply)) translate summari[sz]e describe classify extract
  generate analy[sz]e solve answer sentence paragraph imagine pretend given play watch listen movies? films? songs? music`);
const QUESTION = oneOf(`explain search find (?:me|know|more|facts?|information)_(?:about|on)
  (?<![a-z,]_)(?:(?:who|what|when|why|how)_(?:was|were|did)|who(?:_is|'s)(?!_[a-z]+ing\\b))`);
const IS_TASK = new RegExp(`\\b(?:${TASK}|${QUESTION}(?![^.]{0,60}\\b(?:my|our|the) ${REQUEST}\\b))\\b`, "i");
const IS_PERSONAL = new RegExp(`\\b(?:i|my|we|us|our|your|${REQUEST})\\b`, "i");
const IS_REMARK_OR_FORM = /^(?!(?:what|which|how|why|who|if)\b)[^\n]{0,100}(?:\n[^\n]{1,40})?$|^[\w ]{2,24}: /i;
const MAX_CHAT_LENGTH = 400;

/** Whoever a short message names is mostly in the conversation, unless it sets a task or asks about the world. */
export function isChat(text: string, { isWhole, isProse }: Setting): boolean {
  if (!isWhole || text.length > MAX_CHAT_LENGTH || hasHan(text) || text.includes("</")) return false;
  const isMessage = isProse
    ? IS_PERSONAL.test(text) || IS_REMARK_OR_FORM.test(text)
    : / [a-z]+ [a-z]/.test(text) && IS_PERSONAL.test(text);
  return isMessage && !IS_TASK.test(text);
}

// Cues: the words right beside a name

const startsLine = endsWith(String.raw`(?:^|\n)[> ]{0,4}(?:[-*] |\d[.)] )?`);
/** A stream lets a sentence go at its end, so nothing after that may count. */
const endsLine = startsWith(String.raw`[ .]{0,2}(?:$|\r?\n(?![-*] ))| ?[!。]| [|(]| (?:and|&) |,? [xX]{1,3}\b`);
const startsClause = endsWith(String.raw`^\s{0,4}|(?:[,.。!?:;\n]|\b(?:and|sure|yes|ok|okay)) {0,2}`);
const endsClause = startsWith(String.raw` ?(?:$|[,.。;(\r\n\d${CONTACT}${ADDRESS}-]|and\b)`);
const followsQuestionForPerson = endsWith(String.raw`\bwho(?:'s| is| will| should| do)\b${NEAR}{0,50}\?\s`);
const followsSentence = endsWith("[a-z][.。!?] ", "");
const followsComma = endsWith(String.raw`\b(?:[a-z]+|I), `, "");
const precedesPause = startsWith("[,.。!?;]|$| -");

const SIGN_OFF = oneOf(
  "regards sincerely signed cheers best wishes thanks thank_you thx rgds yours warmly respectfully love care",
);
const followsSignOff = endsWith(
  String.raw`\b${SIGN_OFF}(?: [a-z]+){0,2}(?:[,!.。]? ?(?:\r?\n){1,2}|[,!.。]? -{1,2} ?|, )|(?:(?<!\n- [^\n]{1,60})\n|[.。!?] {1,2})(?:-{1,2}|~)\s?`,
);
const MENTION =
  oneOf(`this_is i_am i'?m it'?s it_is calls?_me dear attn[:.]? attention:? c/o care_of on_behalf_of ask_for through_to down_as
  (?:mrs?|ms|dr|prof|rev|sgt|capt)\\.? professor doctor nurse signed(?:_for)?(?:_by)?[,:]? (?:spoke|(?:speak|talk|chatt?)(?:ed|ing)?)_(?:to|with)
  (?:it|it's|is|be|that|book(?:ed|ing)|reserv(?:ed|ation)|order|table|listed|registered)(?:_[a-z]+){0,3}_under`);
const RELATIVE = String.raw`(?:my|our|his|her|your|their)(?: [\w-]+){0,2} ${RELATIVE_IN_ENGLISH}(?:,| is|:| ?-|,? (?:is |was )?(?:named|called))?`;
const ROLE = String.raw`${ROLE_IN_ENGLISH}(?: ?#?\d)?(?:${LABEL_END}| (?:-|is|are|was|(?:will|should|would) be) )`;
const followsMention = endsWith(`\\b(?:${MENTION} |${RELATIVE} |${ROLE})${OPENING}`);
const followsGreeting = endsWith(
  `\\b${oneOf("hi hiya hello hey morning afternoon evening thanks thank_you welcome(?:_back)? sorry ok(?:ay)? sure yes bye got_it")},? `,
);

const SEPARATOR = String.raw`(?:[ \t,;:/|()<>"-]|\r?\n(?![\r\n]) {0,8}){1,4}`;
const CONTACT_WORD = oneOf(
  "at on phone(?:_number)? tel\\.? mobile cell e-?mail(?:_address)? dob d\\.o\\.b\\. born(?:_on)? date_of_birth passport(?:_number)? ssn address (?:who_)?lives_at",
);
const precedesContact = startsWith(`(?:'s)?${SEPARATOR}(?:${CONTACT_WORD}(?: is)?${SEPARATOR})?[${CONTACT}${ADDRESS}]`);
const followsContact = endsWith(`${CONTACT}[ ,;/|(\\t-]{1,3}`);
/** A job title or a firm on one or two lines, and then how to reach the person. */
const precedesSignature = startsWith(
  String.raw`(?:\r?\n[^\n。!?]{2,40}){1,2}\r?\n[^\n。!?]{0,12}[${CONTACT}${ADDRESS}]`,
);
const followsRole = endsWith(
  `\\b(?:${PERSON},? |(?:to|from|cc|by|for)${LABEL_END}|(?:booking|reservation|table|appointment) (?:is )?(?:for|name) |(?<![a-z] )name(?: |${LABEL_END}))${OPENING}`,
);
const precedesRole = startsWith(
  `(?: from [\\w ]{2,20})? here\\b(?! (?:is|are)\\b)| speaking\\b| is my name|(?:,| is| as| will be| \\() ?(?:my|our|the|an?) (?:[a-z]+ )?${PERSON}\\b| \\((?:adult|infant|age|${PERSON})\\b| and (?:I|me|myself)\\b`,
);
const followsListOfPeople = endsWith(
  `\\b(?:${PERSON}|names|people|rooming|roster|party|group|team)\\b[^\\n]{0,40}\\n1[.)] `,
);
const WORD_BEFORE = new RegExp(`(?<=\\b([a-z]{3,20})(?:,? |${LABEL_END})${OPENING})`, "iy");

function followsPersonNoun(text: string, start: number): boolean {
  WORD_BEFORE.lastIndex = start;
  return isWordForPerson(WORD_BEFORE.exec(text)?.[1]?.toLowerCase() ?? "");
}

/** "Chloe, can you…", "Chloe from Sales" */
const precedesAddressing = startsWith(String.raw`, (?:(?:[a-z]+ )?your?|thanks?|sorry|I)\b| from `);
/** "The second driver on the rental will be…" */
const followsTalkOfPerson = endsWith(
  `\\b(?:${PERSON}|surname|(?:my|the|his|her|our|${KIND_OF_NAME}) names?|spel(?:l|t|led|ling)|someone|of us)\\b${NEAR}{0,60}(?:\\b(?:is|are|be|to|as|it's|says?|reads?|shows?) |[:-]\\s)${OPENING}`,
);
const followsWordTakingPerson = endsWith(
  `\\b${oneOf("for with add remove call ring email text thank meet met tell told ask asked pay contact notify invite let cc (?:me|myself)_and")} ${OPENING}`,
);
const followsPreposition = endsWith(String.raw`\b(?:to|from|by|of|not|is|was|be) `);

export interface Context extends Setting {
  isChat: boolean;
  /** The words go on a list that began with a name. */
  isListed: boolean;
}

const STRONG_CUE = 4;
const CLEAR_CUE = 3;

/** Only the strongest cue counts. */
function cueScore(text: string, words: readonly Word[], context: Context): number {
  const [{ start, listed }, { end }, isFull] = [words[0]!, words.at(-1)!, words.length > 1];
  // A lone word before a phone or a postcode is as often its label or its town.
  const mayHaveContact = isFull || (isGivenName(listed) && !isThing(listed));
  if (followsSignOff(text, start) && endsLine(text, end)) return STRONG_CUE + 0.5;
  if (
    followsMention(text, start) ||
    (followsGreeting(text, start) && precedesPause(text, end)) ||
    (context.isAsked && startsClause(text, start) && endsClause(text, end))
  )
    return STRONG_CUE;
  if (
    context.isListed ||
    followsRole(text, start) ||
    (followsQuestionForPerson(text, start) && endsClause(text, end)) ||
    (isFull && endsClause(text, end) && followsListOfPeople(text, start)) ||
    precedesRole(text, end) ||
    (mayHaveContact && (precedesContact(text, end) || chinese.precedesContact(text, end))) ||
    (isFull && startsLine(text, start) && precedesSignature(text, end)) ||
    chinese.followsMention(text, start) ||
    chinese.followsRole(text, start)
  )
    return CLEAR_CUE;
  if (
    followsPersonNoun(text, start) ||
    (startsClause(text, start) && precedesAddressing(text, end) && !isPlace(listed))
  )
    return 2.5;
  if (
    followsTalkOfPerson(text, start) ||
    (followsComma(text, start) && precedesPause(text, end)) ||
    (isFull && followsContact(text, start)) ||
    (context.isChat &&
      start > 0 &&
      (startsLine(text, start) ? endsLine(text, end) : followsSentence(text, start) && end === text.length))
  )
    return 2;
  if (followsGreeting(text, start)) return 1.5;
  if (followsWordTakingPerson(text, start)) return 1;
  return followsPreposition(text, start) ? 0.5 : 0;
}

// Other signs of a person

const followsRequest = endsWith(`\\b${REQUEST}\\b[^]{0,100}`);
const precedesRequest = startsWith(`${NEAR}{0,80}\\b${REQUEST}\\b`);
const precedesAction = startsWith(
  `,? ${oneOf("who will would can can't cannot won't has hasn't had is isn't was didn't needs wants says said told [a-z]{3,}ed")}\\b|'s [a-z]`,
);
const precedesPronoun = startsWith(String.raw`${NEAR}{0,50}\b(?:he|she|him|his|her)\b`);

// Signs of a thing, or of a person who is only talked about

const followsDeterminer = endsWith(
  String.raw`\b(?:the|an?|my|your|our|their|these|those|some|any|new|one|two|three|which|pairs? of|(?<=[a-z] )\d{1,2}) ["']?`,
);
const followsPlaceWord = endsWith(
  String.raw`\b(?:in|at|near|into|via|on|(?:fl(?:y|ew|ying|ights?)|trip|train|travel(?:l?ing)?) (?:to|from)) `,
);
const endsRoute = endsWith(String.raw`\bfrom [A-Z][a-z]+ to `, "");
/** What comes after a street is its town. */
const followsStreet = endsWith(
  String.raw`${ADDRESS}\.?(?:,? |\r?\n)(?:[^,.\n${CONTACT}]{2,24}, ){0,2}(?:(?:St|Co)\.? )?`,
);
const precedesPostcode = startsWith(String.raw`,? (?:[A-Z]{2,3}\b|\d{4}|${ADDRESS})`, "");
/** The words are only a piece of a longer title: Lake Victoria, Apollo 13, Ben & Jerry's. */
const endsTitle = endsWith(String.raw`[^.。!?\n] \p{Lu}\p{Ll}+ (?:& )?`, "u");
const beginsTitle = startsWith(String.raw` \d{1,2}(?![\d/:.)-])| ?& |'s \p{Lu}`, "u");
export const followsTopic = endsWith(
  `\\b${oneOf(`(?<![a-z,]_)who(?:_is|_was|_were|'s)(?!_[a-z]+ing\\b) (?:me|know|more|facts?)_about poem limerick haiku story essay joke songs? novel movies? films? album biography
    books?_by article paragraph sentence listen act_as pretend (?:style|tone|voice|persona)_of summari[sz]e directed starring concert`)}\\b(?:${NEAR}|(?<=\\b(?:mrs?|dr))\\.){0,120}|" by `,
);
const NEXT_WORD = / [a-z]{3,20}(?![\w'])/y;
/** The list of nouns has these, but they may well follow a person's name. */
const NOT_GOODS =
  /^(?:[a-z]+ing|today|tomorrow|yesterday|tonight|here|there|are|does|may|phone|e?mail|number|zip|order|room|seat|age|date|thanks)$/;

/** In "Calvin Klein socks" and "I'm Diamond tier", the name only says which. */
function precedesNoun(text: string, end: number): boolean {
  const word = matchAt(NEXT_WORD, text, end)?.trimStart();
  return !!word && !NOT_GOODS.test(word) && (isNoun(word) || isNoun(word.replace(/s$/, "")));
}

/** A name in a short message is usually of someone in the conversation. The less it looks like one, the more cue it needs. */
function bonusInChat(cue: number, words: readonly Word[]): number {
  const isCapitalised = /^\p{Lu}/u.test(words[0]!.written);
  if (cue >= 2) return 2;
  if (words.length > 1) return isCapitalised || cue >= 1 ? 2 : 0;
  return isCapitalised && cue >= 1 ? 1 : 0;
}

/** The most that `contextScore` gives. */
export const MAX_CONTEXT_SCORE = 8;

/** What the context adds to the words' own score. The weights were set by trial on the cases in `test/support/pii`. */
export function contextScore(text: string, words: readonly Word[], context: Context): number {
  const [first, isFull] = [words[0]!, words.length > 1];
  const [start, end] = [first.start, words.at(-1)!.end];
  const cue = cueScore(text, words, context);
  const isRequest = followsRequest(text, start) || precedesRequest(text, end);
  const isActing = precedesAction(text, end);

  let score = cue;
  if (context.isChat) score = Math.max(cue, Math.min(cue + bonusInChat(cue, words), STRONG_CUE));
  else if (cue < CLEAR_CUE) score -= isRequest ? 1.5 : 3.5;

  // Customers share their names with famous people and with brands.
  if (cue >= STRONG_CUE && isFull && isGivenName(first.listed) && !isEnglishWord(first.listed)) score += 1.5;
  if (isRequest) score += 1;
  if (precedesPronoun(text, end) || (isFull && isActing)) score += 1;
  if (followsDeterminer(text, start)) score -= 3.5;
  if (!isActing && precedesNoun(text, end)) score -= cue >= STRONG_CUE ? 1.5 : 3;
  if (beginsTitle(text, end)) score -= cue >= STRONG_CUE ? 1 : 3;
  if (cue < CLEAR_CUE && endsTitle(text, start)) score -= 2.5;
  if (!isFull && cue <= 2 && isThing(first.listed)) score -= 3;
  if (followsPlaceWord(text, start) || (!context.isListed && endsRoute(text, start))) score -= 3;
  if (
    cue < STRONG_CUE &&
    followsStreet(text, start) &&
    (!isFull || !isGivenName(first.listed) || precedesPostcode(text, end))
  )
    score -= 4;
  if (followsTopic(text, start)) score -= 3;
  if (isBrand(text, { start, end })) score -= 3;
  return score;
}
