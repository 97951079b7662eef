/** Finds the number plates of vehicles. */

import type { Span } from "../../../text/value/source-offsets.js";
import { followsOtherWord, isQuantity, Label } from "./labels.js";
import { isChineseWord } from "./lexicon.js";
import { endsWith, isHanAt, oneOf, spansOf } from "./text.js";

const CHINESE_PLATE =
  /[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] ?[A-Z][ ·.-]?(?:[A-Z\d]{4}[挂学警港澳临]|[A-Z\d]{5,6}|[A-Z\d]{2,3} [A-Z\d]{2,3}|[A-Z\d零幺一二三四五六七八九]{5})(?![A-Z\d]|[.-]\d)/gi;
const PLATE =
  oneOf(`(?:licen[cs]e|number|registration)[_\\x5f]?plates? (?<!(?:dinner|side|salad|wall|base|face|switch|hot|weight|steel)_)plates?(?!_set) lpn (?:car|vehicle|van|my|the)[_\\x5f]?(?:reg|registration|tag)(?:_on_my_[a-z]+)?
  (?:car|vehicle)_n(?:o|umber) licen[cs]e_tag registration_mark reg rego vr[mn] car_?plate temp_tag (?<=(?:car|truck|van)'s_)tags? 临牌 tag_number 车牌 牌照 号牌 车号`);
const OTHER_PLATE =
  /(?<![\w-])(?!(?:NO|REG|IS|PLATE|VEHICLE|NUMBER|CAR|MY|LPN|VRM|VRN|TAG|REGO)\b)(?:[A-Z]{2} \d\d? [A-Z]{1,3} \d{4}|[A-Z\d]{1,10}(?:[ ·-][A-Z\d]{1,5}){0,2}|[a-z]{2}\d\d [a-z]{3}|[a-z\d]{5,8})(?![\w-])/g;
const plateLabel = new Label(PLATE);
const followsOwnPlate = endsWith("(?:vanity|custom|personali[sz]ed|licen[cs]e|my) plate(?: is| reads| says|:) ");
const MAKE = oneOf("toyota honda ford tesla nissan bmw audi chevy hyundai kia subaru mazda vw suv sedan");
const carLabel = new Label(
  oneOf(
    `(?:car|vehicle|van|truck|motor(?:bike|cycle)|registration|driv(?:e|ing)|park(?:ed|ing)|tow(?:ed)?|toll|mot|tags?|${MAKE})\\b 车 挪 驾驶 加油 违章 年检 保险`,
  ),
);
/** Many American plates have this form, and so do flights, bookings and models. */
const LIKE_ANY_CODE = /^[A-Z]{3}[ -]?\d{3,4}$/;
const CURRENCIES = new Set(["RMB", ...Intl.supportedValuesOf("currency")]);
const ownCarLabel = new Label(
  oneOf(
    `(?:my|our|his|her)_(?:[a-z]+_){0,2}(?:car|vehicle|van|truck|motor(?:bike|cycle)|suv|sedan)\\b(?!_(?:seat|rental|hire|charger))
    (?:i_drive|driving|in|it's)_an?_(?:[a-z]+_){0,2}${MAKE} (?:black|white|silver|gr[ae]y|red|blue|green)_${MAKE} registration tags?\\b towed\\b 我的?车(?!载) 挪 违章`,
  ),
);
/** British, Californian and other American, Indian, and French or Italian. */
const USUAL_PLATE =
  /^(?:[A-Z]{2}\d\d ?[A-Z]{3}|\d[A-Z]{3}\d{3}|[A-Z]{3}[ -]?\d{3,4}|[A-Z]{2}[ -]?\d\d[ -]?[A-Z]{1,2}[ -]?\d{4}|[A-Z]{2}[ -]?\d{3}[ -]?[A-Z]{2})$/;
/** Its digits are a half-year, and few other codes have its space. */
const BRITISH_PLATE = /^[A-HK-PR-Y][A-HJ-PR-Y][0-25-7]\d [A-HJ-PR-Z]{3}$/;

export function findPlates(text: string, isAsked: boolean): Span[] {
  const chinese = spansOf(CHINESE_PLATE, text, (span, value) => {
    if (isAsked || plateLabel.names(text, span) || plateLabel.isNear(text, span))
      return /[\d零幺一二三四五六七八九]/.test(value);
    if (!/\d.*\d/.test(value) || /\d \w+$/.test(value)) return false;
    // 最新 and 阿里云 end in a character that also stands for a province.
    const isWord =
      (/^[新云黑贵青]/.test(value) && isHanAt(text, span.start - 1)) ||
      isChineseWord(text.slice(span.start - 1, span.start + 1));
    return (!isWord && !/[a-z]|^. ?.+.[IO]/.test(value)) || carLabel.isNear(text, span);
  });
  const others = spansOf(OTHER_PLATE, text, (span, value) => {
    const length = value.replace(/[ ·-]/g, "").length;
    if (length < 4 || length > 10 || isQuantity(text, span.end)) return false;
    if (!/\d/.test(value)) return /^[A-Z ]+$/.test(value) && followsOwnPlate(text, span.start);
    if (plateLabel.names(text, span)) return /[a-z]/i.test(value) || length > 4;
    if (BRITISH_PLATE.test(value) && !followsOtherWord(text, span.start)) return true;
    if (CURRENCIES.has(value.replace(/ ?\d+$/, ""))) return false;
    const isUsual = USUAL_PLATE.test(value.toUpperCase());
    if (isUsual && (LIKE_ANY_CODE.test(value.toUpperCase()) ? ownCarLabel : carLabel).isNear(text, span)) return true;
    const isLikely = isUsual || (/[A-Z]/.test(value) && length > 4);
    return isLikely && (isAsked || plateLabel.isNear(text, span));
  });
  return [...chinese, ...others];
}
