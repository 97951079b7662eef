/** Finds the dates that are someone's birthday. */

import { DATE, MONTH } from "../../../text/dates.js";
import type { Span } from "../../../text/value/source-offsets.js";
import { LIKELY, scoreOf } from "./chinese-name-form.js";
import { followsOtherWord, isQuantity, Label } from "./labels.js";
import { isEnglishWord, isFamilyName, isFamousName, isGivenName, listedForm } from "./lexicon.js";
import { RELATIVE_IN_CHINESE, RELATIVE_IN_ENGLISH, ROLE_IN_CHINESE, ROLE_IN_ENGLISH } from "./people.js";
import { CONNECTING, endsWith, HAN, oneOf, spansOf, startsWith } from "./text.js";

/** Besides whole dates, these may be a birthday. */
const SHORT_DATES = [
  // 3/7, 90.3.7 and 7 3 90
  String.raw`[01]?\d[/.-][0-3]?\d|[4-9]\d[./-][01]?\d[./-][0-3]?\d|[0-3]?\d [0-3]?\d \d\d`,
  // A month and its year
  String.raw`(?:(?:19|20)\d|[4-9])\d年[01]?\d月|(?:19|20)\d\d[./-][01]\d|${MONTH} (?:19|20)\d\d(?<=\bborn (?:in )?\w+ \d+)`,
  // 0307 and 900307
  String.raw`\d{4}(?<=(?:生日|dob|birthday)[是:改成为 ]{0,3}\d{4})(?:\d\d|(?<!(?:19|20)\d\d))`,
].join("|");
const ANY_DATE = new RegExp(
  String.raw`(?<![a-z\d]|\d[./-])(?:(?:${DATE})(?:(?<=[a-z]) [4-9]\d\b)?|${SHORT_DATES})(?!\d|[./-]\d)`,
  "gi",
);
const DATE_OF_BIRTH = oneOf(
  `d[./]?o[./]?b\\b\\.? date(?:s|_and_place)?[_\\x5f-]?of[_\\x5f-]?b(?:ir|ri)th birth[_\\x5f-]?dates? 出[生世](?:日期|年月日?|时间)`,
);
const BIRTHDAY = `(?:${DATE_OF_BIRTH}|${oneOf("birth[_\\x5f-]?days? b-?day 生日 生辰 出生")})(?! (?:party|cake|gift|present|dinner)|派对|会|聚|蛋糕|礼|快乐)`;
const WHOSE = String.raw`(?: (?:for|of|on) (?:[\w']+ ){0,3}[\w']+| ?\([a-z/-]{8,10}\))?`;
const WHEN = `(?:${oneOf("on the from down actually be falls 在 从 应该 其实 [农阴阳公]历 错了 正确的")}${CONNECTING}){0,3}`;
const birthdayLabel = new Label(BIRTHDAY);
const dateOfBirthLabel = new Label(DATE_OF_BIRTH);
const followsBirthday = endsWith(`(?<![a-z](?=[a-z])|\\b(?:its|our) \\w+ )${BIRTHDAY}${WHOSE}${CONNECTING}${WHEN}`);
const followsOldBirthday = endsWith(
  `${BIRTHDAY}[^。!?\\n]{0,12}(?:from|从|由|不是) ?(?:${DATE})(?: to |,? ?(?:改[成为]|应该?是|是))`,
);
const precedesEvent = startsWith(
  ` ?(?:[入办注签买下开加毕结到]|的(?![吧啊呀哦])[${HAN}]|(?:joined|registered|ordered|signed|booked)\\b)`,
);
/** "For her birthday on March 4" sets a deadline, which the agent has to compare with other dates. */
const followsOccasion = endsWith(
  String.raw`\b(?:for|before|by) (?:[\w']+ ){1,3}birthday,? (?:on|which is(?: on)?) (?:the )?`,
);
const followsOtherDay = endsWith(
  String.raw`\b(?:for|by|until|since|expir[a-z]+|issued|joined|travell?ing|flying|leaving|arriving|(?<!born [^.。]{0,30})on) |(?:有效期|到期|签发|入职|注册)[^,。]{0,4}`,
);

// An encyclopedia also says when people were born. There the subject is a name that nobody has introduced.
const SPEAKER = String.raw`\b(?:i|(?:my|our)(?! (?:company|brand|business|firm))|he|she|who|they|both|you|and|infant|${RELATIVE_IN_ENGLISH}|${ROLE_IN_ENGLISH})\b[^。!?\n]{0,40}`;
const followsBorn = endsWith(
  `(?:${SPEAKER}|(?:^|[,(\\n;.。-]) ?|(?<!\\b(?:was|were|is)) )\\b(?:born|b\\.)(?:,? (?:in|at|here|prematurely|early)\\b[\\p{L} ,]{0,30} on| on| in)?(?: the| last)?:? (?:[a-z]{3,6}day,? )?`,
  "iu",
);
const SPEAKER_IN_CHINESE = `(?:^|[,。;\\n ]|(?:[我他她您娃]|本人|老人|${RELATIVE_IN_CHINESE}|${ROLE_IN_CHINESE})[${HAN}]{0,4})`;
const followsBornInChinese = endsWith(`${SPEAKER_IN_CHINESE}(?:出?生[于在]|出生):? ?(?:民国)?`);
const followsSpeaker = endsWith(`${SPEAKER_IN_CHINESE}[是于(]?(?:[农阴]历|民国|[每去今前]年)? ?`);
/** A transcript has the question and the answer in one text. */
const followsQuestion = endsWith(`(?:${BIRTHDAY}|you born)[^。!?\\n]{0,20}\\?\\s{0,2}[^\\n:]{1,12}: ?[^。!?\\n]{0,10}`);
const followsAge = endsWith(String.raw`\b(?:turn(?:s|ed|ing)?|(?:'ll|will) be) \d\d? on (?:the )?`);
/** A birthday comes round each year, so it is often given with no year. */
const followsOwnBirthday = endsWith(
  `(?:\\b(?:my|his|her|your|[a-z]+'s) |[我他她][${HAN}]{0,5})${BIRTHDAY}[^。!?\\n]{0,24}(?:\\b(?:is|it's|as|to) (?:on )?(?:the )?|是|[^日],)(?<![单送货订][^。]{0,4},?是?)`,
);
const precedesBorn = startsWith(` ?(?:出生|出世|生的|生人|我?[的过]?生日|生(?![${HAN}])|满.{1,2}岁)`);

const NAME_ABOVE = /(?<=(\p{Lu}\p{Ll}{1,20}) (\p{Lu}\p{Ll}{1,20})\r?\nBorn: )/uy;

/** "Ada Lovelace (born …) was", or the box of facts about someone famous. */
function isInEncyclopedia(text: string, { start, end }: Span): boolean {
  NAME_ABOVE.lastIndex = start;
  const name = NAME_ABOVE.exec(text)?.slice(1).map(listedForm).join("_");
  return /^\) (?:is|was) /.test(text.slice(end, end + 6)) || (!!name && isFamousName(name));
}

/** A list of people gives the date with no word for it, after a name or a sex. */
const followsSex = endsWith(
  String.raw`(?:[ ,(/|][男女]|\b(?:fe)?male|[,/|] ?[mf]|\d岁|\baged? \d\d?)[ ,/|]{1,3}|[我他她]是?|身份证上写?的?是`,
);
const NAME_BEFORE = new RegExp(
  String.raw`(?<=(?:(?<![${HAN}])([${HAN}]{2,3})|(\p{Lu}\p{Ll}{1,20}) (\p{Lu}[\p{L}'-]{1,20}))[ ,(/|]{1,3})`,
  "uy",
);

function followsPerson(text: string, start: number): boolean {
  NAME_BEFORE.lastIndex = start;
  const [, chinese, given, family] = NAME_BEFORE.exec(text) ?? [];
  if (followsSex(text, start)) return true;
  if (chinese) return scoreOf(chinese) >= LIKELY;
  const [first, last] = [listedForm(given ?? ""), listedForm(family ?? "")];
  return isGivenName(first) && !isFamousName(`${first}_${last}`) && (isFamilyName(last) || !isEnglishWord(last));
}

/** A date before 2020 is seldom that of an order or a trip. */
const PAST_YEAR = /19\d\d|20[01]\d|(?<!\d)[3-9]\d年|[/.'-][4-9]\d\b|[一二][九〇零].{2}年|nineteen /i;
/** A quick test that every text with a birthday passes. */
export const MAY_HOLD_BIRTHDAY = new RegExp(
  String.raw`birth|brith|born|b-?day|d[./]?o[./]?b|\bb\. |\d on |[生岁]|出世|${PAST_YEAR.source}`,
  "i",
);

export function findBirthdays(text: string, isAsked: boolean): Span[] {
  return spansOf(ANY_DATE, text, (span, value) => {
    const { start, end } = span;
    if (isQuantity(text, end) || /^,? ?1[0-8]\d\d(?!\d)/.test(text.slice(end, end + 7))) return false;
    if (/\d{3}年$/.test(text.slice(Math.max(0, start - 4), start))) return false;
    if (followsOccasion(text, start) && !PAST_YEAR.test(value)) return false;
    if (followsBirthday(text, start) || birthdayLabel.names(text, span) || followsBornInChinese(text, start))
      return true;
    if (followsBorn(text, start)) return !isInEncyclopedia(text, span);
    if (followsAge(text, start) || (precedesBorn(text, end) && followsSpeaker(text, start))) return true;
    if (followsOtherDay(text, start) || precedesEvent(text, end) || followsOtherWord(text, start)) return false;
    const isFull = /\d{4}|年|\d[/.-]\d+[/.-]\d/.test(value) || value.length === text.trim().length;
    if (isFull && (isAsked || dateOfBirthLabel.isNear(text, span))) return true;
    if (followsQuestion(text, start) || followsOldBirthday(text, start) || followsOwnBirthday(text, start)) return true;
    return PAST_YEAR.test(value) && (birthdayLabel.isNear(text, span) || followsPerson(text, start));
  });
}
