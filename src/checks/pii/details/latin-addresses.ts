/** Finds the lines of an address in US, UK and similar forms: the street, the flat, and a postcode that names a few doors. */

import { DATE } from "../../../text/dates.js";
import type { Span } from "../../../text/value/source-offsets.js";
import { wordSet } from "../../text.js";
import { isEnglishWord, isPlace, isThingName, listedForm } from "./lexicon.js";
import { endsWith, matchAt, merged, oneOf, overlapTest, spansOf, startsWith } from "./text.js";

const NUMBER = String.raw`(?<![\w$£€./#-]|\d[,:])(?:No\.? ?|#(?=\d{1,4}-\d))?(?:\d{1,4}[a-z]?[/-]|\d-\d\d?-)?(?:[NS]\d{1,3} ?[EW]|[NSEW](?=\d{4})|[a-h]-)?\d{1,6}[A-Za-z]?(?: 1/2| ?½)?`;
const WORD = String.raw`(?:[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}'-]{0,24}(?:(?<= (?:[nsew]|st|mt|ft|dr|jr))\.)?|\d{1,3}(?:st|nd|rd|th))`;
const CAPITALISED = String.raw`\p{Lu}[\p{Lu}\p{Ll}'-]{1,24}`;
const DIRECTION = String.raw`(?:(?<=[Aa]ve|Avenue|Street|St) \d{1,2}(?=,| #|$)|,? (?:[NS][EW]|[NS]\.[EW]\.)| (?:[NSEW]|(?:North|South)(?:east|west)?|East|West|Central|Upper|Lower|Rear)(?! \p{Lu}\p{Ll}))(?![\p{L}\d'-])`;
/** Words that end a street's name and little else, and words that have other uses. */
const STREET = oneOf("street st avenue ave av road rd boulevard blvd ln parkway pkwy crescent terrace mews");
const OTHER_STREET =
  oneOf(`drive dr lane way court ct place pl circle cir close square sq highway hwy trail trl loop row walk grove gardens? green hill
  park plaza parade rise view vale gate quay wharf alley crossing pike turnpike path ridge run point heights commons cove creek bend
  broadway expressway esplanade promenade circus cres ter tce meadows? fields? mall embankment lawns? mansions pde crt gdns cl gr wy trce
  approach chase croft end yard mount manor downs glen dale hollow landing pass trace bypass freeway fwy bank side brae wynd woods? village estates? villas towers? cottages buildings`);

const STREET_LINE = new RegExp(
  String.raw`${NUMBER},? (?:${WORD} ){1,4}(?:${STREET}|${OTHER_STREET})(?![\p{L}\d'-])`,
  "giu",
);
const DIRECTION_AFTER = new RegExp(DIRECTION, "uy");
const NUMBERED_ROAD = new RegExp(
  String.raw`${NUMBER} (?:(?:[NSEW]\.? |North |South |East |West )?(?:Broadway|(?:(?:US|State|County) )?(?:Highway|Hwy|Route|Road|FM|CR|SR|US)[ -]\d{1,4}(?: R(?:oa)?d)?(?: (?:North|South|East|West))?|Avenue (?:[A-Z]|of the ${CAPITALISED}))|(?:[Rr]ue|[Aa]venue|[Bb]oulevard|[Cc]hemin|[Aa]llée|Via|Avenida|Rua|Calle|Camino|El Camino|Jalan|Lorong) (?:\d{1,2} )?(?:(?:d[eu]s?|la|le|del) |[ld]'){0,2}${CAPITALISED}(?: ${CAPITALISED}){0,2})(?![\p{L}\d])`,
  "gu",
);
/** Utah numbers its streets from a centre, and South Asia its houses and roads. */
const NUMBERS_ONLY = new RegExp(
  String.raw`${NUMBER} [NS]\.? \d{2,5} [EW]\b|${NUMBER} [EW]\.? \d{2,5} [NS]\b|${NUMBER}(?: ?-)? \d{1,3}[AB]? (?:Street|St|Avenue|Ave)(?: [NS][EW])?\b|${NUMBER} [NSEW]\.? \d{1,3}(?:st|nd|rd|th)\b|${NUMBER} [nsew] \d{1,3}(?:st|nd|rd|th) (?:st|ave|pl)\b|\b(?:House|Plot) (?:No\.? ?)?\d{1,4}[A-Z]?, (?:Road|Street|Sector|Block) (?:No\.? ?)?\d{1,3}[A-Z]?\b`,
  "g",
);
/** Typed without capitals, a street with no word for its kind needs the words before it. */
const LOWER_CASE_LINE = new RegExp(
  `${NUMBER} (?:the )?[a-z]{3,20}(?:(?! and| but| please) [a-z]{3,20})?(?=,|\\.|$| and | but | please)`,
  "g",
);
/** Much of Europe and Latin America puts the number last. */
const NUMBER_LAST = new RegExp(
  String.raw`(?<![\p{L}\d])(?:(?:${CAPITALISED}(?:er|e) |${CAPITALISED}-?)(?:[Ss]tra(?:ße|sse)|[Ss]tr\.|[Ww]eg|[Pp]latz|[Aa]llee|[Gg]asse|damm|straat|laan|gracht|plein|gatan|vägen|gade|vej|veien|katu|ntie|gata|stræti| (?:utca|u\.|tér|iela|vei))|(?:Via|Viale|Piazza|Corso|Calle|Carrer|Avenida|Avda\.|Av\.|Paseo|Rua|Rue|Jalan|ul\.) (?:(?:d[aeiou]s?|del|della|la) ){0,2}${CAPITALISED}(?: (?:d[aeiou] )?${CAPITALISED}){0,2},?) \d{1,4}[A-Za-z]?(?![\p{L}\d])`,
  "gu",
);
/** A word of a street's name: also Jr., 23rd, US-41 and FM 1960. */
const NAME_WORD = String.raw`(?:[A-Z]{1,2}[ -]?\d{1,4}(?:/\d{1,3})?|[A-Z][a-z]?\.(?= )|${CAPITALISED}|[NSEW]|\d{1,3}(?:st|nd|rd|th))(?![\p{L}\d])`;
/** A street with no word for its kind, or a house with no number. Something else must say that it is an address. */
const BARE_LINE = new RegExp(
  String.raw`${NUMBER}(?:,(?= [^,]{3,30}(?:Road|Street|Jalan)| Jalan))? ${NAME_WORD}(?: (?:(?:y|yr|d[aeiu]l?|l[ae]|of) )?${NAME_WORD}){0,5}|(?<![\p{L}\d])(?!Apt|Apartment|Suite|Flat|Unit|Room|Floor|Order|Box|Line|Address)${CAPITALISED}(?: ${CAPITALISED})? \d{1,4}[a-z]?(?=,? (?:Apt|Suite)|, (?:\d{4,5} )?\p{Lu}\p{Ll})|\b(?:One|Two) (?:${CAPITALISED} ){1,3}(?:Plaza|Place|Way|Square|Street|Center|Loop)\b|(?<![\p{L}\d])(?:${CAPITALISED} ){1,3}(?:Cottage|House|Residency|Enclave|Farm|Lodge|Barn|Court|Mansions|Towers?|Building|Apartments|Rectory|Vicarage|Manor|Forge|Mill|Villa)(?:, (?:${CAPITALISED} ){1,2}(?:Lane|Road|Street|End|Green|Hill))?(?![\p{L}\d])`,
  "gu",
);
/** "The Hollies, Church End" */
const NAMED_HOUSE = new RegExp(
  String.raw`(?<= )(?:${CAPITALISED} )?${CAPITALISED}, (?:${CAPITALISED} ){1,2}(?:Lane|Road|Street|End|Green|Hill|Close|Way|Avenue)\b`,
  "gu",
);
const NUMBER_WORD = oneOf(
  "one two three four five six seven eight nine ten eleven twelve [a-z]{3,5}teen (?:twen|thir|for|fif|six|seven|eigh|nine)ty",
);
const ANY_CASE_NUMBER = NUMBER_WORD.replace(/(?<=[:|])[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const SPELT_NUMBER = new RegExp(
  String.raw`\b(?<!the )${ANY_CASE_NUMBER}(?:[ -](?:${ANY_CASE_NUMBER}|hundred|oh)){0,3} (?:${CAPITALISED} ){1,2}(?:Street|Road|Avenue|Lane|Drive|Close|Crescent)\b(?! [a-z]{3,}s\b)`,
  "gu",
);
const UNIT_WORD =
  oneOf(`apartment apt appt? flat suite ste unit floor fl(?!_\\d{5}) room rm building bldg block blk level lot tower wing house h\\.?_?no
  plot door shop villa sector phase stage (?<=\\d,_)(?:street|road|lane) space spc trailer penthouse qtr quarters? box(?=_\\d{1,6},_\\d) piso pmb ph studio bungalow cabin`);
const ONE_UNIT = String.raw`(?:(?:${UNIT_WORD}\.?:? ?(?:no\.? ?|number |#)?|# ?)(?:[a-z]?-?\d{1,5}(?:-?[a-z]|(?:[-/.]\d{1,4}){1,3}[a-z]?)?|(?<= )[b-hj-z]|(?<=t\.? )a(?=[,.]))|(?:\d{1,2}(?:st|nd|rd|th)|ground|top|first|second|third) (?:floor|fl)(?: flat)?|(?:basement|garden|rear|front|upper|lower) (?:flat|apartment|unit)|(?:penthouse|basement|bsmt|upstairs|downstairs)(?=,)|\d{1,2}[ºo°] ?[a-h]|\d{1,2}/f|[a-h] (?:wing|block)|(?<=(?:street|st|avenue|ave|[a-z] \d{1,3}), )\d{1,2}[a-z](?=[,.]|$)|(?<=\b(?:street|st|avenue|ave) )\d{1,2}[a-z](?= )|\b(?:[a-h]-\d{1,4}|\d{1,2}/\d{1,2})(?=, ))(?![\p{L}\d])`;
const UNIT = new RegExp(String.raw`(?<![\p{L}\d])${ONE_UNIT}(?:,? ${ONE_UNIT}){0,2}`, "giu");
const FLAT_AND_BUILDING = /\b(?:flat|apt|apartment|unit|room) \d{1,4}[a-z]?,?(?: [a-z]{2,20}){1,3}(?=,? \d)/gi;
const BOX =
  /\b(?:g?p\.? ?o\.? ?box|pob|(?:private|locked) bag|post office box|(?:psc|unit|rr|hc|rural route) \d{1,4},? box) #?\d{1,6}\b|\bbox \d{1,6}(?=, [a-z ]{2,24}, [a-z]{2} \d{5})/gi;
const HOUSE_NUMBER =
  /\d{1,5}[a-z]?\b(?<=\b(?:house|door|flat|apartment|street) (?:number|no\.?)(?: is|:| should be) \w+)/gi;
/** British, Irish and Canadian ones. A US ZIP code covers a district, and stays. */
const POSTCODE =
  /(?<![\w-])(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}|[ABCEGHJ-NPRSTVXY]\d[A-Z] ?\d[A-Z]\d|[AC-FHKNPRTV-Y]\d\d (?=\d{0,3}[A-Z])(?=[A-Z]{0,3}\d)[A-Z\d]{4})(?![\w-])/gi;

const ADDRESS_WORD =
  oneOf(`(?<!(?:ip|mac|mail|web|wallet|memory)_)address(?:es)?(?:_line)?(?:_?[12])? (?:live[sd]?|living|(?:i'm|i_am|we're|we_are)_now|reside|resides|staying|located)_(?:at|in|on) moved?_to moving_to
  (?:ship|shipped|deliver|delivered|send|sent|mail|post|redirect|forward|bring|brought)(?:_[a-z]+){0,3}_to addr
  (?:deliver(?:ed|y)?|(?:pick|drop)(?:_[a-z]+)?_?(?:up|off)|collect(?:ion)?)_(?:at|from) 地址 住址 寄到`);
const followsAddressWord = endsWith(
  `${ADDRESS_WORD}(?:(?: [a-z]+){1,4}(?=:| is))?(?:[ ,:="'*是]|\\b(?:is|to|as|now|be|should)\\b|\\r?\\n){1,8}`,
);
const followsHomeAddressWord = endsWith(
  String.raw`\b(?:(?:my|our|new|home|billing|shipping|delivery) address(?: is|:)|live (?:at|on)|moved (?:in)?to|(?:drop|pick)(?: [a-z]+){0,2} (?:at|from)|(?:deliver|ship) to) `,
);
const THE_STREET = new RegExp(` the (?:${STREET}|green|close|grove|drive|mall|parade)$`);
const followsHouseNumberWord = endsWith(String.raw`\b(?:(?:at|to|is) (?:number|no\.?)|blk|block|house,) `);
const precedesTown = startsWith(
  String.raw`\.?(?:,|\r?\n)? ?(?:[\p{L}.'-]{2,20},? ){1,4}(?:[A-Z]{2},? \d{5}\b|(?:NSW|VIC|QLD|[WS]A|TAS|ACT|NT) \d{4}\b|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b)`,
  "u",
);
const precedesState = startsWith(String.raw`,? (?:[A-Z]{2,3}\b|\d{4,6}\b)`, "");
const followsPlaceWord = endsWith(String.raw`(?:^|\n|[:,] |\b(?:at|to|from|is|it'?s) )`);
const followsAt = endsWith(String.raw`\bat `);
const NEXT_PART = /(?:, |\r?\n)(?:\p{L}{2,20} )?\p{L}{2,20}(?=[,.。\r\n]|$| \d| [A-Z]{2})/uy;
const precedesUnit = startsWith(String.raw`\.?,? ${ONE_UNIT}`, "iu");
/** "3 Google Drive licences" counts something. */
const precedesNoun = startsWith(String.raw` (?!(?:is|was|has|as|this|thanks)\b)[a-z]+s\b`, "");
const followsUnit = endsWith(`${ONE_UNIT},? `, "iu");
const followsPostcodeWord = endsWith(String.raw`\b(?:post(?:al)?[ _]?code|zip(?: code)?)(?:[ :="']|is|to){1,5}`);
const followsCount = endsWith(
  String.raw`\b(?:the|top|a|an|about|over|all|these|those|chapter|version|iphone|windows) `,
);
const followsHome = endsWith(String.raw`\b(?:i'm|i am|we're|we are|live|lives|it's|is|to|my|our)(?: (?:in|at))? `);
/** A street's name holds none of these, so "2 blocks down the road" and "a 5 minute drive" are no addresses. */
const NOT_IN_NAME =
  wordSet(`a an the of to in on at for from with by and or is are was were be my your our their his her this that it i we you
  per each every down up across along off into more other different best way ways am pm k m km mile miles minute minutes min mins hour hours
  day days week weeks month months year years block blocks meters metres feet foot inch lane lanes people cars gb tb mb hard usb flash
  mbps gbps today tomorrow tonight noon o'clock monday tuesday wednesday thursday friday saturday sunday wheel star point stars items dollars percent times has have had will can not no so if as than`);

/** The words after a line, which may be its town. */
function townAfter(text: string, end: number): string {
  return matchAt(NEXT_PART, text, end)?.replace(/^,?\s+/, "") ?? "";
}

function precedesKnownTown(text: string, end: number): boolean {
  const town = listedForm(townAfter(text, end));
  return isPlace(town) || isThingName(town);
}

const precedesPostcode = startsWith(String.raw`, \d{4,5} `);

/** "At 18 Bryn Awel, Conwy" has a word that is not English, where "to 2 Premium Seats, Please" has none. */
function hasProperName(text: string, { start, end }: Span): boolean {
  const words = text.slice(start, end).match(/\p{L}{3,}/gu) ?? [];
  const isProper = (word: string): boolean => /^\p{Lu}/u.test(word) && !isEnglishWord(listedForm(word));
  if (!/\d/.test(text.charAt(start)) || !words.some(isProper)) return false;
  return (
    (followsAt(text, start) && words.length > 1) || (followsPlaceWord(text, start) && isProper(townAfter(text, end)))
  );
}

const IS_DATE = new RegExp(`^(?:${DATE})$`, "i");

/** `isExpected` says that the text was asked for as an address, or is under the key of one. */
export function findLatinAddresses(text: string, isExpected: boolean): Span[] {
  if (!/\d/.test(text) && !HAS_ADDRESS_WORD.test(text)) return [];
  const isSupported = ({ start, end }: Span): boolean =>
    isExpected ||
    followsHouseNumberWord(text, start) ||
    followsAddressWord(text, start) ||
    precedesTown(text, end) ||
    (followsPlaceWord(text, start) && precedesKnownTown(text, end)) ||
    precedesUnit(text, end) ||
    followsUnit(text, start);

  const streets = streetsIn(text, isSupported);
  const isInStreet = overlapTest(streets);
  const isBeforeStreet = ({ end }: Span): boolean =>
    text.startsWith(", ", end) && isInStreet({ start: end + 2, end: end + 3 });
  const bareLines = spansOf(BARE_LINE, text, (span, line) => {
    const [first, ...rest] = line.split(" ").map(listedForm) as [string, string, ...string[]];
    if (IS_DATE.test(line) || isInStreet(span) || isPlace(rest.join("_"))) return false;
    if (NOT_IN_NAME.has(rest[0]) && !/^\S+ The /.test(line)) return false;
    // Five digits before a word are a postcode and its town, and capitals alone may be any code.
    if (/^\d{5} |^\P{Ll}*$/u.test(line)) return /^\d+ [A-Z]{1,2}[ -]\d/.test(line) && precedesTown(text, span.end);
    // "Vesterbro 22" has the form of "Gate 14".
    if (/^\D.*\d[a-z]?$/.test(line) && !precedesPostcode(text, span.end))
      return (
        isExpected || precedesUnit(text, span.end) || (followsAddressWord(text, span.start) && !isEnglishWord(first))
      );
    return (
      /, .* (?:Lane|Road|Street)$|(?:Cottage|Rectory|Vicarage|Farm|Barn|Forge), /.test(line) ||
      isBeforeStreet(span) ||
      isSupported(span) ||
      hasProperName(text, span)
    );
  });
  const lines = merged([
    ...streets,
    ...bareLines,
    ...spansOf(NUMBERED_ROAD, text),
    ...spansOf(NUMBERS_ONLY, text),
    ...spansOf(LOWER_CASE_LINE, text, ({ start, end }, line) => {
      const words = line.replace(/^\S+ (?:the )?/, "").split(" ");
      if (words.some((word) => NOT_IN_NAME.has(word))) return false;
      if (isExpected || THE_STREET.test(line)) return true;
      // "Pick me up at 6 sharp" has only everyday words, and no town.
      return followsHomeAddressWord(text, start) && (!words.every(isEnglishWord) || precedesKnownTown(text, end));
    }),
    ...spansOf(NAMED_HOUSE, text, (span) => isExpected || followsAddressWord(text, span.start)),
    ...spansOf(SPELT_NUMBER, text),
    ...spansOf(NUMBER_LAST, text),
    ...spansOf(BOX, text),
    ...spansOf(HOUSE_NUMBER, text),
  ]);

  const [starts, ends] = [new Set(lines.map(({ start }) => start)), new Set(lines.map(({ end }) => end))];
  const isWithin = (offsets: Set<number>, from: number, to: number): boolean => {
    for (let at = from; at <= to; at++) if (offsets.has(at)) return true;
    return false;
  };
  const units = spansOf(UNIT, text, ({ start, end }, unit) => {
    if (
      isExpected ||
      isWithin(ends, start - 3, start) ||
      (isWithin(starts, start + 1, end + 2) && /^[, \r\n]/.test(text.charAt(end)))
    )
      return true;
    if (text.startsWith(", ", end) && !/^(?:level|floor|room \d+$)/i.test(unit) && partsAfter(text, end)) return true;
    if (
      /^flat \w+, (?:\d+\/f|. wing|block|tower)|^apt|^qtr no|^apartment.*\w\w$|^h(?:ouse|\.)? ?n[ou]|\d, (?:sector|phase|street|road)/i.test(
        unit,
      )
    )
      return true;
    return (
      /^(?:flat|suite|unit|house|plot|villa|bl|building.*(?:unit|room|flat))/i.test(unit) &&
      (followsAddressWord(text, start) ||
        (/^\p{Lu}/u.test(unit) && followsHome(text, start)) ||
        precedesTown(text, end))
    );
  });
  const postcodes = spansOf(POSTCODE, text, ({ start }, code) => {
    if (isExpected || followsPostcodeWord(text, start) || isWithin(ends, start - 48, start)) return true;
    return (
      /^[A-Z\d]+ [A-Z\d]+$/.test(code) &&
      /(?:[A-Z][a-z]+,?|\b(?:at|in|to|under|for)) $|^$/.test(text.slice(Math.max(0, start - 20), start)) &&
      !/[GTM]B$/.test(code)
    );
  });
  // In "flat 9 nelson house 3 dock rd" the words between a flat and its street name the building.
  const buildings = spansOf(FLAT_AND_BUILDING, text, ({ end }, flat) => {
    const [, , ...name] = flat.split(/,? /);
    return isWithin(starts, end, end + 2) && !name.some((word) => NOT_IN_NAME.has(word));
  });
  return merged([...withNeighbours(text, merged([...lines, ...units, ...buildings])), ...postcodes]);
}

const PREMISES =
  oneOf(`${STREET} ${OTHER_STREET} estate house cottage farm lodge towers? building apartments? residen(?:cy|ces?) mansions enclave
  shores complex society colony nagar layout marg cross main cent(?:er|re) hall works mill`);
/** An address with no digit has one of these. */
const HAS_ADDRESS_WORD = new RegExp(
  `\\b(?:${PREMISES}|${UNIT_WORD}|barn|rectory|vicarage|forge|basement|bsmt|(?:up|down)stairs)\\b`,
  "i",
);
const isPremises = endsWith(` ${PREMISES}`);
const NAMED_PART = String.raw`(?:(?:${CAPITALISED}|\d{1,2}(?:st|nd|rd|th)) ){1,3}${CAPITALISED}`;
const PARTS_AFTER = new RegExp(`(?:, ${NAMED_PART}){1,3}`, "uy");
const HOUSE_BEFORE = new RegExp(String.raw`(?<=\b(The (?:${CAPITALISED} ){0,2}${CAPITALISED}), )`, "uy");

/** Adds the parts that have no number: a house's name before a line, and a building, estate or street after it. */
function withNeighbours(text: string, lines: readonly Span[]): Span[] {
  return lines.flatMap((line) => {
    const spans = [line];
    HOUSE_BEFORE.lastIndex = line.start;
    const house = HOUSE_BEFORE.exec(text)?.[1];
    if (house) spans.push({ start: line.start - ", ".length - house.length, end: line.start - ", ".length });

    const parts = partsAfter(text, line.end);
    return parts ? [...spans, parts] : spans;
  });
}

function partsAfter(text: string, from: number): Span | undefined {
  let end = from;
  let last: number | undefined;
  for (const part of matchAt(PARTS_AFTER, text, from)?.split(", ").slice(1) ?? []) {
    end += ", ".length + part.length;
    // Overland Park is a town, and stays.
    const name = listedForm(part);
    if (isPlace(name) || isThingName(name) || precedesState(text, end)) break;
    if (isPremises(text, end)) last = end;
  }
  return last ? { start: from + ", ".length, end: last } : undefined;
}

const ENDS_IN_STREET = new RegExp(` ${STREET}$`, "i");
const LOWER_CASE_STREET = / (?:drive|dr|lane|court|ct|close|circle|cir|grove|gardens|pl|parade|rise|hill)$/;
const ANY_STREET_END = new RegExp(String.raw` (?:${STREET}|${OTHER_STREET})(?![\p{L}\d'-])`, "giu");

function streetsIn(text: string, isSupported: (span: Span) => boolean): Span[] {
  const streets: Span[] = [];
  for (const { start, end: longest } of spansOf(STREET_LINE, text)) {
    // In "12 Oak Street near the park" the street ends before the match does.
    const ends = spansOf(ANY_STREET_END, text.slice(start, longest)).map(({ end }) => start + end);
    const end = ends.findLast((one) => isStreet(text, { start, end: one }, isSupported));
    if (end === undefined) continue;
    DIRECTION_AFTER.lastIndex = end;
    streets.push({ start, end: DIRECTION_AFTER.test(text) ? DIRECTION_AFTER.lastIndex : end });
  }
  return streets;
}

function isStreet(text: string, span: Span, isSupported: (span: Span) => boolean): boolean {
  const line = text.slice(span.start, span.end);
  const [number, ...words] = line.replace(" 1/2", "").split(" ");
  const name = words.slice(0, -1);
  const isCapitalised =
    name.every((word) => /^[\p{Lu}\d]|^(?:de|la|del|of|the)$/u.test(word)) && /^[\p{Lu}\d]/u.test(name[0] ?? "");
  if (
    name.length === 0 ||
    ((!isCapitalised || !/\p{Ll}/u.test(line)) &&
      name.slice(Number(isCapitalised)).some((word) => NOT_IN_NAME.has(word.toLowerCase())))
  )
    return false;
  if (name.slice(1).some((word) => ENDS_IN_STREET.test(` ${word}`) && !/^st$/i.test(word))) return false;
  if (isSupported(span)) return true;
  const isYear =
    /^(?:19|20)\d\d,?$/.test(number!) &&
    /\b(?:in|of|since|by|[a-z]+(?:ber|uary)) $/i.test(text.slice(Math.max(0, span.start - 12), span.start));
  if (
    isYear ||
    number!.endsWith(",") ||
    followsCount(text, span.start) ||
    NOT_IN_NAME.has(name[0]!.toLowerCase().replace(/^(?:the|a|k|m)$/, ""))
  )
    return false;
  if (precedesNoun(text, span.end) && !ENDS_IN_STREET.test(line)) return false;
  if (LOWER_CASE_STREET.test(line) && followsPlaceWord(text, span.start)) return true;
  if (/ (?:way|place|park|row|walk|square)$/.test(line) && followsAt(text, span.start)) return true;
  return ENDS_IN_STREET.test(line)
    ? isCapitalised || name.length <= 2
    : isCapitalised && /^\p{Lu}/u.test(words.at(-1)!);
}
