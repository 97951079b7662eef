/** Finds the numbers of passports, driving licences, permits and identity cards. */

import type { Span } from "../../../text/value/source-offsets.js";
import { followsOtherWord, isQuantity, Label, namedBy } from "./labels.js";
import { oneOf, spansOf } from "./text.js";

const DOCUMENT =
  oneOf(`pas{1,2}port ppt?(?=_?#|_no) passports (?:travel|identity|id)[_\\x5f]?doc(?:ument)? hkid(?:_card)? (?:home_return|entry|exit|travel|residence|compatriot|(?:one|two)-way|mainland)_permit
  (?:permit|arc)_(?:no|number) (?:hong_kong|hk|maca[uo]|taiwan(?:ese)?|national)_(?:id|identity)(?:_card)? driv(?:er'?s?|ing)[_\\x5f]licen[cs]e
  dl(?=_n[ou]|:|_?#) (?:state|photo|government|citizen)_id (?:nric|green_card|brp|nino|national_insurance) my_id_card (?<=^|\\n|\\b(?:my|his|her|your)_)licen[cs]e(?=_n[ou]) visa(?=_n[ou]) aadhaa?r pan_card
  护照 军官证(?:号?[军士]字第)? 通行证 回乡[证卡] 台胞证 居[留住](?:身[份分])?证 居民身[份分]证(?=是?[香澳台]) 永居证 驾驶证(?:档案)? 驾照 入台证 旅行证 港澳证 证件 (?:香港|澳门|台湾)(?:永久性?)?(?:居民)?身[份分]证字? 身[份分]证字号`);
const BRITISH_LICENCE = String.raw`[A-Z][A-Z9]{4}\d{6}[A-Z9]{2}\d[A-Z]{2}`;
const IS_BRITISH_LICENCE = new RegExp(`^${BRITISH_LICENCE}$`);
const FORMS = [
  // Hong Kong's and Macau's ids
  String.raw`[A-Z]{1,2} ?\d{3} ?\d{3} ?\([\dAa]\)|[157]/\d{6}/\d|\d{7} ?\(\d\)`,
  // Most passports and permits
  String.raw`(?:[A-Z]{1,2}[ -]|[A-Za-z]{0,3})\d{6,12}(?:[A-Z]|\([A-Z\d]{1,2}\))?`,
  // Passports that mix letters and digits
  String.raw`(?=[A-Z]{0,5}\d[A-Z]{0,5}\d)[A-Z\d]{8,9}|[a-z]\d{6}[a-z\d]{2}`,
  // British and American driving licences
  String.raw`${BRITISH_LICENCE}|[A-Z]\d{3,4}-\d{3,5}(?:-\d{1,5}){1,3}|[A-Z]\d{13,14}`,
  // The mainland's residence permit for people from Hong Kong, Macau and Taiwan
  String.raw`8[123]0000\d{11}[\dX]`,
  // A number in groups
  String.raw`(?:[A-Z]{1,2} ?)?(?<!\d )(?:\d{3} \d{3} \d{3}|\d{3,4} \d{4}(?: \d{4})?)(?! \d)`,
  // A British National Insurance number, and India's driving licence and PAN
  String.raw`[A-Z]{2}(?: \d\d){3} [A-D]|[A-Z]{2}\d\d \d{11}|[A-Z]{5}\d{4}[A-Z]`,
].join("|");
const DOCUMENT_NUMBER = new RegExp(String.raw`(?<![A-Za-z\d_@/.-])(?:${FORMS})(?![A-Za-z\d_@]|[./-]\d)`, "g");
const documentLabel = new Label(DOCUMENT);
const followsIdCard = namedBy(oneOf("身[份分]证 id(?:entity)?_card id_number my_id"));
const LIKE_A_DATE_OR_PHONE = /^(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d$|^1[3-9]\d{9}$/;
const USUAL_DOCUMENT = /^(?:[A-Z]{1,2}-?\d{6,10}[A-Z]{0,2}|\d{8,9}|\d\d[A-Z]{2}\d{5}|[CFGHJK]\d\d[A-Z\d]{6})$/i;

export function findDocuments(text: string, isAsked: boolean): Span[] {
  // Most texts with numbers have no such word, and this is among the default types.
  let hasWord: boolean | undefined;
  return spansOf(DOCUMENT_NUMBER, text, (span, value) => {
    const { start, end } = span;
    if (LIKE_A_DATE_OR_PHONE.test(value) || isQuantity(text, end)) return false;
    hasWord ??= documentLabel.word.test(text);
    if (hasWord && documentLabel.names(text, span)) return true;
    if (followsOtherWord(text, start)) return false;
    if (isHongKongId(value) || IS_BRITISH_LICENCE.test(value) || /^[157]\d{6}\(\d\)$/.test(value)) return true;
    if (/^[A-Z][1289]\d{8}$/i.test(value) && (isTaiwanId(value) || followsIdCard(text, start))) return true;
    if (/^[A-Z]{1,2} ?\d{6,8}(?: ?\(.\)|[A-Z])?$/i.test(value) && followsIdCard(text, start)) return true;
    return USUAL_DOCUMENT.test(value.replaceAll(" ", "")) && (isAsked || (hasWord && documentLabel.isNear(text, span)));
  });
}

/** Letters count from 10 and a missing first letter as 36. With weights from 9 down, the sum divides by 11. */
function isHongKongId(value: string): boolean {
  if (!/^[A-Z]{1,2}\d{6}\([\dA]\)$/.test(value)) return false;
  const characters = [...value.replace(/[()]/g, "").padStart(9)];
  const numberFor = (character: string): number => (character === " " ? 36 : Number.parseInt(character, 36));
  return characters.reduce((sum, character, index) => sum + numberFor(character) * (9 - index), 0) % 11 === 0;
}

/** The letter stands for two digits, from 10 in this order. The weighted sum divides by 10. */
function isTaiwanId(value: string): boolean {
  const digits = [...`${"ABCDEFGHJKLMNPQRSTUVXYWZIO".indexOf(value[0]!) + 10}${value.slice(1)}`];
  const weights = [1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1];
  return (
    digits.length === 11 && digits.reduce((sum, digit, index) => sum + Number(digit) * weights[index]!, 0) % 10 === 0
  );
}
