/**
 * Finds the details that are one short code: identity documents, plates, handles and one-time codes. A value that has
 * the usual form of its kind needs a word for that kind nearby. One of a doubtful form needs the word right beside it.
 */

import type { Span } from "../../../text/value/source-offsets.js";
import { followsOtherWord, isQuantity, Label, namedBy } from "./labels.js";
import { isChineseWord, isEnglishWord } from "./lexicon.js";
import { endsWith, isHanAt, oneOf, spansOf, startsWith } from "./text.js";

// Identity documents

const DOCUMENT =
  oneOf(`pas{1,2}port ppt?(?=_?#|_no) passports (?:travel|identity|id)[_\\x5f]?doc(?:ument)? hkid(?:_card)? (?:home_return|entry|exit|travel|residence|compatriot|(?:one|two)-way|mainland)_permit
  (?:permit|arc)_(?:no|number) (?:hong_kong|hk|maca[uo]|taiwan(?:ese)?|national)_(?:id|identity)(?:_card)? driv(?:er'?s?|ing)[_\\x5f]licen[cs]e
  dl(?=_n[ou]|:|_?#) (?:state|photo|government|citizen)_id (?:nric|green_card|brp|nino|national_insurance) my_id_card (?<=^|\\n|\\b(?:my|his|her|your)_)licen[cs]e(?=_n[ou]) visa(?=_n[ou]) aadhaa?r pan_card
  护照 军官证(?:号?[军士]字第)? 通行证 回乡[证卡] 台胞证 居[留住](?:身[份分])?证 居民身[份分]证(?=是?[香澳台]) 永居证 驾驶证(?:档案)? 驾照 入台证 旅行证 港澳证 证件 (?:香港|澳门|台湾)(?:永久性?)?(?:居民)?身[份分]证字? 身[份分]证字号`);
const BRITISH_LICENCE = String.raw`[A-Z][A-Z9]{4}\d{6}[A-Z9]{2}\d[A-Z]{2}`;
const IS_BRITISH_LICENCE = new RegExp(`^${BRITISH_LICENCE}$`);
const DOCUMENT_NUMBER = new RegExp(
  String.raw`(?<![A-Za-z\d_@/.-])(?:[A-Z]{1,2} ?\d{3} ?\d{3} ?\([\dAa]\)|[157]/\d{6}/\d|\d{7} ?\(\d\)|(?:[A-Z]{1,2}[ -]|[A-Za-z]{0,3})\d{6,12}(?:[A-Z]|\([A-Z\d]{1,2}\))?|(?=[A-Z]{0,5}\d[A-Z]{0,5}\d)[A-Z\d]{8,9}|[a-z]\d{6}[a-z\d]{2}|${BRITISH_LICENCE}|[A-Z]\d{3,4}-\d{3,5}(?:-\d{1,5}){1,3}|[A-Z]\d{13,14}|8[123]0000\d{11}[\dX]|(?:[A-Z]{1,2} ?)?(?<!\d )(?:\d{3} \d{3} \d{3}|\d{3,4} \d{4}(?: \d{4})?)(?! \d)|[A-Z]{2}(?: \d\d){3} [A-D]|[A-Z]{2}\d\d \d{11}|[A-Z]{5}\d{4}[A-Z])(?![A-Za-z\d_@]|[./-]\d)`,
  "g",
);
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

// Plates

const CHINESE_PLATE =
  /[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] ?[A-Z][ ·.-]?(?:[A-Z\d]{4}[挂学警港澳临]|[A-Z\d]{5,6}|[A-Z\d]{2,3} [A-Z\d]{2,3}|[A-Z\d零幺一二三四五六七八九]{5})(?![A-Z\d]|[.-]\d)/gi;
const PLATE =
  oneOf(`(?:licen[cs]e|number|registration)[_\\x5f]?plates? (?<!(?:dinner|side|salad|wall|base|face|switch|hot|weight|steel)_)plates?(?!_set) lpn (?:car|vehicle|van|my|the)[_\\x5f]?(?:reg|registration|tag)(?:_on_my_[a-z]+)?
  (?:car|vehicle)_n(?:o|umber) licen[cs]e_tag registration_mark reg rego vr[mn] car_?plate temp_tag (?<=(?:car|truck|van)'s_)tags? 临牌 tag_number 车牌 牌照 号牌 车号`);
const OTHER_PLATE =
  /(?<![\w-])(?!(?:NO|REG|IS|PLATE|VEHICLE|NUMBER|CAR|MY|LPN|VRM|VRN|TAG|REGO)\b)(?:[A-Z]{2} \d\d? [A-Z]{1,3} \d{4}|[A-Z\d]{1,10}(?:[ ·-][A-Z\d]{1,5}){0,2}|[a-z]{2}\d\d [a-z]{3}|[a-z\d]{5,8})(?![\w-])/g;
const plateLabel = new Label(PLATE);
const followsOwnPlate = endsWith("(?:vanity|custom|personali[sz]ed|licen[cs]e|my) plate(?: is| reads| says|:) ");
const carLabel = new Label(
  oneOf(
    `(?:car|vehicle|van|truck|motor(?:bike|cycle)|registration|driv(?:e|ing)|park(?:ed|ing)|tow(?:ed)?|toll|mot|tags?|toyota|honda|ford|tesla|nissan|bmw|audi|chevy|hyundai|kia|subaru|mazda|vw|suv|sedan)\\b 车 挪 驾驶 加油 违章 年检 保险`,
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
    if (USUAL_PLATE.test(value) && carLabel.isNear(text, span)) return true;
    const isLikely = (/[A-Z]/.test(value) && length > 4) || USUAL_PLATE.test(value.toUpperCase());
    return isLikely && (isAsked || plateLabel.isNear(text, span));
  });
  return [...chinese, ...others];
}

// Handles

const QQ = `${oneOf("qq 扣扣 企鹅号? [加+]_?q q号")}(?! ?(?:群|音乐|邮箱|浏览器|会员|空间))`;
export const NETWORK = `(?:${oneOf(`we_?chat weixin vx wx insta(?:gram)? ig reddit twitch github psn xbox steam whatsapp telegram tg twitter tiktok
  snap(?:chat)? skype discord facebook fb linkedin kakao(?:talk)? viber kik zalo wickr (?:matrix|slack)(?=_handle) threema messenger bluesky mastodon venmo cash_?(?:app|tag) paypal gamertag
  (?:my|his|her)_(?:handle|signal|line(?=_is|:)) (?:signal|line|x|threads)(?=,?_(?:id|handle|user_?name)) (?:\\b(?:on|via)_|[用加]_?)(?:signal|line(?!_\\d)|x|threads)`)}(?![a-z]|\\x5f(?!id|user|handle))(?! ?pay|\\.com\\b)|${oneOf(`[微薇威徽v]信(?!支付|付款|小程序|公众号) [加+]_?[v微薇](?![a-z]{2}_) 我的?v(?![a-z])
  v(?=[:我]) 微[号:] 抖音 快手 小红书 钉钉 微博 陌陌 旺旺 飞书 闲鱼 知乎 b站 加我?赖 推特 电报 脸书 ins(?![a-z])`)}|${QQ})`;
const ACCOUNT = `(?:[ _,]{0,2}${oneOf("account handle user_?name name tag u?id me at on under 昵称 吧 号 我 联系 一样 都 好友 搜索? 同号 也 叫")}){0,3}`;
const networkLabel = new Label(NETWORK + ACCOUNT, 40);
const qqLabel = new Label(QQ + ACCOUNT, 16);
const HANDLE =
  /(?:(?<![\w@./-])|(?<=\b(?:t\.me|(?:instagram|facebook)\.com|linkedin\.com\/in)\/))(?!qq\d)(?:[@$]|live:\.?|u\/)?[A-Za-z_][\w.-]{2,30}\w(?:#\d{4})?(?![\w@/-]|\([a-z)]|[.:][\w/])|(?<![\w.](?<!qq))(?:[1-9]\d{4,11}|\d{3} \d{3} \d{3,4})(?![\w@]|[. ]\d)/gi;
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

export function findHandles(text: string, isAsked: boolean): Span[] {
  return spansOf(HANDLE, text, (span, value) => {
    const { start, end } = span;
    if (/^wxid_|^live:/.test(value)) return true;
    if (text[start - 1] === "/") return followsSelf(text, start);
    const isAnswer = isAsked && startsClause(text, start);
    if (/^\d/.test(value)) {
      const isNamed = networkLabel.names(text, span) && followsAccountWord(text, start);
      return !isQuantity(text, end) && (isAnswer || isNamed || qqLabel.names(text, span) || qqLabel.isNear(text, span));
    }
    const isMarked = /^[@$]|^u\//.test(value);
    const isUsual = isMarked || /[a-z].*[\d_]|_.*[a-z]|\w\w\.\w\w/.test(value);
    if (value.startsWith("@") && followsOwner(text, start)) return true;
    const isNamed = isAnswer || networkLabel.names(text, span);
    if (!isNamed && !(isUsual && networkLabel.isNear(text, span))) return false;
    if (SOFTWARE.test(value) || followsFirm(text, start) || followsArticle(text, start)) return false;
    if (isMarked) return isNamed || followsSelf(text, start) || followsRecipientWord(text, start);
    const isCalledAccount = followsAccountWord(text, start);
    if (value.toLowerCase().split(/[_-]/).every(isEnglishWord)) return isUsual && isNamed && isCalledAccount;
    return isUsual || isCalledAccount || /\d|^[a-z-]{6,}$|[a-z][A-Z]/.test(value);
  });
}

// One-time codes

const ONE_TIME_CODE = oneOf(`t?otp(?:[_\\x5f]?code)? pass_?code 2fa mfa
  (?:verif?(?:[a-z]{0,4}tion|y)?|2-step|security|authentication|authenticator|auth|log-?in|sign-?in|sms|text|2fa|mfa|two-(?:factor|step)|reset|backup|recovery|activation|guard|(?:\\d|four|six|eight)[-_]digit)[_\\x5f]?(?:code|pin) (?:6|six)[-_]digit_number
  one[-_]?time_(?:code|pin|password|passcode) 验证[码器吗马] [步份次重信]验证(?:的?代码)? yzm 短验 校验码 动态码 动态密码 动态口令 短信码 认证码 确认码 安全码 一次性密码 登录码`);
const codeLabel = new Label(ONE_TIME_CODE);
/** A code of no stated kind, or the message that brings one. "Course code" and 条码 state their kind. */
const looseCodeLabel = new Label(
  oneOf(`(?<=^|[\\n。.,!?:]_?|\\b(?:the|my|your(?:_[a-z]+)?|a|that|this|new|another|same|first|second|latest|with|got|enter|use|magic|whatsapp|google|bank|email)_)(?:code|pin)\\b(?!"|_below|_above)
  (?:6|six)[-_]digits? sms\\b texted (?<=\\b(?:the|a|your|by|via)_)text\\b authenticator token_(?:shows|says) 2fa two-factor to_(?:verify|log_?in|sign_in|confirm_your)
  (?<=^|[,。_的个新那这])码 短信 [六6]位 手机上?(?:收到|来了) 收到[了个] 令牌`),
);
const SHORT_CODE =
  /(?<![\w.$¥£€#/-])(?:G-\d{6}|\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d[ -]\d\d[ -]\d\d|\d(?:[ -]\d){3,7}|[A-Z\d]{3,5}-[A-Z\d]{3,5}|(?=[a-z]{0,4}\d)[a-z\d]{4,5}-(?=[a-z]{0,4}\d)[a-z\d]{4,5}|(?=[A-Za-z]{0,7}\d)[A-Za-z\d]{4,8})(?![\w@]|[.:/-]\d| \d{3})|[零〇一幺二三四五六七八九]{4,8}|\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ -]?){4,8}(?<![ -])/g;
/** A year, a service line or a round sum. */
const UNLIKE_A_CODE = /^(?:19|20)\d\d$|^(?:1[02]|9[56])\d{3}$|000$/;
const followsOtherCode = endsWith(
  String.raw`\b(?:area|source|exit|sort|country|bar|door|gate|dress|course|branch|tax) ?code(?: is|:)? |[条维件货邮]码[是为:]?|\bfrom |来自|[拨打至]|发到`,
);
const followsSending = endsWith(
  String.raw`(?:\b(?:text(?:ed)?|sms|sent|received|got|emailed|my code|share|confirm|verify)\b|短信|收到|发来)[^。!?\n]{0,40}`,
);
const followsTheCode = endsWith("(?:^|[,。.\\n] ?)(?:the code is |码是)");
const precedesUse = startsWith(" to (?:verify|log ?in|sign in)");
const followsCodeWord = endsWith(String.raw`(?:\b(?:code|pin)\b|码)[^。!?\n\d]{0,40}`);

export function findOneTimeCodes(text: string, isAsked: boolean): Span[] {
  return spansOf(SHORT_CODE, text, (span, value) => {
    const { start, end } = span;
    if (isQuantity(text, end) || /^\d+(?:st|nd|rd|th|min|mins|sec|ms|s|am|pm)$/.test(value)) return false;
    if (codeLabel.names(text, span)) return true;
    if (UNLIKE_A_CODE.test(value) || /^[A-Z-]+$/.test(value) || followsOtherCode(text, start)) return false;
    // Letters and then digits are an error's or a model's number.
    if (/^(?!G-)(?:[A-Z]+-?\d+|.*[a-z].*\d+|\d+[a-zA-Z]+)$/.test(value)) return false;
    if ((isAsked && !followsOtherWord(text, start)) || codeLabel.isNear(text, span)) return true;
    if (/^(?!G-)(?=.*\d).*[A-Za-z]/.test(value) || !looseCodeLabel.isNear(text, span)) return false;
    const digits = value.match(/[a-z]+|[^G -]/g)!.length;
    return (
      digits === 6 ||
      followsTheCode(text, start) ||
      precedesUse(text, end) ||
      (followsSending(text, start) && followsCodeWord(text, start))
    );
  });
}
