/**
 * Finds the part of a Chinese address that comes after its province, city and district.
 *
 * People skip levels, so no one form fits. Each word that ends a level, such as 路 or 3栋, is a marker. A row of markers
 * is an address if they locate a door by themselves, or if a division or a word such as 地址 leads up to them.
 */

import type { Span } from "../../../text/value/source-offsets.js";
import { SURE, scoreOf } from "./chinese-name-form.js";
import { type Divisions, divisionsBefore } from "./divisions.js";
import { CONTACT, endsWith, HAN, hasHan, isHanAt, matchAt, oneOf, overlapTest, spansOf, startsWith } from "./text.js";

/** The most characters in the name of one level, and in all of an address. */
const MAX_NAME = 12;
const MAX_LENGTH = 80;

const NUMBER = String.raw`(?:[A-Za-z]?\d{1,5}[A-Za-z]?|[一二三四五六七八九十百零〇两壹]{1,5}|[A-Za-z](?<![A-Za-z]{2})|[甲乙丙丁东西南北中](?=[栋幢座]|单元))`;
const MARKERS = {
  /** 7-6-1046 */
  dashed: String.raw`(?<![\dA-Za-z-])[A-Za-z]?\d{0,4}[A-Za-z]?(?<=\w)(?:[-#][A-Za-z]?\d{1,4}[A-Za-z]?){1,3}(?![\d-])(?:号楼?|[室房栋幢])?`,
  building: `${NUMBER} ?(?:号楼|号院|#楼?|[栋幢座棟]|(?<=\\d)舍|单元|号门)|\\d{1,2}门(?=\\d{3})|(?<![A-Za-z])T\\d{1,2}(?=[ -]\\d{3})`,
  number: `${NUMBER} ?(?:号(?![线码店])|[弄巷])(?:之[一二三四五六七八九十\\d]{1,2})?`,
  room: `${NUMBER} ?(?:[室楼层户组队社排期区段梯舍寝连]|房(?![东子租])间?|号?[信分]箱|号?(?:商?铺|店面?|门面|档口?|柜台|摊位?|仓库?)|[Ff](?![A-Za-z]))|顶楼(?=\\d{3})`,
  road: oneOf("大[道街] 公路 胡同 路 街(?!道) 巷 弄 [坊里条](?=\\d{1,4}号) 道(?=[东西南北中]?\\d)"),
  estate:
    oneOf(`小区 [花家公庄]园 公寓 大[厦楼院] 新[村城苑邨] 公馆 山庄 别墅 宿舍楼? 家属[院楼区] 社区 [华名豪雅][庭府居邸] 写字楼 校区
    (?:工业|产业|科技|软件|创业|物流|创意)[园区城]区? 园区 苑 村 屯 邨 嘎查 农场`),
  town: oneOf("街道办?(?:事处)? 镇 苏木 (?<=\\d)团(?=\\d{1,2}连) 乡(?![村镇]) 开发区"),
  place: oneOf(
    `广场 中心 市场 商城 大学 学院 中学 小学 学校 医院 酒店 宾馆 公司 超市 驿站 国际 基地 [东西南北][区门] 园 城 府 湾 庭 居(?![民住留]) 郡 邸 里 坊 阁 轩 座 庄 寨 厂 店 院 馆`,
  ),
};
type Kind = keyof typeof MARKERS;
const KINDS = Object.keys(MARKERS) as Kind[];
const MARKER = new RegExp(KINDS.map((kind) => `(${MARKERS[kind]})`).join("|"), "g");

interface Marker extends Span {
  kind: Kind;
}

/** Words of the sentence around an address, which no name of a road or an estate has. */
const SENTENCE_WORD =
  oneOf(`[的了吗呢吧啊呀是我你您他她请把给让到往去找买要这那哪很也还就没或] (?<!自)在(?!水一方) 有(?!色金属|限公司) 地址 住址 位于 寄 送 住(?![宅房院]) 改[成为]? 换[成为]
  电话 手机 联系 收[件货] 姓名 邮编 谢谢 麻烦 附近 可以 即可 什么 怎么 多少 已经 今天 明天 昨天 需要 帮 快递(?!柜) 一[下个直共] 如果 但 因为 签收
  举报 隔壁 地点 门牌 喺 搬 填 写(?!字) (?<![解开])放 天气 房价 政策 人口 社保 限行 旅游 美食 景点 攻略 包邮 发货 能不?[能送发到] 不能`);
/** These begin a sentence as often as they stand in a name, such as 丽都 or 新能源. */
const OPENING_WORD = /^.*(?:[从至为想能都再等离与跟来用按对约]|和(?![平顺谐睦泰]))(?=..)/;
const IN_ADDRESS = `[${HAN}A-Za-z\\d·]`;
const NAME_BEFORE = new RegExp(`(?<=((?:${IN_ADDRESS}(?<!${SENTENCE_WORD})){0,${MAX_NAME}}))`, "y");
const GAP = new RegExp(`^[ ,(_-]?(?:(?!${SENTENCE_WORD})[${HAN}A-Za-z\\d·()]){0,${MAX_NAME}}[ -]?$`);
const TRAILING_NUMBER =
  /[ -]?(?:[A-Za-z]?\d{2,5}[A-Za-z]?|\d[A-H]|[一二三四五六七八九十]{1,2}[零〇][一二三四五六七八九])(?![\d.:%A-Za-z]|[元块个件点年月日天分米公人次岁万])/y;
const REST_OF_CLAUSE = new RegExp(`(?:(?!${SENTENCE_WORD})[${HAN}A-Za-z\\d·#-]){1,20}(?![${HAN}A-Za-z\\d])`, "y");
/** The number of a house may have a suffix, and an address may say which side is meant. */
const ENDING =
  /(?:[甲乙丙丁东西南北]|[东西南北]?(?:侧|门|户)|对面|旁边?|[交岔叉]{0,2}路?口(?:[东西南北]{1,2}角)?|附\d{1,3}号?)(?![\u3400-\u9fff])|[东西南北中][户屋]|\d{1,2}门|之\d{1,2}|前台|[左右]手边?/y;

/** A building, perhaps an entrance, and a flat. With no entrance, only a flat's usual number tells it from a range. */
const FLAT = /^(?:\w{1,3}[-#]\w{1,2}-|\d{1,2}#)\d{3,4}$/;
const SHORT_FLAT = /^[A-Z]?\d{1,2}-\d{1,2}0[1-9]$/i;

const ADDRESS_WORD = oneOf(
  `(?<!(?:邮箱|邮件|网页|网站|链接|下载|服务器|接口|ip|mac|内存|钱包|仓库))地址 住址 住在? 家在 (?:公司|单位|户口)在 房号 门牌号? [寄送搬][到至往去] 改[寄送] 发[到往] 派送到? 收货地 户籍地? 居住地`,
);
const followsAddressWord = endsWith(
  `${ADDRESS_WORD}(?:[是为在了到 :"'*「【]|[改换][成为到]|改|[填写]的?|\\r?\\n){0,5}`,
);
const isNearAddressWord = endsWith(`${ADDRESS_WORD}[^。!?\\n]{0,12}`);
const followsCodeWord = endsWith(`(?:[号码本期是为例]|编号|型号|比分|格式)`);
const followsContact = endsWith(`${CONTACT}[ ,;\\n]{0,2}`);
const precedesContact = startsWith(`[ ,;]{0,2}(?:\\r?\\n)?(?:[${HAN}]{2,4}[ ,:]{0,2}){0,2}${CONTACT}`);
const precedesPosition = startsWith(oneOf("楼下 门口 大厅 不是 的 [接等找]我 [这那][边里儿] [呢啊吧了]"));
const precedesResident = startsWith("的?(?:业主|[住租]户)");
const followsSpacedName = endsWith(`[${HAN}]{4} |[${HAN}]{2}\\d{1,3} `);
const endsClause = startsWith(`(?![${HAN}])`);
/** In 这条路 and 思路 the character does not end a road's name. */
const isOtherUse = endsWith(
  oneOf(
    `[条思线电走迷道网套出销一带修铁链回号\\d]路 [逛上条]街 [农乡]村 [家故老城下]乡 [这那哪家心公手夜]里 [商网门书饭该本分]店 (?:[这那本该个们]|所在|同)(?:小区|社区|公寓|大厦|写字楼) [这那哪另每]一[栋幢]`,
  ),
);

/** A row of markers, and what stands around it. */
interface Candidate extends Span {
  markers: Marker[];
  divisions: Divisions | undefined;
  /** It ends in a number that has no word after it. */
  hasBareNumber: boolean;
}

/** `isExpected` says that the text was asked for as an address. */
export function findChineseAddresses(text: string, isExpected: boolean): Span[] {
  if (!hasHan(text)) return [];
  const markers = markersIn(text);
  const found: Span[] = [];
  for (const [index, marker] of markers.entries()) {
    if (marker.end <= (found.at(-1)?.end ?? 0)) continue;
    const candidate = candidateAt(text, markers, index);
    if (!candidate) continue;
    const lead = candidate.divisions?.start ?? candidate.start;
    const flat = { start: marker.start, end: candidate.end };
    if (isFlatOfResident(text, flat)) {
      found.push(flat);
      continue;
    }
    if (!hasHan(text.slice(lead, candidate.end))) continue;
    const isAnnounced = isExpected || followsAddressWord(text, lead);
    const isBesideContact = followsContact(text, lead) || precedesContact(text, candidate.end);
    if (!locatesDoor(text, candidate) && !isAddressInContext(text, candidate, isAnnounced, isBesideContact)) continue;
    const isAlone = lead === 0 && !isHanAt(text, candidate.end + restOfClause(text, candidate.end).length);
    const isGivenInFull = isAnnounced || isBesideContact || isAlone || (candidate.divisions?.count ?? 0) > 1;
    const rest =
      (isGivenInFull ? restOfClause(text, candidate.end) : "") || (matchAt(ENDING, text, candidate.end) ?? "");
    const end = candidate.end + rest.length;
    const closesBracket = text[end] === ")" && text.slice(candidate.start, end).includes("(");
    found.push({ start: candidate.start, end: closesBracket ? end + 1 : end });
  }
  const isFound = overlapTest(found);
  return [...found, ...addressesWithoutMarkers(text, isExpected).filter((span) => !isFound(span))];
}

/** 8-2-601业主. A property manager knows the estate already. */
function isFlatOfResident(text: string, { start, end }: Span): boolean {
  const value = text.slice(start, end);
  return (
    (FLAT.test(value) || SHORT_FLAT.test(value)) &&
    (followsAddressWord(text, start) ||
      (!isHanAt(text, start - 1) && (isNearAddressWord(text, start) || precedesResident(text, end))))
  );
}

function markersIn(text: string): Marker[] {
  const markers: Marker[] = [];
  MARKER.lastIndex = 0;
  for (let match = MARKER.exec(text); match; match = MARKER.exec(text)) {
    const { 0: written, index: start } = match;
    const end = start + written.length;
    const kind = KINDS[match.indexOf(written, 1) - 1]!;
    const isDate = /^(?:19|20)\d\d-[01]?\d-/.test(written) || (kind === "number" && text[start - 1] === "月");
    const isCount = /^[一两][座层户组队排段期连]$/.test(written) && markers.at(-1)?.end !== start;
    if (!isDate && !isCount && !isOtherUse(text, end)) markers.push({ kind, start, end });
  }
  return markers;
}

function isNumbered({ kind }: Marker): boolean {
  return KINDS.indexOf(kind) <= KINDS.indexOf("room");
}

/** The row that begins with the marker at this index. */
function candidateAt(text: string, all: readonly Marker[], index: number): Candidate | undefined {
  const first = all[index]!;
  // People put a space between an estate and its building.
  const nameEnd =
    (first.kind === "building" || text[first.end - 1] === "期") && followsSpacedName(text, first.start)
      ? first.start - 1
      : first.start;
  NAME_BEFORE.lastIndex = nameEnd;
  const name = NAME_BEFORE.exec(text)![1]! + text.slice(nameEnd, first.start);
  const divisions = divisionsBefore(text, first.start - name.length, first.start);
  const start = divisions?.end ?? first.start - name.replace(OPENING_WORD, "").length;
  // A marker may be a part of a division's name, as 城 is in 东城区.
  if (start > first.start || (start === first.start && !isNumbered(first) && first.end - start < 2 && !divisions))
    return undefined;

  const markers = [first];
  for (let at = index + 1; at < all.length && all[at]!.end - start <= MAX_LENGTH; at++) {
    const gap = text.slice(all[at - 1]!.end, all[at]!.start);
    // After a comma only a number goes on with the address.
    if (!GAP.test(gap) || (gap.startsWith(",") && (gap.length > 1 || !isNumbered(all[at]!)))) break;
    markers.push(all[at]!);
  }
  // 里 and 城 are also everyday words, so they end no address in the middle of a clause.
  const isWeak = ({ kind, start: from, end }: Marker): boolean =>
    kind === "place" && end - from < 2 && !endsClause(text, end);
  while (markers.length > 1 && isWeak(markers.at(-1)!)) markers.pop();
  const { end } = markers.at(-1)!;
  const number = matchAt(TRAILING_NUMBER, text, end) ?? "";
  return { start, end: end + number.length, markers, divisions, hasBareNumber: number !== "" };
}

/** Whether the markers need no other evidence: a road with its number, an estate with a building, a building with a room. */
function locatesDoor(text: string, { start, end, markers }: Candidate): boolean {
  return (
    markers.some((marker, index) => {
      const next = markers[index + 1];
      const hasName = index > 0 || marker.start - start >= (marker.end - marker.start > 1 ? 1 : 2);
      if (marker.kind === "dashed")
        return (
          hasName &&
          (FLAT.test(text.slice(marker.start, marker.end)) ||
            (marker.start - start >= 4 && SHORT_FLAT.test(text.slice(marker.start, marker.end)))) &&
          (index > 0 || !followsCodeWord(text, marker.start))
        );
      if (!next) {
        const hasRoom = end - marker.end > 2;
        return (
          hasRoom &&
          (marker.kind === "building"
            ? text[marker.end - 1] !== "#"
            : marker.kind === "estate" && hasName && endsClause(text, end))
        );
      }
      const [gap, written] = [next.start - marker.end, text.slice(next.start, next.end)];
      const hasDigit = /\w/.test(written);
      switch (marker.kind) {
        case "road":
          // 人民南路四段27号
          if (written.endsWith("段")) return hasName && gap === 0 && markers[index + 2]?.kind === "number";
          return hasName && gap <= 2 && (next.kind === "number" || next.kind === "building" || /-.*号/.test(written));
        case "estate":
          return (
            hasName &&
            gap <= 3 &&
            isNumbered(next) &&
            (next.kind !== "room" || /^\d{3}|[组队社室排]$/.test(written) || markers.length > 2)
          );
        case "room":
          // 远大园六区2号楼
          return (
            hasName &&
            gap === 0 &&
            /[区期]/.test(text[marker.end - 1]!) &&
            (next.kind === "building" || markers.length > 2)
          );
        case "town":
          return hasName && gap === 0 && next.kind === "building";
        case "place":
          return (
            hasName &&
            gap <= 1 &&
            hasDigit &&
            (next.kind === "building" || /-.*-|[-#]\d{3}|室|号\d{3}/.test(text.slice(next.start, end)))
          );
        case "building":
          return (
            gap <= 1 &&
            isNumbered(next) &&
            next.kind !== "number" &&
            (hasDigit || text.slice(marker.start, next.end).includes("单元"))
          );
        default:
          return false;
      }
    }) || endsInBuilding(text, markers, start)
  );
}

/** An estate's name may end in anything, as 保利心语 does, but few other things are counted in 栋. */
function endsInBuilding(text: string, [first]: readonly Marker[], start: number): boolean {
  const isBuilding = /^(?:\w+|[二三四五六七八九十]+)(?:[栋幢]|号楼)$/.test(text.slice(first!.start, first!.end));
  return (
    isBuilding && first!.start - start >= 3 && (endsClause(text, first!.end) || precedesPosition(text, first!.end))
  );
}

function isAddressInContext(
  text: string,
  candidate: Candidate,
  isAnnounced: boolean,
  isBesideContact: boolean,
): boolean {
  const { start, end, markers, divisions, hasBareNumber } = candidate;
  const has = (...kinds: Kind[]): boolean => markers.some(({ kind }) => kinds.includes(kind));
  const levels = divisions?.count ?? 0;
  const isExpected = isAnnounced || isBesideContact;
  if (hasBareNumber || markers.some(isNumbered)) {
    if (has("road", "estate", "town") && (isExpected || levels > 0)) return true;
    if (has("place", "building", "dashed") && end - start > 4 && (isExpected || divisions?.isSure)) return true;
    if (levels > 1 && divisions!.isSure && end - start > 3) return true;
  }
  if (end - start <= 2) return false;
  // A town and something in it, or a market with its floor and stall.
  const isNested =
    markers[0]!.kind === "town" ? has("road", "estate") || levels > 0 : hasBareNumber && has("place") && has("room");
  if (isNested && markers[0]!.start - start >= 2 && (endsClause(text, end) || restOfClause(text, end).length === 2))
    return true;
  if (isAnnounced || (isBesideContact && levels > 0))
    return has("road", "estate") || (levels > 0 && has("town", "place"));
  return (
    levels > 1 && divisions!.isSure && (markers.length > 1 || (endsClause(text, end) && has("road", "estate", "town")))
  );
}

/** What follows the last marker, such as a firm's name. The name of a person, before a phone number, is no part of it. */
function restOfClause(text: string, at: number): string {
  const rest = matchAt(REST_OF_CLAUSE, text, at) ?? "";
  const name = [3, 2].find((length) => rest.length >= length && scoreOf(rest.slice(-length)) >= SURE);
  const isPerson = name !== undefined && (name === rest.length || precedesContact(text, at + rest.length));
  return isPerson ? rest.slice(0, -name) : rest.replace(/^.{1,3}(?:先生|女士|小姐)收?$|^.{0,3}收$/, "");
}

/** 浙江省杭州市江干区四季青: what follows a full list of divisions, or an announced one, locates a door whatever it is. */
function addressesWithoutMarkers(text: string, isExpected: boolean): Span[] {
  return spansOf(/[区县市] ?/g, text).flatMap(({ end: start }) => {
    const rest = restOfClause(text, start);
    const divisions = rest.length > 2 ? divisionsBefore(text, start, start) : undefined;
    if (divisions?.end !== start) return [];
    const isAnnounced =
      isExpected || followsAddressWord(text, divisions.start) || followsContact(text, divisions.start);
    return divisions.count > (isAnnounced ? 1 : 2) ? [{ start, end: start + rest.length }] : [];
  });
}
