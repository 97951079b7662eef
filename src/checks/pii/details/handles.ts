/** Finds the ids of people on messengers and social networks. */

import type { Span } from "../../../text/value/source-offsets.js";
import { isQuantity, Label } from "./labels.js";
import { isEnglishWord } from "./lexicon.js";
import { endsWith, HAN, oneOf, spansOf } from "./text.js";

const QQ = `${oneOf("qq 扣扣 企鹅号? [加+]_?q q号")}(?! ?(?:群|音乐|邮箱|浏览器|会员|空间))`;
const LATIN_NETWORK =
  oneOf(`we_?chat weixin vx wx ins(?:ta(?:gram)?)? ig reddit twitch github psn xbox steam whatsapp telegram tg
  twitter tiktok snap(?:chat)? skype discord facebook fb linkedin kakao(?:talk)? viber kik zalo wickr threema messenger bluesky
  mastodon venmo cash_?(?:app|tag) paypal gamertag (?:my|his|her)_(?:handle|signal|line(?=_is|:))
  (?:signal|line|x|threads|matrix|slack)(?=,?_(?:id|handle|user_?name)) (?:on|via)_(?:signal|line(?!_\\d)|x|threads)`);
const CHINESE_NETWORK =
  oneOf(`[微薇威徽v]信(?!支付|付款|小程序|公众号) [加+]_?[v微薇] 我的?v(?![a-z]) v(?=[:我]) 微[号:] 抖音 快手 小红书
  钉钉 微博 陌陌 旺旺 飞书 闲鱼 知乎 b站 加我?赖 [用加]_?(?:line|signal) 推特 电报 脸书`);
const NETWORK = String.raw`(?:\b${LATIN_NETWORK}(?![a-z]|_(?!id|user|handle)| ?pay|\.com\b)|${CHINESE_NETWORK}|${QQ})`;
const ACCOUNT = `(?:[ _,]{0,2}${oneOf("account handle user_?name name tag u?id me at on under 昵称 吧 号 我 联系 一样 都 好友 搜索? 同号 也 叫")}){0,3}`;
const networkLabel = new Label(NETWORK + ACCOUNT, 40);
const qqLabel = new Label(QQ + ACCOUNT, 16);

/** A quick test that every text with a handle passes. */
export const MAY_HOLD_HANDLE = new RegExp(String.raw`${NETWORK}|@|wxid|live:|t\.me|(?:gram|book|in)\.com`, "i");

const IN_LINK = String.raw`(?<=\b(?:t\.me|(?:instagram|facebook)\.com|linkedin\.com/in)/)`;
const LATIN_ID = new RegExp(
  String.raw`(?:(?<![\w@./-])|${IN_LINK})(?!qq\d)(?:[@$]|live:\.?|u/)?[a-z_][\w.-]{2,30}\w(?:#\d{4})?(?![\w@/-]|\([a-z)]|[.:][\w/])`,
  "gi",
);
const NUMERIC_ID = /(?<![\w.](?<!qq))(?:[1-9]\d{4,11}|\d{3} \d{3} \d{3,4})(?![\w@]|[. ]\d)/gi;
/** Nothing but a mark on both sides tells a name in Chinese from its sentence. */
const CHINESE_ID = new RegExp(`@[${HAN}][${HAN}\\w-]{1,15}(?![${HAN}\\w-])`, "g");
const SOFTWARE =
  /^(?:windows|android|iphone|ipad|ios|macos|harmony|openid|unionid|appid|appsecret|jsapi|wechat|weixin|alipay|oauth|mini-?program|wx[\da-f]{16}$|v\d)|\.(?:com|net|org|cn|io|js|py|jpg|png|pdf)$/i;
const followsAccountWord = endsWith(
  `(?:id|handle|user ?name|tag|号|my [a-z]+(?: name)?)(?: is|'s|"? ?[:是])? ?"?|(?:[信xv]|chat|gram|cord|skype)"? ?[:是] ?"?`,
);
const followsOwner = endsWith(
  String.raw`\b(?:(?:dm|message|add|follow|tag|find) me(?: at|:)?|i'?m|i am|my (?:user ?name|handle)(?: is|:)) `,
);
/** The account of the shop, or of anyone who is only mentioned, stays. */
const followsSelf = endsWith(
  String.raw`(?:\b(?:i'?m|i am|me|my|mine|his|her|it'?s)\b|[我他她])(?:(?!\b(?:your?|us|our)\b)[^。!?\n]){0,60}`,
);
const followsRecipientWord = endsWith(String.raw`\b(?:from|(?:send|sent|invite)[^。!?\n]{0,20} to) `);
const followsArticle = endsWith(String.raw`\b(?:the|an?) |[买看到]的`);
const followsFirm = endsWith(String.raw`(?:\b(?:us on|our) |官方)[^,。!?\n]{0,20}`);
const startsClause = endsWith("^|[,;、\\n] ?");

/** A bare number after "WhatsApp" is a phone. */
const followsIdWord = endsWith("(?:号|id)[ :是]{0,2}");

export function findHandles(text: string, isAsked: boolean): Span[] {
  const isAnswer = ({ start }: Span): boolean => isAsked && startsClause(text, start);
  const isNumericId = (span: Span): boolean =>
    isAnswer(span) ||
    qqLabel.names(text, span) ||
    qqLabel.isNear(text, span) ||
    (followsIdWord(text, span.start) && networkLabel.names(text, span));
  return [
    ...spansOf(LATIN_ID, text, (span, value) => isLatinId(text, span, value, isAnswer(span))),
    ...spansOf(NUMERIC_ID, text, (span) => !isQuantity(text, span.end) && isNumericId(span)),
    ...spansOf(CHINESE_ID, text, (span) => networkLabel.isNear(text, span) && !followsFirm(text, span.start)),
  ];
}

function isLatinId(text: string, span: Span, value: string, isAnswer: boolean): boolean {
  const { start } = span;
  if (/^wxid_|^live:/.test(value) || (value.startsWith("@") && followsOwner(text, start))) return true;
  if (text[start - 1] === "/") return followsSelf(text, start);
  const isMarked = /^[@$]|^u\//.test(value);
  const isUsual = isMarked || /[a-z].*[\d_]|_.*[a-z]|\w\w\.\w\w/.test(value);
  const isWord = value.toLowerCase().split(/[_-]/).every(isEnglishWord);
  if (isWord && !isUsual) return false;

  const isNamed = isAnswer || networkLabel.names(text, span);
  if (!isNamed && !(isUsual && networkLabel.isNear(text, span))) return false;
  if (SOFTWARE.test(value) || followsFirm(text, start) || followsArticle(text, start)) return false;
  if (isMarked) return isNamed || followsSelf(text, start) || followsRecipientWord(text, start);
  if (isWord) return isNamed && followsAccountWord(text, start);
  return isUsual || followsAccountWord(text, start) || /\d|^[a-z-]{6,}$|[a-z][A-Z]/.test(value);
}
