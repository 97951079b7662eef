/** Finds the details that are one short code: identity documents, plates, handles and one-time codes, and birthdays. */

import { DATE } from "../../../text/dates.js";
import type { Span } from "../../../text/value/source-offsets.js";
import { isChineseWord, isEnglishWord } from "./lexicon.js";
import { RELATIVE_IN_CHINESE, RELATIVE_IN_ENGLISH, ROLE_IN_CHINESE, ROLE_IN_ENGLISH } from "./people.js";
import { CONNECTING, endsWith, HAN, isHanAt, oneOf, type PlaceTest, spansOf, startsWith } from "./text.js";

/** Tests whether one of these words names the value at an offset. */
function namedBy(words: string): PlaceTest {
  return endsWith(`(?<![a-z](?=[a-z]))${words}${CONNECTING}`);
}

const RECORD = oneOf(`order booking reservation ticket invoice receipt tracking application reference case claim serial
  model flight confirmation error promo coupon discount voucher zip postal sku product item transaction phone fee
  订单 单号 编号(?<!(?:证|证件|护照)编号) 型号 流水 受理 申请号 预约号 回执 快递 航班 票号 错误 优惠 兑换 邮编 电话 手机号 序列 货号 有效期`);
const followsRecord = namedBy(`${RECORD}(?: code)?`);

/** Tests whether one of these words stands a little before an offset, with no word for a record in between. */
function mentionedBy(words: string, distance: number): PlaceTest {
  return endsWith(`(?<![a-z](?=[a-z]))${words}(?:(?!${RECORD})[^\\n。]){0,${distance}}`);
}

/** Tests whether the words after a value say what it is: "… is my passport number", "…（护照）". */
function explainedBy(words: string): PlaceTest {
  return startsWith(
    `(?:(?:,? (?:is|was|as|that's)|,) (?:my|your|his|her|our|the) (?:[a-z]+ ){0,2}|,?这?就?[是为][^,。!?;\\n]{0,8}| ?\\([^)。!?\\n]{0,8})${words}`,
  );
}

const QUANTITY = oneOf(
  `元 块 次 个 条 位 人 年 秒 分钟 毫秒 万 % (?:times|digits?|seconds|ms|minutes|dollars|users|points)\\b`,
);
const isQuantity = startsWith(` ?${QUANTITY}`);

// Identity documents

const DOCUMENT =
  oneOf(`passports? (?:travel|identity|id)[_\\x5f]?doc(?:ument)? hkid(?:_card)? (?:home_return|entry|exit|travel|residence)_permit
  (?:permit|arc)_(?:no|number) (?:hong_kong|hk|maca[uo]|taiwan(?:ese)?|national)_(?:id|identity)(?:_card)? driv(?:er'?s?|ing)[_\\x5f]licen[cs]e
  dl(?=_n[ou]|:|_?#) (?:state|photo|government|citizen)_id (?:nric|green_card|brp|nino|national_insurance) my_(?:id_card|licen[cs]e(?=_n[ou]))
  护照 通行证 回乡[证卡] 台胞证 居[留住]证 永居证 驾驶证 驾照 入台证 旅行证 港澳证 证件 (?:香港|澳门|台湾)(?:永久性?)?(?:居民)?身[份分]证字? 身[份分]证字号`);
const BRITISH_LICENCE = String.raw`[A-Z][A-Z9]{4}\d{6}[A-Z9]{2}\d[A-Z]{2}`;
const IS_BRITISH_LICENCE = new RegExp(`^${BRITISH_LICENCE}$`);
const DOCUMENT_NUMBER = new RegExp(
  String.raw`(?<![A-Za-z\d_@/.-])(?:[A-Z]{1,2} ?\d{6} ?\([\dAa]\)|\d{7} ?\(\d\)|(?:[A-Z]{1,2}[ -]|[A-Za-z]{0,3})\d{6,12}(?:[A-Z]|\([A-Z\d]{1,2}\))?|(?=[A-Z]{0,5}\d[A-Z]{0,5}\d)[A-Z\d]{8,9}|[a-z]\d{6}[a-z\d]{2}|${BRITISH_LICENCE}|[A-Z]\d{3,4}-\d{3,5}(?:-\d{1,5}){1,3}|[A-Z]\d{13,14})(?![A-Za-z\d_@]|[./-]\d)`,
  "g",
);
const followsDocument = namedBy(DOCUMENT);
const followsIdCard = namedBy(oneOf("身[份分]证 id(?:entity)?_card id_number"));
const isNearDocument = mentionedBy(DOCUMENT, 40);
const precedesDocument = explainedBy(DOCUMENT);
const LIKE_A_DATE = /^(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d$/;

export function findDocuments(text: string, isAsked: boolean): Span[] {
  return spansOf(DOCUMENT_NUMBER, text, ({ start, end }, value) => {
    if (LIKE_A_DATE.test(value) || isQuantity(text, end)) return false;
    if (followsDocument(text, start) || precedesDocument(text, end)) return !/^1[3-9]\d{9}$/.test(value);
    if (followsRecord(text, start)) return false;
    if (isHongKongId(value) || IS_BRITISH_LICENCE.test(value) || /^[157]\d{6}\(\d\)$/.test(value)) return true;
    if (/^[A-Z][1289]\d{8}$/i.test(value) && (isTaiwanId(value) || followsIdCard(text, start))) return true;
    if (/^[A-Z]{1,2} ?\d{6,8}(?: ?\(.\))?$/i.test(value) && followsIdCard(text, start)) return true;
    return /^(?:[A-Z]{1,2}\d{7,10}|\d{8,9})$/i.test(value) && (isAsked || isNearDocument(text, start));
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
  /[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] ?[A-Z][ ·.-]?(?:[A-Z\d]{4}[挂学警港澳]|[A-Z\d]{5,6})(?![A-Z\d]|[.-]\d)/gi;
const PLATE =
  oneOf(`(?:(?:licen[cs]e|number|registration)[_\\x5f]?)?plates? (?:car|vehicle|van|my|the)[_\\x5f]?(?:reg|registration|tag)(?:_on_my_[a-z]+)?
  (?:car|vehicle)_n(?:o|umber) licen[cs]e_tag registration_mark reg rego vrm tag_number 车牌 牌照 号牌 车号`);
const OTHER_PLATE =
  /(?<![\w-])(?!(?:NO|REG|IS|PLATE|VEHICLE|NUMBER|CAR|MY)\b)(?:[A-Z]{2} \d\d? [A-Z]{1,3} \d{4}|[A-Z\d]{1,10}(?:[ ·-][A-Z\d]{1,5}){0,2}|[a-z]{2}\d\d [a-z]{3}|[a-z\d]{5,8})(?![\w-])/g;
const followsPlate = namedBy(PLATE);
const isNearPlate = mentionedBy(
  oneOf("(?:licen[cs]e|number)_plate plate_(?:number|on_(?:the|my)_(?:car|van|truck)) 车牌"),
  30,
);
const isNearCar = mentionedBy(
  oneOf("(?:car|vehicle|van|truck|registration|plate|driv(?:e|ing)|park(?:ed|ing))\\b 车"),
  40,
);
const precedesTraffic = startsWith("[^。!?\\n]{0,6}(?:违章|车|年检|保险)");
const precedesPlate = explainedBy(PLATE);

export function findPlates(text: string, isAsked: boolean): Span[] {
  const chinese = spansOf(CHINESE_PLATE, text, ({ start, end }, value) => {
    if (!/\d.*\d/.test(value)) return false;
    if (isAsked || followsPlate(text, start) || precedesTraffic(text, end)) return true;
    if (/[a-z]/.test(value)) return isNearCar(text, start) && !isChineseWord(text.slice(start - 1, start + 1));
    // 最新 and 阿里云 end in a character that also stands for a province.
    const isWord =
      (/^[新云黑贵青]/.test(value) && isHanAt(text, start - 1)) || isChineseWord(text.slice(start - 1, start + 1));
    return !/^..+[IO]/.test(value.replace(" ", "")) && (!isWord || isNearCar(text, start));
  });
  const others = spansOf(OTHER_PLATE, text, ({ start, end }, value) => {
    const length = value.replace(/[ ·-]/g, "").length;
    if (length < 4 || length > 10 || !/\d/.test(value) || isQuantity(text, end)) return false;
    const hasLetter = /[a-z]/i.test(value);
    if (followsPlate(text, start) || precedesPlate(text, end)) return hasLetter || length > 4;
    if (/^(?:[A-Z]{2}\d\d ?[A-Z]{3}|\d[A-Z]{3}\d{3}|[A-Z]{2} ?\d\d ?[A-Z]{1,2} ?\d{4})$/.test(value))
      return isNearCar(text, start);
    return /[A-Z]/.test(value) && length > 4 && (isAsked || isNearPlate(text, start));
  });
  return [...chinese, ...others];
}

// Handles

const WECHAT = oneOf(`we_?chat weixin vx wx [微薇威徽v]信 [加+]_?[v微薇] 我的?v v(?=[:我])`);
const QQ = oneOf("qq 扣扣 企鹅号? [加+]_?q q号");
const WECHAT_ID = /(?<![\w@./-])[A-Za-z_][\w-]{5,27}(?![\w@-]|[.:]\/?[\w/])/g;
const QQ_NUMBER = /(?<![\w.](?<!qq))[1-9]\d{4,10}(?![\w@]|\.\d)/gi;
const ACCOUNT = `(?:[ _]?${oneOf("account handle username name me at on under 我 联系 一样 都 好友 搜索? 同号 也")}){0,3}`;
const followsWechat = namedBy(WECHAT + ACCOUNT);
const followsWechatId = endsWith(`${WECHAT}(?:[ _]?(?:id|handle|username|号)${CONNECTING}|"? ?[:是] ?"?)`);
const isNearWechat = mentionedBy(WECHAT, 16);
/** An id may come first: `lily_88 这是我的微信`, `83920174 我QQ`. */
const OWN = " (?:这?就?是我?|我)的?";
const precedesWechat = explainedBy(WECHAT);
const precedesOwnWechat = startsWith(OWN + WECHAT);
const precedesOwnQq = startsWith(OWN + QQ);
const followsUseOfQq = endsWith(`[用加发]${QQ}[${HAN}]{0,4},`);
const followsChineseNetwork = namedBy(oneOf("(?:抖音|快手|小红书|钉钉|微博|陌陌)(?:号|id|账号) 微博@"));
const followsQq = namedBy(QQ + ACCOUNT);
const precedesQq = explainedBy(`${QQ}(?!群)`);
const startsClause = endsWith("^|[,;、\\n] ?");
const SOFTWARE =
  /^(?:windows|android|iphone|ipados|ios|macos|harmony|openid|unionid|appid|appsecret|jsapi|wechat|weixin|alipay|wx[\da-f]{16}$)/i;

export function findHandles(text: string, isAsked: boolean): Span[] {
  const ids = spansOf(WECHAT_ID, text, ({ start, end }, value) => {
    if (value.startsWith("wxid_") || followsChineseNetwork(text, start) || precedesOwnWechat(text, end)) return true;
    const isNamed = (isAsked && startsClause(text, start)) || followsWechat(text, start) || precedesWechat(text, end);
    if (!isNamed && !(/^[A-Za-z][a-z].*[\d_]/.test(value) && isNearWechat(text, start))) return false;
    if (SOFTWARE.test(value) || value.toLowerCase().split(/[_-]/).every(isEnglishWord)) return false;
    return /[\d_-]/.test(value) || followsWechatId(text, start) || /^[a-z]+$/.test(value);
  });
  const numbers = spansOf(
    QQ_NUMBER,
    text,
    ({ start, end }) =>
      ((isAsked && startsClause(text, start)) ||
        followsQq(text, start) ||
        precedesQq(text, end) ||
        followsUseOfQq(text, start) ||
        precedesOwnQq(text, end) ||
        followsChineseNetwork(text, start)) &&
      !isQuantity(text, end),
  );
  return [...ids, ...numbers, ...findOtherHandles(text)];
}

export const NETWORK = `\\b${oneOf("insta(?:gram)? ig reddit twitch github psn xbox steam threads whatsapp telegram twitter tiktok snap(?:chat)? skype discord facebook kakao(?:talk)? venmo cash_?app (?:signal|line|x)(?=_(?:id|handle|username))")}\\b`;
const OTHER_HANDLE = /(?<![\w@./:-])(?:[@$]|live:|u\/)?[A-Za-z_][\w.-]{2,30}\w(?:#\d{4})?(?![\w@(/-]|[.:][\w/])/g;
const followsNetwork = endsWith(`${NETWORK}${ACCOUNT}${CONNECTING}`);
const followsHandleWord = endsWith(
  `(?:${NETWORK} (?:id|handle|username|name|tag)|${NETWORK}[^。!?\\n]{0,30} username|my (?:handle|gamertag))(?: is|:|'s) "?`,
);
const isNearOwnAccount = endsWith(
  `(?:${NETWORK}[^。!?\\n]{0,40}\\b(?:i'?m|me|my)|\\b(?:i'?m|me|my)\\b[^。!?\\n]{0,40}${NETWORK})\\b[^。!?\\n]{0,30}`,
);
const followsOwner = endsWith(String.raw`\b(?:(?:dm|message|add|follow|tag|find) me(?: at|:)?|i'?m|i am) `);
const followsOwnNetwork = endsWith(`\\bmy ${NETWORK}(?: is|:|'s) `);
const precedesNetwork = startsWith(` (?:on|is my) ${NETWORK}`);

/** An account on another network. One that is only mentioned, such as the shop's, stays. */
function findOtherHandles(text: string): Span[] {
  return spansOf(OTHER_HANDLE, text, ({ start, end }, value) => {
    if (followsHandleWord(text, start) || followsOwnNetwork(text, start)) return !isEnglishWord(value.toLowerCase());
    if (value.startsWith("@"))
      return followsNetwork(text, start) || isNearOwnAccount(text, start) || followsOwner(text, start);
    return /^[a-z].*(?:[\d_]|\..*\.)/.test(value) && (followsNetwork(text, start) || precedesNetwork(text, end));
  });
}

// One-time codes

const ONE_TIME_CODE = oneOf(`t?otp(?:[_\\x5f]?code)? pass_?code 2fa mfa
  (?:verification|verify|security|authentication|authenticator|auth|log-?in|sign-?in|sms|text|2fa|mfa|two-(?:factor|step)|reset|backup|recovery|activation|guard|(?:\\d|four|six|eight)[-_]digit)[_\\x5f]?(?:code|pin) (?:6|six)[-_]digit_number
  one[-_]?time_(?:code|pin|password|passcode) 验证码 校验码 动态码 动态密码 动态口令 短信码 认证码 确认码 安全码 一次性密码 登录码`);
const SHORT_CODE =
  /(?<![\w.$¥£€#/-])(?:G-\d{6}|\d{3}[ -]\d{3}|\d{4} \d{4}|\d\d \d\d \d\d|\d(?: \d){3,7}|(?=[A-Za-z]{0,7}\d)[A-Za-z\d]{4,8})(?![\w@]|[.:/-]\d| \d{3})/g;
const followsCode = namedBy(ONE_TIME_CODE);
const isNearCode = mentionedBy(ONE_TIME_CODE, 40);
const precedesCode = explainedBy(ONE_TIME_CODE);
const SENT = oneOf("text(?:ed)? sms sent received got emailed 短信 收到 发来");
const followsAnyCode = endsWith(`(?:\\b(?:code|pin)|码)(?:,? [a-z]+){0,7}${CONNECTING}`);
const followsOwnCode = namedBy("(?:my|your|here's the) code");
const followsBareCode = namedBy(
  String.raw`(?:(?:^|[\n。.!] ?|the )code|(?:^|[,。])码|(?:发来?|收到|手机上|短信里)的(?:那个)?(?:数字|码)|(?:authenticator|token)(?: app)? (?:shows|says)|[六6]位(?:数字?|码))`,
);
const precedesUse = startsWith(
  String.raw` (?:to (?:verify|log ?in|sign in|confirm your)|(?:by|via|in a) (?:sms|text)|is (?:the|my) code)\b|(?<=(?:entered|typed|tried) [\d -]{6,7})[^.。!?\n]{0,40}\bcode\b`,
);
const followsMessage = endsWith(
  String.raw`(?:\b(?:text|sms)(?: message)?(?:,? (?:it|that|which))? (?:says|said|reads|shows)|\b(?:texted|text|sms'?d)(?: me| us)?|短信(?:[里上]?(?:写的是|写着|显示|是)|收到[了个]|来?了)?)[ ,:]{0,2}`,
);
/** `559302，刚收到的短信码`, `收到了 7305 这个验证码对不`. */
const precedesLooseCode = startsWith(`[ ,]?[${HAN}]{0,6},?(?:${ONE_TIME_CODE}|短信里)(?![^。!?\\n]{0,6}\\d{4})`);
const followsReceipt = endsWith("(?:^|[,。\\n]|收到[了个]?) ?");
const isNearSending = mentionedBy(SENT, 40);
const followsOtherCode = endsWith(
  `(?:${RECORD}|status|area|post|source|exit|sort|country|bar|[条维件货邮]) ?(?:code|码)${CONNECTING}`,
);
const followsSender = endsWith("(?:\\bfrom |来自|尾号|[拨打到至]|error |ending (?:in )?)");

export function findOneTimeCodes(text: string, isAsked: boolean): Span[] {
  return spansOf(SHORT_CODE, text, ({ start, end }, value) => {
    if (isQuantity(text, end) || /^\d+(?:st|nd|rd|th|min|mins|sec|ms|s)$/.test(value)) return false;
    if (followsCode(text, start) || precedesCode(text, end)) return true;
    if (/^(?=.*[A-Z].*\d.*[A-Z])[A-Z\d]{6}$/.test(value)) return isNearCode(text, start) && !followsRecord(text, start);
    if (!/^(?:G-)?[\d -]+$/.test(value) || /^(?:19|20)\d\d$|^(?:1[02]|9[56])\d{3}$/.test(value)) return false;
    if (followsOtherCode(text, start) || followsSender(text, start)) return false;
    if ((isAsked && !followsRecord(text, start)) || isNearCode(text, start) || followsOwnCode(text, start)) return true;
    if (followsReceipt(text, start) && precedesLooseCode(text, end)) return true;
    const hasSixDigits = value.replace(/\D/g, "").length === 6;
    if (hasSixDigits && (followsBareCode(text, start) || followsMessage(text, start) || precedesUse(text, end)))
      return true;
    return followsAnyCode(text, start) && isNearSending(text, start);
  });
}

// Birthdays

const ANY_DATE = new RegExp(
  String.raw`(?<![a-z\d]|\d[./-])(?:${DATE}|[01]?\d[/.][0-3]?\d|(?:19|20)\d\d年[01]?\d月)(?!\d|[./-]\d)`,
  "gi",
);
const BIRTHDAY = oneOf(
  `d[./]?o[./]?b\\.? date(?:_and_place)?[_\\x5f-]?of[_\\x5f-]?birth birth[_\\x5f-]?(?:day|date)s? b-?day 生日 出世日期 出生(?:日期|年月日?|时间) 出生`,
);
const WHOSE = String.raw`(?: (?:for|of|on) (?:[\w']+ ){0,3}[\w']+| ?\([a-z/-]{8,10}\))?`;
const WHEN = `(?:${oneOf("on the from actually be falls 在 从 应该 其实 [农阴阳公]历 错了 正确的")}${CONNECTING}){0,3}`;
const followsBirthday = endsWith(`(?<![a-z](?=[a-z]))${BIRTHDAY}${WHOSE}${CONNECTING}${WHEN}`);
const isNearBirthday = mentionedBy(
  oneOf("dob date_of_birth birth_?date (?:my|the)_birthday_(?:you|on|is|as) 出生日期"),
  48,
);
const precedesBirthday = explainedBy(`${BIRTHDAY}(?! party|派对|会|聚)`);
// An encyclopedia also says when people were born. There the subject is a name that nobody has introduced.
const SPEAKER = String.raw`\b(?:i|he|she|who|they|both|you|and|infant|(?:${RELATIVE_IN_ENGLISH}|${ROLE_IN_ENGLISH})(?:,? [\p{L}'-]+){0,2},?)`;
const followsBorn = endsWith(
  `(?:${SPEAKER}(?: was| were| is|'s)? |(?:^|[,(\\n;.。-]) ?|(?<!\\b(?:was|were|is)) )born(?: in [\\p{L} ,]{2,30} on| on)?(?: the)?:? `,
  "iu",
);
const SPEAKER_IN_CHINESE = `(?:^|[,。;\\n ]|(?:[我他她您]|本人|${RELATIVE_IN_CHINESE}|${ROLE_IN_CHINESE})[${HAN}]{0,4})`;
const followsBornInChinese = endsWith(`${SPEAKER_IN_CHINESE}(?:出?生[于在]|出生):? ?`);
const followsSpeaker = endsWith(`${SPEAKER_IN_CHINESE}[是于]?(?:[农阴]历|民国)? ?`);
const followsOldBirthday = endsWith(
  `${BIRTHDAY}[^。!?\\n]{0,12}(?:from|从|由|不是) ?(?:${DATE})(?: to |,? ?(?:改[成为]|应该?是|是))`,
);
const followsOtherDay = endsWith(`\\b(?:on|for|by|from|until|expires?) |${RECORD}[^,。]{0,8}`);
const precedesBorn = startsWith(` ?(?:出生|生的|生人|的?生日|生(?![${HAN}]))`);

export function findBirthdays(text: string, isAsked: boolean): Span[] {
  return spansOf(ANY_DATE, text, ({ start, end }, value) => {
    if (isQuantity(text, end) || /^1[0-8]\d\d|^, 1[0-8]\d\d/.test(text.slice(end, end + 6))) return false;
    if (/\d{3}年$/.test(text.slice(Math.max(0, start - 4), start))) return false;
    if (followsBirthday(text, start) || followsOldBirthday(text, start) || precedesBirthday(text, end)) return true;
    if (
      (followsBorn(text, start) && !/^\) (?:is|was) /.test(text.slice(end, end + 6))) ||
      followsBornInChinese(text, start)
    )
      return true;
    const isFull = /\d{4}|年|\d[/.-]\d+[/.-]\d/.test(value) || value.length === text.trim().length;
    if (isAsked && isFull && !followsOtherDay(text, start)) return true;
    if (precedesBorn(text, end)) return followsSpeaker(text, start);
    return /19\d\d|20[01]\d/.test(value) && isNearBirthday(text, start);
  });
}
