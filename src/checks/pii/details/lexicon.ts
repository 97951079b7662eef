/** What is known of names, places and everyday words. `scripts/pii-lexicon.js` writes the data, and lists its sources. */

import data from "./lexicon.json" with { type: "json" };

/** A list is split when it is first needed, so that a guard which never looks for names does not pay for it. */
function memberOf(list: () => string): (item: string) => boolean {
  let items: Set<string> | undefined;
  return (item) => {
    items ??= new Set(list().split(" "));
    return items.has(item);
  };
}

/** The form in which Latin words are listed: in lower case, without accents, and with `_` for a space. */
export function listedForm(word: string): string {
  const lowerCase = word.toLowerCase();
  return /^[a-z]*$/.test(lowerCase)
    ? lowerCase
    : lowerCase.normalize("NFD").replace(/\p{M}/gu, "").replaceAll(" ", "_");
}

export const isEnglishWord = memberOf(() => data.englishWords);
export const isGivenName = memberOf(() => data.givenNames);
export const isFamilyName = memberOf(() => data.familyNames);
/** In the singular, and only if it is more often a noun than not. */
export const isNoun = memberOf(() => data.nouns);
/** Guarantor, plumber, guy. */
export const isPersonNoun = memberOf(() => data.personNouns);
/** A well-known person's full name, or a well-known title that reads like one. */
export const isFamousName = memberOf(() => data.famousNames);
/** A brand, a town or another proper noun that could be taken for a person. */
export const isThingName = memberOf(() => data.thingNames);
/** A country, a language, a US state or a large city. */
export const isPlace = memberOf(() => data.places);
export const isPinyinSurname = memberOf(() => data.pinyinSurnames);
export const isPinyinSyllable = memberOf(() => data.pinyinSyllables);

const PAIR_BITS = 2 ** 20;

/** Each character of a text is looked up dozens of times, and most look-ups fail. Two small tables answer those. */
class Costs {
  /** One more than the cost, or 0 for a character that is not listed. */
  readonly #ofCharacters = new Uint8Array(0x10000);
  /** A bit for the hash of the first two characters of each longer item. */
  readonly #beginnings = new Uint8Array(PAIR_BITS / 8);
  readonly #ofLonger = new Map<string, number>();

  constructor(tables: readonly Record<string, string>[]) {
    for (const [cost, list] of tables.flatMap(Object.entries)) {
      for (const item of list.split(" ")) this.#add(item, Number(cost));
    }
  }

  #add(item: string, cost: number): void {
    if (item.length === 1) {
      this.#ofCharacters[item.charCodeAt(0)] = cost + 1;
      return;
    }
    const bit = pairBit(item);
    this.#beginnings[bit >> 3]! |= 1 << (bit & 7);
    this.#ofLonger.set(item, cost);
  }

  of(item: string): number | undefined {
    if (item.length === 1) {
      const stored = this.#ofCharacters[item.charCodeAt(0)]!;
      return stored === 0 ? undefined : stored - 1;
    }
    const bit = pairBit(item);
    return this.#beginnings[bit >> 3]! & (1 << (bit & 7)) ? this.#ofLonger.get(item) : undefined;
  }
}

function pairBit(item: string): number {
  return (item.charCodeAt(0) * 40_503 + item.charCodeAt(1)) & (PAIR_BITS - 1);
}

/** Looks an item up in lists that stand under their cost. A cost is in bits: what is half as frequent costs one more. */
function costIn(...tables: Record<string, string>[]): (item: string) => number | undefined {
  let costs: Costs | undefined;
  return (item) => {
    costs ??= new Costs(tables);
    return costs.of(item);
  };
}

/** Famous people and brands count as words. */
export const wordCost = costIn(data.chineseNouns, data.otherChineseWords);
export const surnameCost = costIn(data.surnames);
export const costFirstInGivenName = costIn(data.firstInGivenName);
export const costLastInGivenName = costIn(data.lastInGivenName);
/** For names from other languages, whose characters spell out sounds. */
export const costAsSound = costIn(data.sounds);
/** 高峰, 白雪. */
export const isWordAsName = memberOf(() => data.wordsAsNames);
export const isChineseNoun = memberOf(() => Object.values(data.chineseNouns).join(" "));

/** A surname that costs no more than this belongs to about 0.3% of people or more. */
export const COMMON_SURNAME = 8;

export function isCommonSurname(text: string): boolean {
  return (surnameCost(text) ?? Number.POSITIVE_INFINITY) <= COMMON_SURNAME;
}

/** A character that is often a word by itself, such as a particle or a verb. */
export function isFrequentWord(character: string): boolean {
  return (wordCost(character) ?? 20) <= 12;
}

/** An everyday word of two characters or more. */
export function isChineseWord(text: string): boolean {
  return text.length > 1 && (wordCost(text) ?? 20) < 20;
}

/** A province, city or district, with the word for its level: 杭州市. */
export const isDivision = memberOf(() =>
  `${data.provinces} ${data.cities} ${data.districts}`.replace(/\S+(?:[乡镇]|街道)(?!\S)/g, "市辖区"),
);
/** A province or city without that word: 杭州. */
export const isShortDivision = memberOf(() =>
  `${data.provinces} ${data.cities} ${data.districts.replace(/\S+[^市\s](?!\S)/g, "")} 浦东`
    .replace(/(?<=\S\S)(?:[省市盟]|地区|特别行政区|(?:壮族|回族|维吾尔)?自治区)(?!\S)/g, "")
    .replace(/ +/g, " "),
);

/** The first two characters of a city, and one of its districts without the word for its level: 武汉洪山. */
export const isCityAndDistrict = memberOf(() => data.citiesAndDistricts);

/** The first two characters of a division. */
export const beginsDivision = memberOf(() =>
  `${data.provinces} ${data.cities} ${data.districts}`.replace(/(\S\S)\S*/g, "$1"),
);
