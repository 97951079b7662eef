/** Finds the codes that are sent for one sign-in or payment. */

import type { Span } from "../../../text/value/source-offsets.js";
import { followsOtherWord, isQuantity, Label } from "./labels.js";
import { endsWith, oneOf, spansOf, startsWith } from "./text.js";

const ONE_TIME_CODE = oneOf(`t?otp(?:[_\\x5f]?code)? pass_?code 2fa mfa
  (?:verif?(?:[a-z]{0,4}tion|y)?|2-step|security|authentication|authenticator|auth|log-?in|sign-?in|sms|text|2fa|mfa|two-(?:factor|step)|reset|backup|recovery|activation|guard|(?:\\d|four|six|eight)[-_]digit)[_\\x5f]?(?:code|pin) (?:6|six)[-_]digit_number
  one[-_]?time_(?:code|pin|password|passcode) 验证[码器吗马] [步份次重信]验证(?:的?代码)? yzm 短验 校验码 动态码 动态密码 动态口令 短信码 认证码 确认码 安全码 一次性密码 登录码`);
const codeLabel = new Label(ONE_TIME_CODE);
/** A code of no stated kind, or the message that brings one. "Course code" and 条码 state their kind. */
const looseCodeLabel = new Label(
  oneOf(`(?<=^|[\\n。.,!?:]_?|\\b(?:the|my|your(?:_[a-z]+)?|a|that|this|new|another|same|first|second|latest|with|got|enter|use|magic|whatsapp|google|bank|email)_)(?:code|pin)\\b(?!"|_below|_above)
  (?:6|six)[-_]digits? sms\\b texted (?<=\\b(?:the|a|your|by|via)_)text\\b(?!_on_the) (?:was|were|been|you|they)_sent authenticator token_(?:shows|says) 2fa two-factor to_(?:verify|log_?in|sign_in|confirm_your)
  (?<=^|[,。_的个新那这])码 短信 [六6]位 手机上?(?:收到|来了) 收到[了个] 令牌`),
);
const SHORT_CODE =
  /(?<![\w.$¥£€#/-]|\*{3})(?:G-\d{6}|\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d[ -]\d\d[ -]\d\d|\d(?:[ -]\d){3,7}|[A-Z\d]{3,5}-[A-Z\d]{3,5}|(?=[a-z]{0,4}\d)[a-z\d]{4,5}-(?=[a-z]{0,4}\d)[a-z\d]{4,5}|(?=[A-Za-z]{0,7}\d)[A-Za-z\d]{4,8})(?![\w@]|[.:/-]\d| \d{3})|[零〇一幺二三四五六七八九]{4,8}|\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ -]?){4,8}(?<![ -])/g;
/** A year, a service line or a round sum. */
const UNLIKE_A_CODE = /^(?:19|20)\d\d$|^(?:1[02]|9[56])\d{3}$|000$/;
const followsOtherCode = endsWith(
  String.raw`\b(?:area|source|exit|sort|country|bar|door|gate|dress|course|branch|tax|pick-?up|collection|locker|access|gift|return) ?(?:code|pin)(?: is|:)? |(?:[条维件货邮餐票]|核销|自提)码[是为]?:? ?|\bfrom |来自|[拨打至]|发到`,
);
const followsSending = endsWith(
  String.raw`(?:\b(?:text(?:ed)?|sms|sent|received|got|emailed|my code|share|confirm|verify)\b|短信|收到|发来)[^。!?\n]{0,40}`,
);
const followsTheCode = endsWith("(?:^|[,。.\\n] ?)(?:the code is |码是)");
/** 验证码是10690000发的 gives the sender. */
const precedesSending = startsWith("发[的来]");
const precedesOffer = startsWith(
  " (?:at (?:the )?(?:checkout|till|counter|locker)|for [^。!?\\n]{0,12}off\\b|to (?:save|collect|pick up))",
);
const precedesUse = startsWith(" to (?:verify|log ?in|sign in)");
const followsCodeWord = endsWith(String.raw`(?:\b(?:code|pin)\b|码)[^。!?\n\d]{0,40}`);

export function findOneTimeCodes(text: string, isAsked: boolean): Span[] {
  return spansOf(SHORT_CODE, text, (span, value) => {
    const { start, end } = span;
    if (isQuantity(text, end) || /^\d+(?:st|nd|rd|th|min|mins|sec|ms|s|am|pm)$/.test(value)) return false;
    if (codeLabel.names(text, span)) return !precedesSending(text, end);
    if (
      UNLIKE_A_CODE.test(value) ||
      /^[A-Z-]+$/.test(value) ||
      followsOtherCode(text, start) ||
      precedesOffer(text, end)
    )
      return false;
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
