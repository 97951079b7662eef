/**
 * Tells from the words around a value what kind of value it is. One that has the usual form of a kind needs a word for
 * that kind nearby. One of a doubtful form needs the word right beside it.
 */

import type { Span } from "../../../text/value/source-offsets.js";
import { isChineseNoun, isNoun } from "./lexicon.js";
import { CONNECTING, endsWith, HAN, oneOf, type PlaceTest, startsWith } from "./text.js";

const WORD_START = "(?<![a-z](?=[a-z]))";

/** Tests whether one of these words names the value at an offset. */
export function namedBy(words: string): PlaceTest {
  return endsWith(`${WORD_START}${words}${CONNECTING}`);
}

/** Words for the numbers and codes that are no personal detail. */
const OTHER_NUMBER = `${WORD_START}(?:${oneOf(`order quote booking reservation ticket invoice receipt tracking application ref(?:erence)? case claim
  serial model flight confirmation error status promo coupon discount voucher zip postal post_?code sku bay pcn paid charged costs? part parcel waybill call account product item transaction phone fee
  policy member(?:ship)? loyalty flyer pnr vin version build room seat balance total price amount ending(?:_in)? ext(?:ension)? reading`)}s?(?![a-z])|${oneOf(`订单 运单 单号
  编号(?<!(?:证|证件|护照|档案)编号) 型号 流水 受理 申请号 预约号 回执 快递 航班 票号 错误 报错 优惠 兑换 邮编 电话 (?<!不是)手机号 批次 券码 序列 货号 有效期 尾号(?!不) 房间 工号 学号 卡号 (?<![信q音书博钉])账号 会员号? 群号? 金额 余额 版本`)})`;
/** In "the code for my order is…" the order is not what the number is. */
const NOT_SUBJECT = String.raw`(?<=\b(?:for|from|on|to|with) (?:my|the|your|this) )[a-z]+(?: is| was|:)|(?<=\b(?:from|on|to) (?:my|the|your) )phone`;
export const followsOtherWord = endsWith(`(?!${NOT_SUBJECT})${OTHER_NUMBER}(?: ?(?:code|码))?${CONNECTING}`);

const WORD_BEFORE = new RegExp(
  String.raw`(?<=\b([a-z]{3,20})(?: (?:number|id)(?: is|:)?)? |([${HAN}]{2})(?:[账券批]号?码?是?:?)? ?)`,
  "iy",
);
/** The lexicon has these as nouns, but they only lead up to a value. */
const LINKING = new RegExp(
  `^${oneOf(`are was has have does new old one mine here yes now right correct same code number document try use add ping search put like think
    shows? says? reads? got get then just today yesterday [a-z]+ing 号码 名字 显示 车子 字母 数字`)}$`,
);

/** In "parcel 482910" and 批次240315 the value has a noun of its own, which outweighs a word further off. */
function followsNoun(text: string, start: number): boolean {
  WORD_BEFORE.lastIndex = start;
  const [, english, chinese] = WORD_BEFORE.exec(text) ?? [];
  const word = english?.toLowerCase() ?? chinese;
  return !!word && !LINKING.test(word) && (isNoun(word) || isChineseNoun(word));
}

const IN_SENTENCE = "[^。!?\\n]";

/** The words that say that a value is of one kind. */
export class Label {
  /** Tests whether a text has one of the words at all. */
  readonly word: RegExp;
  private readonly isRightBefore: PlaceTest;
  private readonly isRightAfter: PlaceTest;
  private readonly isShortlyBefore: PlaceTest;
  private readonly isBefore: PlaceTest;
  private readonly isOutweighed: PlaceTest;
  private readonly isAfter: PlaceTest;

  /** `reach` is how many characters of a sentence may stand between a word and its value. */
  constructor(words: string, reach = 60) {
    const word = WORD_START + words;
    this.word = new RegExp(word, "i");
    this.isRightBefore = namedBy(words);
    this.isRightAfter = startsWith(
      `(?:(?:,? (?:is|was|as|that's)|,) (?:my|your|his|her|our|the) (?:[a-z]+ ){0,2}|,?这?就?[是为][^,。!?;\\n]{0,8}| 这?就?是?我的?| ?\\([^)。!?\\n]{0,8})${words}`,
    );
    this.isShortlyBefore = endsWith(`${word}(?:(?: (?:for|from|of|on))?(?: [a-z]+){0,2}|[${HAN}]{0,2})${CONNECTING}`);
    this.isBefore = endsWith(
      `${word}(?:${IN_SENTENCE}{0,${reach}}|${IN_SENTENCE}{0,40}(?:[。!?\\n]{1,2}${IN_SENTENCE}{0,24}){1,2})`,
    );
    this.isOutweighed = endsWith(
      `(?!${NOT_SUBJECT})${OTHER_NUMBER}(?:(?!${word})[^,.。!?\\n]){0,24}(?<!\\d (?:is|was) )`,
    );
    // A word that has a value of its own after it says nothing of the one before it.
    this.isAfter = startsWith(`[^。!?\\n\\d]{0,24}${word}(?!${IN_SENTENCE}{0,14}\\d)`);
  }

  /** A word stands right beside the value: "passport no. …", "… is my passport". */
  names(text: string, { start, end }: Span): boolean {
    return this.isRightBefore(text, start) || this.isRightAfter(text, end);
  }

  /** A word stands in the value's sentence or in a short one or two before, and no word for another kind of number is nearer. */
  isNear(text: string, { start, end }: Span): boolean {
    if (!this.isBefore(text, start) && !this.isAfter(text, end)) return false;
    if (followsOtherWord(text, start) || this.isOutweighed(text, start)) return false;
    return this.isShortlyBefore(text, start) || !followsNoun(text, start);
  }
}

export const isQuantity = startsWith(
  ` ?${oneOf("元 块 次 个 条 位 人 年 秒 分钟 毫秒 万 公里 岁 款 积分 % (?:times|digits?|seconds|ms|minutes|dollars|users|points|miles|km)\\b")}`,
);
