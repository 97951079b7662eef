/** Tells a brand from the person whom it sounds like: by its fame, or by the words of shopping around it. */

import type { Span } from "../../../text/value/source-offsets.js";
import { endsWith, HAN, oneOf, startsWith } from "./text.js";

/** The lexicon's list of brands has only those with shops of their own. */
const beginsWithBrand = startsWith(
  `${oneOf(`ralph_lauren kate_spade fred_perry kenneth_cole estee_lauder elizabeth_arden jack_daniel'?s johnnie_walker sallie_mae
    harry_potter`)}\\b`,
);
/** Dr. Martens. */
export const endsTitledBrand = endsWith(
  String.raw`\b(?:dr\.? (?:martens|seuss|pepper|scholl|oetker|bronner)|mr\.? (?:coffee|clean|muscle|kipling)|mrs\.? (?:meyer(?='s [a-z]* ?(?:soap|clean))|dash))`,
);

const followsPurchase = endsWith(oneOf("买[的了过]? [这那一两几\\d][箱瓶桶袋包盒罐款双] 品牌[是:]? 牌子[是:]?"));
/** The goods that the brand makes may stand between it and the question. */
const precedesSale = startsWith(
  `(?:先生|师傅|老师|太太|阿姨)?(?:(?![买要问说想的在])[${HAN}]){0,6}${oneOf("有货 有活动 多少钱一 还有[货吗] 是正品 保质期 [加放][到入进]购物车")}|的${oneOf("经销商 代理商 专柜 门店 老客户")}`,
);

export function isBrand(text: string, { start, end }: Span): boolean {
  return beginsWithBrand(text, start) || followsPurchase(text, start) || precedesSale(text, end);
}
