/** Finds the details that have no fixed form. Each kind is covered once found, since the next is often known by it. */

import { firstEndingAfter, type Span } from "../../../text/value/source-offsets.js";
import type { ScanContext } from "../../define.js";
import { nextStop } from "../../text.js";
import type { DetailType, PiiValue } from "../types.js";
import { findBirthdays, MAY_HOLD_BIRTHDAY } from "./birthdays.js";
import { findChineseAddresses } from "./chinese-addresses.js";
import { findChineseNames } from "./chinese-names.js";
import { findDocuments } from "./documents.js";
import { findHandles, MAY_HOLD_HANDLE } from "./handles.js";
import { findLatinAddresses } from "./latin-addresses.js";
import { findLatinNames } from "./latin-names.js";
import { findInMarkup } from "./markup.js";
import { findOneTimeCodes } from "./one-time-codes.js";
import { findPlates } from "./plates.js";
import { askedFor } from "./questions.js";
import { fieldAt } from "./records.js";
import { findInTables } from "./tables.js";
import {
  ADDRESS,
  CONTACT,
  covered,
  type Detail,
  endsWith,
  merged,
  OTHER_VALUE,
  overlapTest,
  plainText,
  spansOf,
} from "./text.js";

/** How far before a detail the text can affect it: through a list of names, back to the words that introduce the list. */
export const DETAILS_BEHIND = 400;
/** How far after its start the text can affect a name or an address, and any other detail. */
const NAME_AHEAD = 240;
const CODE_AHEAD = 80;

/** Each code with a quick test of whether a text may hold one. For streams, the words that find a code must pass it. */
const CODES: [DetailType, RegExp, (text: string, isAsked: boolean) => Span[]][] = [
  ["id_document", /\d\d/, findDocuments],
  ["birthday", MAY_HOLD_BIRTHDAY, findBirthdays],
  ["plate", /\d|plate|牌|车号/i, findPlates],
  ["handle", MAY_HOLD_HANDLE, findHandles],
  [
    "one_time_code",
    /code|token|digit|otp|[2m]fa|factor|pin|password|authenticator|verify|log ?in|sign in|confirm| sent|sms|text|yzm|step|[码位令验]|短信|手机|收到/i,
    findOneTimeCodes,
  ],
];
/** A help page or a map gives a firm's address, which the agent has to be able to tell. */
const followsFirm = endsWith(
  `(?:\\b(?:(?:our|nearest) (?:[a-z]+ ){0,2}(?:stores?|shops?|offices?|warehouse|branch|showroom|clinic|cent(?:er|re))|returns? (?:address|to)|to (?:[a-z]+ ){0,2}returns|headquarter(?:s|ed)|visit us)\\b|门店|本店|网点|退货地址|寄回|总部|位于)(?:(?!customer|deliver|ship|your|客户|用户|收货|您|家|送)[^。!?\\n]){0,60}`,
);
/** It begins with a digit, which makes it quick on prose. */
const MAY_HOLD_DOCUMENT = /[\d０-９](?:[\d０-９]{5}|\d\d[ -]\d{3}|\d \d\d [A-D]|[A-Z]{1,5}\d|\d[A-Z]|(?<=[A-Z]\d)\d)/;
const SENTENCE_END = /[。!?]|\n\r?\n/g;
/** Where each kind of detail may begin. The number of a document may have a space after its letters. */
const MAY_BEGIN_DOCUMENT =
  /(?<![A-Za-z\d])(?:(?:[A-Za-z]{1,2}[ -]|[A-Za-z]{0,3})\d{6,12}(?!\d)|[A-Z][A-Z9]{4}\d{6}|[A-Z]\d{3,4}[-\d]|(?=[A-Z]{0,5}\d[A-Z]{0,5}\d)[A-Z\d]{8,9}\b|[A-Z]{1,2}[ -]\d{0,5}$|8[123]0000|(?:[A-Z]{1,2} ?)?\d{3,4} (?:\d|$)|[A-Z]{2} ?\d\d |[A-Z]{5}\d{4}|[157]\/(?:\d{6}|\d*$))/g;
const MAY_BEGIN_ANYTHING = /[^\s,。]/g;

export class DetailSearch {
  private readonly types: ReadonlySet<DetailType>;
  private readonly codes: typeof CODES;
  private readonly wantsOnlyDocuments: boolean;

  constructor(types: readonly DetailType[]) {
    // A name is often known by the address or birthday beside it, and must not be read out of a street's name.
    this.types = new Set(types.includes("name") ? [...types, "address", "birthday"] : types);
    this.codes = CODES.filter(([type]) => this.types.has(type));
    this.wantsOnlyDocuments = types.every((type) => type === "id_document");
  }

  /** The details in a text, in order. `fixedValues` gives the phone numbers and the like in it. */
  find(written: string, context: ScanContext, fixedValues: () => readonly PiiValue[]): Detail[] {
    if (this.wantsOnlyDocuments && !MAY_HOLD_DOCUMENT.test(written)) return [];
    const { types } = this;
    let text = plainText(written);
    const values = fixedValues();
    const field = fieldAt(context);
    const asked = askedFor(written, context);
    let details: Detail[] = [];
    const add = (found: readonly Detail[]): void => {
      if (found.length === 0) return;
      const isFound = overlapTest(details);
      details = merged([
        ...details,
        ...found.filter((one) => !isFound(one)).flatMap((one) => beside(values, one, text)),
      ]);
    };

    add(field?.detailsIn(text, types) ?? []);
    // A stream could not look back to the header, and the model's tables hold only what it was shown.
    if (context.stage !== "output") add([...findInTables(text, types), ...findInMarkup(text, types)]);
    for (const [type, mayHold, find] of this.codes) {
      if (asked.has(type) || mayHold.test(text)) add(typed(type, find(text, asked.has(type))));
    }
    if (types.has("address")) {
      const isDetail = overlapTest(details);
      text = covered(text, [...values.filter((value) => !isDetail(value)), ...details].sort(byStart), coverOf);
      const isAsked = asked.has("address");
      const lines = field?.isFirmsAddress
        ? []
        : [...findChineseAddresses(text, isAsked), ...findLatinAddresses(text, isAsked)];
      const addresses = merged(typed("address", lines));
      add(context.stage === "tool_output" ? addresses.filter(({ start }) => !followsFirm(text, start)) : addresses);
      text = covered(text, addresses, coverOf);
    }
    if (types.has("name")) {
      const setting = {
        isAsked: asked.has("name"),
        isProse: !context.node.parent,
        isWhole: context.stage !== "output",
      };
      add(withoutOverlaps([...findChineseNames(text, setting), ...findLatinNames(text, setting)]));
    }
    return details.map((detail) => (asked.has(detail.type) ? { ...detail, needsHistory: true } : detail));
  }

  /** Where the first detail may begin that the text after `settled` could still change. */
  hold(written: string, from: number, settled: number): number {
    const start = Math.max(from, settled - (this.types.has("address") ? NAME_AHEAD : CODE_AHEAD));
    const context = Math.max(0, start - 5);
    const text = plainText(written.slice(context));
    let sentence = start - context;
    for (const { end } of spansOf(SENTENCE_END, text)) if (end > sentence && end <= settled - context) sentence = end;
    const first = nextStop(this.wantsOnlyDocuments ? MAY_BEGIN_DOCUMENT : MAY_BEGIN_ANYTHING, text, sentence);
    return Math.min(settled, context + first);
  }
}

function byStart(a: Span, b: Span): number {
  return a.start - b.start;
}

function typed(type: DetailType, spans: readonly Span[]): Detail[] {
  return spans.map(({ start, end }) => ({ type, start, end }));
}

function coverOf({ type }: { type: string }): string {
  if (type === "address") return ADDRESS;
  return type === "ip_address" || type === "one_time_code" ? OTHER_VALUE : CONTACT;
}

/**
 * What is left of a detail beside the values of a fixed form. An address field may go on with a phone number, and a
 * WeChat account may be one. Otherwise a word or key outweighs the little that a phone number is known by.
 */
function beside(values: readonly PiiValue[], detail: Detail, text: string): Detail[] {
  const value = values[firstEndingAfter(values, detail.start)];
  if (!value || value.start >= detail.end) return [detail];
  if (detail.type === "address") {
    const rest = text.slice(detail.start, Math.max(detail.start, value.start)).replace(/[ ,;(]+$/, "");
    return rest.length > 4 ? [{ ...detail, end: detail.start + rest.length }] : [];
  }
  const isCovered = detail.start <= value.start && value.end <= detail.end;
  return value.type === "phone" && isCovered && value.value.replace(/\D/g, "").length < 11 ? [detail] : [];
}

/** Of names that overlap, the earlier and longer one counts. */
function withoutOverlaps(names: Detail[]): Detail[] {
  let end = 0;
  return names
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter((name) => {
      if (name.start < end) return false;
      ({ end } = name);
      return true;
    });
}
