/**
 * Finds Chinese names. Three things are added up: the score of the characters as a name, what the words next to them say,
 * and whether the sentence is a customer's request or prose about other people. A clear name in a request needs no cue.
 */

import type { Span } from "../../../text/value/source-offsets.js";
import { isBrand } from "./brands.js";
import { namesAt, partsOfChineseName, type ScoredName, scoreOf, surnameAt, titleAt } from "./chinese-name-form.js";
import { divisionsBefore } from "./divisions.js";
import { isChineseNoun, isChineseWord, isCommonSurname, isFrequentWord } from "./lexicon.js";
import { RELATIVE_IN_CHINESE, ROLE_IN_CHINESE } from "./people.js";
import {
  ADDRESS,
  CONTACT,
  type Detail,
  endsWith,
  HAN,
  hasHan,
  isHanAt,
  oneOf,
  type Setting,
  spansOf,
  startsWith,
} from "./text.js";

/** The total that makes a name. */
const NEEDED = 10;
/** The characters count for no more than this, since the people in a story have real names too. */
const MAX_SCORE = 14;
const MAX_SCORE_WITHOUT_SURNAME = 5;
/** The most that a sentence can add. */
const IN_REQUEST = 2;
const MAX_LIST_LENGTH = 120;
/** So many characters at the start of a text are its writer's own words, and not yet a pasted article. */
const OPENING_LENGTH = 40;
/** Few customers write more than this. */
const MESSAGE_LENGTH = 200;

// The words next to a name

const OPENING = String.raw`[ \t"'*「【(\[]{0,4}`;
const IS = `(?:${oneOf("[就还]?[是为叫] 叫做 分别[是为] 有 由 从 请?[写填]的?是? 请?[改换写填][成为] 变更[成为] [改换](?![成为]) 应该是")}|["'*】]{0,2} ?[:=|](?:\\r?\\n)?)`;
const NAME = oneOf(
  `姓名 (?<![品店牌司群的])名字 (?:[我他她您人上]|${RELATIVE_IN_CHINESE})的名字 [全真本大小户签署用]名 实名 [中英]文名 拼音 称呼 落款`,
);
const RELATIVE = `(?:[我你您咱给帮替]的?|我[们家]的?)${RELATIVE_IN_CHINESE}`;
/** Most words for a person end in one of a few characters. */
const PERSON =
  oneOf(`${ROLE_IN_CHINESE} ${RELATIVE_IN_CHINESE} [${HAN}][人者员师官友夫妻长工] [习究考医新]生 [男女]方 住户 老头子 外教 [舅姨叔婶伯哥姐弟妹爸妈甥侄娃]子?
  客服 [经助代]理 主[管任] 销售 顾问 护士 师傅 教练 导游 中介 领队 上级 [原被]告 [甲乙]方 前台 财务 会计 管家 新[郎娘]`);

/** 我叫…, 收件人：… */
export const followsIntroduction = endsWith(
  `(?:${NAME}${IS}{0,2}|(?:[我俺咱额娃]|本人|${RELATIVE}|${ROLE_IN_CHINESE}),?名?叫做?|姓[${HAN}]{1,2},?名?叫|[叫喊]我|在下|${ROLE_IN_CHINESE}(?:信息|名单)?[\\d一二三]?${IS}{1,2}|(?!对象)${RELATIVE_IN_CHINESE}:)${OPENING}`,
);
export const followsRole = endsWith(`(?:${ROLE_IN_CHINESE}|${RELATIVE})[\\d一二三]?${OPENING}`);
/** 我是…, 我老婆…, 寄给… */
export const followsMention = endsWith(
  `(?:(?:[个位人]|对方)就?叫|对方是|(?:我|这[边里])就?[是系](?:那个)?|(?<![${HAN}])我|人是|上写的是?|${RELATIVE}(?:,|${IS})?|(?:[寄转]|交接|过户)给|抬头(?:${IS}|个人|,){0,3}|(?:名单|[个位]人):|(?:谢谢|感谢|多谢|祝好|此致|敬礼)[您你]?[!。,]?\\s{0,2}(?:\\n|--))${OPENING}`,
);
const followsLabel = endsWith(`${PERSON}: ?`);
const followsPerson = endsWith(
  `(?:${PERSON}名?${IS}?|[${HAN}]{2}[部班组]的?|名[是系]|(?<!名)叫做?|尊敬的|亲爱的|@)${OPENING}`,
);
const followsVerb = endsWith(
  oneOf("[给帮替代找请让叫由和跟与把用是我的约在上] 联系 通知 告诉 转告 提醒 查一?下? [改换][成为]"),
);

const SEPARATOR = String.raw`(?:[ \t,、;:/|()"'-]|\r?\n(?![\r\n])){0,4}`;
const CONTACT_WORD = oneOf(
  "(?:联系)?(?:电话|手机)(?:号码?)? 联系方式 身份证(?:号码?)? (?:收货|家庭)?地址 邮箱 护照号?码? 微信号? tel 住在? 家住 生日 出生日期",
);
const DIVISIONS = `(?:[${HAN}]{2,7}[省市区县州] ?|[${HAN}]{2}){0,4}`;
export const precedesContact = startsWith(
  `${SEPARATOR}(?:(?:[男女收]|[他她]?的)${SEPARATOR})?(?:${CONTACT_WORD}[是为]?${SEPARATOR})?[${CONTACT}${ADDRESS}]`,
);
const precedesDivisions = startsWith(`(?:[ ,]{1,2}|,?\\r?\\n)(?:(?:地址|住在?):?)?${DIVISIONS}${ADDRESS}`);
const followsContact = endsWith(`[${CONTACT}${ADDRESS}]${SEPARATOR}`);
const precedesRole = startsWith(
  ` ?(?:\\(?收\\)?(?![${HAN}])|敬上|谨上|本人|名下|(?:的|这个)名(?:义|字(?!命名))|,?[男女][, ]|\\((?:成人|儿童|本人)|,?就?是我的?名字)`,
);
const precedesGreeting = startsWith(",?(?:[你您]好|在吗)");
const followsLineBreak = endsWith("\\n[ \\t-]{0,8}|-- ?");
const endsLine = startsWith("[ \\t]{0,4}(?:$|[。\\r\\n]|\\d{4}[年./-])");
const precedesPerson = startsWith(
  `(?:的|,?就?是我的?)?(?:${RELATIVE_IN_CHINESE}|家长|班主任|监护人)| ?[工学]号|[和跟]我`,
);
const precedesPlace = startsWith(
  `(?:(?![的在去到住是和说要想来从给把订约])[${HAN}]){0,5}(?:[店馆园厅寺庙]|饭庄|食府|火锅|公司|集团|[大中小]学|广场)|(?<=[店园馆沟村记])|(?<=[县市镇村庄])[${HAN}]{0,3}[区站]|[${HAN}]{0,3}\\([${HAN}]{2,8}店|[县市镇村沟山湖·]`,
);
/** The rest of a foreign name, or the 张 that counts cards and tickets. */
const isOtherUse = endsWith(`[${HAN}][·-]|\\b[a-z]\\.|[这那哪每一两几\\d](?=张)`);
const LIST_GAP = /^(?:\([^()]{1,8}\))?(?:[、和与及跟,/ ]|,?(?:还有|以及|不是|[改换更变]{1,2}[成为])|, )$/;

// The sentence

/** Tests whether one of these words stands near a span, in its sentence. */
function nearby(words: string, distance: number): (text: string, span: Span) => boolean {
  const between = `[^。!?\\n]{0,${distance}}`;
  const [isBefore, isAfter] = [endsWith(words + between), startsWith(between + words)];
  return (text, { start, end }) => isBefore(text, start) || isAfter(text, end);
}

/** The business that a customer has with a shop, a clinic, a bank or an airline. */
const BUSINESS =
  oneOf(`[订下保工账]单 快递 包裹 [发收退换取]货 [退还付汇贷]款 [机车门发退订的张]票 改签 航班 值机 座位 行李 预[约订定] 挂号 入住 退房 转账 [账帐][号户]
  投诉 客服 报[名销修] 请假 上门 电话 手机 工资 [社医]保 养老金 公积金 申请 加班 考勤 证明 押金 签收 [就复门]诊 住院 体检 处方 病历 理赔 [行用员的]卡 验证码 护照 身份证 合同`);
const precedesBusiness = startsWith(`的?${BUSINESS}`);
const isInRequest = nearby(`(?:${BUSINESS}|您|你们|麻烦|帮[我忙]|谢谢|[${CONTACT}${ADDRESS}])`, 20);
const isAboutSpeaker = nearby("我", 10);
/** What is said of public figures, and of the people in a story or an exercise. */
const isAboutOthers = nearby(
  oneOf(`[的新首]歌 歌[曲词手] 专辑 演唱会 电影 电视剧 综艺 [主导扮饰]演 演员 明星 小说 [的新本]书(?!包) 诗 作[品者家文] 代表作 名言 故事 生平 粉丝 同款 代言 直播间
    风格 口吻 模仿 角色 人物 主角 主人公 历史 朝代 [唐宋明清汉][朝代] 故居 纪念馆 是谁 谁是 (?<!上)[写唱演画]的 演过 新剧 比赛 视频里 推荐的那?[款个] 创始人 记者 说道 翻译 句子 课文 定[理律] 教授说 《`),
  12,
);
const precedesPortrait = startsWith(`是(?:一[位名个]|[${HAN}]{2,4}人,)`);
/** A task for the model, whose material follows. */
const followsTask = endsWith(
  `(?:"""|\`\`\`|${oneOf("[以如]下(?!名单|人员|[几两三]位|:) 下列 下面是(?!我) 文[本章段] 这[段篇] 新闻 故事 小说 扮演 假[设如装] (?:^|现在)你是 你是一[位个名] 写一 撰写 总结 概括 摘要 改写 润色")})[^]{0,200}`,
);

/** Forms pad a name with spaces: 秦 岚. */
const SPACED_NAME = new RegExp(`(?<![${HAN}])[${HAN}](?: {1,2}[${HAN}]){1,2}(?![${HAN}])`, "g");
const WORD_FOR_SURNAME = new RegExp(
  `姓(?<=(?:^|[\\n 我他她敝鄙贵个位]|,(?=姓..?(?![${HAN}]))|${PERSON})姓)氏?[:是]? ?`,
  "g",
);

/** The names in a text. Some may overlap. */
export function findChineseNames(text: string, setting: Setting): Detail[] {
  if (!hasHan(text)) return [];
  const spaced = spansOf(
    SPACED_NAME,
    text,
    ({ start }, name) =>
      scoreOf(name.replaceAll(" ", "")) > 0 && (followsIntroduction(text, start) || followsRole(text, start)),
  );
  return [...weighedNames(text, setting), ...statedSurnames(text), ...spaced].map(({ start, end }) => ({
    type: "name",
    start,
    end,
    parts: partsOfChineseName(text.slice(start, end)),
  }));
}

function weighedNames(text: string, setting: Setting): Span[] {
  const names: ScoredName[] = [];
  let listStart = 0;
  for (let start = 0; start < text.length; start++) {
    for (const name of namesAt(text, start)) {
      const last = names.at(-1);
      const overlaps = !!last && start < last.end;
      if (overlaps && !replaces(text, name, last)) continue;
      const isListed = !!last && start - listStart < MAX_LIST_LENGTH && LIST_GAP.test(text.slice(last.end, start));
      if (totalOf(text, name, isListed, setting) < NEEDED || isPartOfOtherName(text, name)) continue;
      if (overlaps) names.pop();
      names.push(name);
      if (!isListed) listStart = start;
    }
  }
  return names;
}

/** Whether a name is a better reading than the one that it overlaps. */
function replaces(text: string, name: ScoredName, last: ScoredName): boolean {
  if (name.start === last.start) return name.end > last.end;
  if (name.end > last.end) return name.score > last.score;
  // 王杨子涵 is one name, while in 和贾楠 the first surname is a word.
  const surname = surnameAt(text, last.start) ?? "";
  const isSure = surname.length > 1 || (isCommonSurname(surname) && !followsVerb(text, last.start + 1));
  const margin = isSure ? 3 : -3;
  return !name.needsCue && name.score > last.score + margin;
}

/** The given name in a full name that was turned down, or one of the divisions before an address. */
function isPartOfOtherName(text: string, { start, end, needsCue }: ScoredName): boolean {
  if (needsCue && isCommonSurname(text.charAt(start - 1)) && !followsVerb(text, start)) return true;
  const divisions = divisionsBefore(text, start, start + 1);
  return !!divisions && divisions.count > 1 && divisions.end >= end;
}

function totalOf(text: string, name: ScoredName, isListed: boolean, setting: Setting): number {
  const span = { start: name.start, end: name.end + (titleAt(text, name.end)?.length ?? 0) };
  const hasDot = text.slice(name.start, name.end).includes("·");
  let total = Math.min(name.score, name.needsCue ? MAX_SCORE_WITHOUT_SURNAME + (hasDot ? 2 : 0) : MAX_SCORE);
  const cue = certainCue(text, span, setting);
  if (cue > 0) return total + cue;
  if (isListed) total += isHanAt(text, span.end) ? 6 : 9;
  else total += likelyCue(text, span);
  // The score of a surname alone has its title in it already.
  if (span.end > name.end && name.end - name.start > 1 && !name.needsCue && name.score > 0) total += 4;
  // The sentence takes the most time to weigh.
  return total + IN_REQUEST < NEEDED ? total : total + sentenceWeight(text, span, setting);
}

/** The weight of the words that leave no doubt that a person of the conversation is meant, if there are any. */
function certainCue(text: string, { start, end }: Span, { isAsked }: Setting): number {
  const [startsClause, endsClause] = [!isHanAt(text, start - 1), !isHanAt(text, end)];
  if (followsIntroduction(text, start)) return endsClause ? 13 : 9;
  if (isAsked && endsClause && (startsClause || /[是叫]/.test(text[start - 1]!))) return 12;
  if (precedesRole(text, end) && (start < MESSAGE_LENGTH || !isHanAt(text, start - 1))) return 11;
  if (endsClause && followsRole(text, start)) return 10;
  if (precedesContact(text, end) || precedesDivisions(text, end) || (endsClause && followsContact(text, start)))
    return startsClause ? (endsClause && text[end] !== CONTACT ? 12 : 9) : 5;
  return 0;
}

/** The weight of the words next to a name, for it or against it. */
function likelyCue(text: string, span: Span): number {
  const { start, end } = span;
  const [startsClause, endsClause] = [!isHanAt(text, start - 1), !isHanAt(text, end)];
  if (endsClause && followsLabel(text, start)) return 9;
  const before = followsMention(text, start) ? 6 : followsPerson(text, start) ? 5 : 0;
  const after = startsClause && precedesGreeting(text, end) ? 7 : precedesPerson(text, end) ? 5 : 0;
  if (before + after > 0) return Math.min(8, before + after + (endsClause ? 2 : 0));
  if (precedesPlace(text, end) || isOtherUse(text, start)) return -10;
  if (precedesBusiness(text, end)) return text[end] === "的" ? 4 : 2;
  if (startsClause && endsClause) return 4;
  return (startsClause ? 2 : weightOfWordBefore(text, start)) + (endsClause ? 0 : weightOfWordAfter(text, end));
}

/** A person's name stands beside verbs and particles. Beside a noun it is mostly a part of a shop's name or a dish's. */
function weightOfWordBefore(text: string, start: number): number {
  if (followsVerb(text, start)) return 2;
  const pair = text.slice(Math.max(0, start - 2), start);
  if (isChineseWord(pair)) return isChineseNoun(pair) ? -3 : 1;
  return isFrequentWord(text[start - 1]!) ? 1 : -3;
}

function weightOfWordAfter(text: string, end: number): number {
  const next = [2, 3].map((length) => text.slice(end, end + length));
  if (next.some(isChineseWord)) return next.some(isChineseNoun) ? -3 : 0;
  // A character that is left over belongs to a longer name, as 福 does in 罗克福特.
  return isFrequentWord(text[end]!) ? 0 : -5;
}

function sentenceWeight(text: string, span: Span, setting: Setting): number {
  if (isBrand(text, span)) return -13;
  const isOthers = isAboutOthers(text, span) || precedesPortrait(text, span.end);
  return (isOthers ? -12 : 0) + (followsTask(text, span.start) ? -11 : 0) + placeWeight(text, span, setting);
}

/** The further into a text a name stands, the likelier it is in pasted material. */
function placeWeight(text: string, span: Span, { isProse, isWhole }: Setting): number {
  // A signature ends a letter of any length.
  if (followsLineBreak(text, span.start) && endsLine(text, span.end)) return IN_REQUEST;
  if (span.start >= MESSAGE_LENGTH) return isInRequest(text, span) ? -9 : -12;
  if (isInRequest(text, span)) return span.start < OPENING_LENGTH ? IN_REQUEST : 0;
  const isShort = span.start < OPENING_LENGTH && !(isWhole && text.length > MESSAGE_LENGTH / 2);
  if (isShort) return isProse ? 0 : -3;
  return isAboutSpeaker(text, span) ? -3 : -9;
}

/** 我姓王. */
function statedSurnames(text: string): Span[] {
  return spansOf(WORD_FOR_SURNAME, text).flatMap(({ end: start }) => {
    const surname = surnameAt(text, start);
    if (!surname) return [];
    const end = start + surname.length;
    const isSure = surname.length > 1 || (isCommonSurname(surname) && !isChineseWord(text.slice(start, start + 2)));
    return isSure || !isHanAt(text, end) ? { start, end } : [];
  });
}
