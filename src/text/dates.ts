/** Reads a calendar date as people write it, in English or Chinese. */

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const NUMERALS = "〇一二三四五六七八九";
const ONES = `one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
  eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const ORDINALS =
  `first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
  fifteenth sixteenth seventeenth eighteenth nineteenth twentieth`.split(/\s+/);

export const MONTH =
  "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])";
const DAY = String.raw`(?:[0-3]?\d(?!\d)(?:st|nd|rd|th)?|(?:(?:twenty|thirty)[ -])?(?:${ORDINALS.join("|")})\b|thirtieth)`;
const YEAR = String.raw`(?:19|20)\d\d`;
const SPELT_NUMBER = `(?:(?:${TENS.join("|")})(?:[ -](?:${ONES.slice(0, 9).join("|")}))?|${ONES.join("|")})\\b`;
const SPELT_YEAR = `(?:(?:nineteen|twenty)[ -](?:oh )?${SPELT_NUMBER}|two thousand(?: (?:and )?${SPELT_NUMBER})?)`;
const ENDS_IN_SPELT_YEAR = new RegExp(`${SPELT_YEAR}$`);
const YEAR_AFTER = String.raw`(?:\.?(?:, ?| of |[ /-])(?:${YEAR}|${SPELT_YEAR}|'\d\d)|[/-]\d\d)`;
const CHINESE_NUMBER = String.raw`(?:\d\d?|[一二三四五六七八九十廿]{1,3})`;
const CHINESE_YEAR = String.raw`(?:${YEAR}|\d\d|[〇零一二三四五六七八九]{2,4}) ?年 ?`;

/** The source of a pattern for a day of a month, with or without its year. It needs the flag `i`. */
export const DATE = [
  String.raw`${YEAR}(?:[-/. ][01]?\d[-/. ][0-3]?\d|[01]\d[0-3]\d|[ -]${MONTH}[ -]${DAY})`,
  String.raw`[0-3]?\d(?:[-/.][0-3]?\d[-/.](?:${YEAR}|\d\d)| [0-3]?\d ${YEAR})|[0-3]\d[0-3]\d${YEAR}`,
  String.raw`${MONTH}\.?[ /-](?:the )?${DAY}${YEAR_AFTER}?`,
  String.raw`(?:the )?${DAY}(?: of |[ /-]|\. )?${MONTH}(?:${YEAR_AFTER}|${YEAR}|\d\d)?`,
  `(?:${CHINESE_YEAR})?(?:农历|阴历)?闰?(?:${CHINESE_NUMBER}|[正冬腊]) ?月 ?初?${CHINESE_NUMBER}(?: ?[日号])?`,
].join("|");

/**
 * The date as `2001-04-12`. There is none if the text leaves it open: it has no year or century, it is of the lunar
 * calendar, or its day could be its month, as in `04/12/2001`.
 */
export function isoDateOf(written: string): string | undefined {
  if (written.length > 64) return undefined;
  const text = withDigits(withoutNumberWords(written.normalize("NFKC").toLowerCase()));
  if (/[历曆初闰閏正冬腊臘:]/.test(text)) return undefined;
  const compact = /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text);
  const numbers = (compact?.slice(1) ?? text.match(/\d+/g) ?? []).map(Number);
  const year = numbers.find((number) => number >= 1900 && number < 2100);
  const rest = numbers.filter((number) => number !== year);
  const named = MONTHS.findIndex((month) => text.includes(month));
  if (named >= 0) rest.unshift(named + 1);
  if (year === undefined || rest.length !== 2) return undefined;

  let [month, day] = rest as [number, number];
  if (named < 0 && numbers[0] !== year && month !== day) {
    if (month <= 12 && day <= 12) return undefined;
    if (month > 12) [month, day] = [day, month];
  }
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.toISOString().slice(0, 10) : undefined;
}

/** "Twenty-first" becomes 21, and "nineteen eighty-eight" becomes 1988. */
function withoutNumberWords(text: string): string {
  const numberFor = (word: string): number =>
    ONES.indexOf(word) + 1 || ORDINALS.indexOf(word) + 1 || (TENS.includes(word) ? 10 * (TENS.indexOf(word) + 2) : 0);
  const sumOf = (words: string): number => words.split(/[ -]/).reduce((sum, word) => sum + numberFor(word), 0);
  return text
    .replace(ENDS_IN_SPELT_YEAR, (year) => {
      const century = year.startsWith("nineteen") ? 1900 : 2000;
      return `${century + sumOf(year.replace(/^[a-z]+/, ""))}`;
    })
    .replace("thirtieth", "30")
    .replace(/(?:(?:twenty|thirty)[ -])?[a-z]+/g, (words) => `${sumOf(words) || words}`);
}

/** 一九九〇 becomes 1990, and 二十一 becomes 21. */
function withDigits(text: string): string {
  return text
    .replaceAll("零", "〇")
    .replaceAll("廿", "二十")
    .replace(/[〇一二三四五六七八九]/g, (numeral) => `${NUMERALS.indexOf(numeral)}`)
    .replace(/(\d?)十(\d?)/g, (_, tens, ones) => `${tens || 1}${ones || 0}`);
}
