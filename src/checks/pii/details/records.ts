/** Finds the details that fill a field of a record, by its key and by what the record is about. */

import { LRUCache } from "lru-cache";
import type { Span } from "../../../text/value/source-offsets.js";
import type { Node } from "../../../text/value/tree.js";
import type { NamePart } from "../../define.js";
import { anyOf } from "../../text.js";
import { labelOf } from "../context.js";
import type { ValueLocation } from "../reader.js";
import type { DetailType } from "../types.js";
import { isNameWithoutSurname, LIKELY, partsOfChineseName, SURE, scoreOf } from "./chinese-name-form.js";
import { divisionsAt } from "./divisions.js";
import { findLatinAddresses } from "./latin-addresses.js";
import { type Accepts, latinNameInField } from "./latin-name-form.js";
import { isChineseWord, isEnglishWord, isPlace, listedForm } from "./lexicon.js";
import {
  isWordForPerson,
  RELATIVE_IN_CHINESE,
  RELATIVE_IN_ENGLISH,
  ROLE_IN_CHINESE,
  ROLE_IN_ENGLISH,
} from "./people.js";
import { type Detail, HAN, hasHan, oneOf, plainText } from "./text.js";

const MAX_FIELD_LENGTH = 200;
const MAX_KEY_LENGTH = 64;
/** How many of a record's keys are read to tell what it is about. */
const MAX_KEYS = 40;

/** A pattern for keys that end in one of these. Keys arrive split: `firstName` and `first_name` read "first name". */
function keyEndingIn(list: string): RegExp {
  return new RegExp(`(?<![a-z](?=[a-z]))${oneOf(list.replaceAll("_", "_?"))}$`);
}

const PERSON_KEY = anyOf([
  new RegExp(`(?<![a-z])(?:${ROLE_IN_ENGLISH}|${RELATIVE_IN_ENGLISH})$|(?:${ROLE_IN_CHINESE}|${RELATIVE_IN_CHINESE})$`),
  keyEndingIn(
    "people pax psgr? cust benef sjr lxr users? owners? staff link_man assignee requester reporter (?:signed|created|received|booked|ordered|requested|approved)_by (?:bill|ship|deliver)_to attn billing shipping",
  ),
]);
const mayBePersonKey = (key: string): boolean =>
  /^(?:to|from)$| by$|(?<![作著译始演])[人者员]$/.test(key) ||
  (isWordForPerson(key.slice(key.lastIndexOf(" ") + 1)) && !FIRM_KEY.test(key));
const PERSON_NAME_KEY = keyEndingIn(
  `(?:full|real|legal|true|maiden|preferred)_name name_on_(?:card|account|ticket) 姓名 户名 xingming xm`,
);
const PART_KEYS: [NamePart["role"], RegExp][] = [
  ["given_name", keyEndingIn("(?:first|given|fore|f)_(?:names?|nm) ^名")],
  ["middle_name", keyEndingIn("middle_names?")],
  ["family_name", keyEndingIn("(?:last|family|sur|l)_(?:name|nm) ^姓氏?")],
];
const NAME_KEY = /^(.*?) ?(?:names?|(?<= )nm|名称|名字|名)$/;
const THING_KEY = keyEndingIn(
  `(?:product|item|sku|good|plan|brand|model|file|project|repo(?:sitory)?|package|tool|function|app|event|song|track|album|book|movie|film|recipe|course
  |character|artist|author|director|actor|player|team|pet|tag|label|categor(?:y|ie)|cit(?:y|ie)|countr(?:y|ie)|airport|airline|carrier)s? 商品 产品`.replace(
    /\n\s*/g,
    "",
  ),
);
const FIRM_KEY =
  /(?<![a-z])(?:store|shop|hotel|restaurant|warehouse|merchant|branch|branche|compan(?:y|ie)|venue|hospital|clinic|attraction|poi|station|office|organi[sz]ation|vendor|supplier|businesse?|outlet|dealer|atm|pharmac(?:y|ie)|return)s?(?![a-z])|门店|店铺|酒店|餐[厅馆]|仓库|商[家户]|网点|景点|医院|退货/;
/** Keys that only a person's record has, keys that a firm's has too, and keys that no person's has. */
const ONLY_PERSONAL = keyEndingIn(
  "dob birth(?:_?(?:day|date))? passport(?:_(?:no|number))? ssn id_(?:card|no|number) nationality relation(?:ship)? 生日 出生日期 身份证号?码? 证件号码?",
);
/** Clothes, toys and furniture have these too. */
const MOSTLY_PERSONAL = keyEndingIn("gender sex age seat 性别 年龄");
const OF_GOODS = keyEndingIn("sizes? colou?rs? material 尺码 颜色 材质");
const CONTACT_KEY = keyEndingIn(
  "e_mail(?:_address)? (?:tele)?phone(?:_(?:no|number))? mobile tel address (?:user|customer|member|employee|patient|student)_id 电话 手机号?码? 邮箱 地址",
);
const NEVER_PERSONAL = keyEndingIn(
  "rating stars cuisine (?:opening|business|open)_hours hours open_now reviews? amenities distance website price_range 评分 营业时间 人均消费 推荐菜 门票 酒店类型 距离",
);
const FOR_SALE = keyEndingIn(
  "price sku stock quantity qty (?:product|item)_id brand category version 价格 单价 库存 数量",
);

const ADDRESS_KEY = keyEndingIn(
  "addr(?:ess(?:es)?)?(?:_(?:detail|details|text|full))? residence domicile 地址 住址 住所 居住地",
);
const OTHER_ADDRESS =
  /(?<![a-z])(?:ip|ipv|mac|e ?mail|mail|web|wallet|contract|server|host|remote|memory|bind|listen|token)(?![a-z])|邮箱|邮件|网|链接|图片|下载/;
const LINE_KEY = keyEndingIn(
  "street(?:_(?:address|name|line|number|no))? address_lines? house_(?:no|number|name) door(?:_(?:no|number))? apartment apt po_box 门牌号?码? 街道 小区 楼栋",
);
const INNER_LINE_KEY =
  /^(?:lines?|detail|details|unit|suite|flat|community|estate|road|(?:room|building|unit|flat)(?: no| number)?|floor|number|full|formatted|text|详细|房间号?|单元)$/;
/** These say what they hold only with the key above them: `vehicle: { registration }`. */
const INNER_CODE_KEY = /^(?:reg|registration|licen[cs]e(?: no| number)?)$/;
/** These say it only with the key above them or with a member beside them: `{ type: "passport", number }`. */
const PLAIN_KEY =
  /^(?:(?:im|social|contact|doc|document) )?(?:no|num|number|id|code|user ?name|handle|account|answer|号码|[账帐]号)$/;
const KIND_KEY = /(?:type|kind|service|platform|network|channel|method|app|question|类型|平台|方式)$/i;
/** One of these beside `room` or `building` makes the record an address. */
const PLACE_KEY = /^(?:street|road|house (?:no|number)|apartment|apt|community|estate|小区|街道)$/;
const POSTCODE_KEY = keyEndingIn("post(?:al)?_code zip(?:_code)?");

/** For each of the simpler types: its keys, and the form of its values. */
const CODE_FIELDS: [DetailType, RegExp, RegExp][] = [
  [
    "birthday",
    keyEndingIn("dob date_of_birth birth(?:_(?:day|date|dt))? born(?:_on)? bday csrq 生日 出生(?:日期|年月日?)?"),
    /^(?=.*\d.*\d.*\d|.*[月a-z].*\d|.*\d.*[月a-z]|.*月.*日)[^*]{4,32}$/i,
  ],
  [
    "id_document",
    keyEndingIn(`(?:passport|travel_doc(?:ument)?|id_doc(?:ument)?|permit|hkid|national_id|driv(?:ers?|ing)_licen[cs]e|dl)(?:_(?:no|num|number|id))? (?:id|id_card|identity|cert|certificate)_(?:no|num|number) id_card
      (?:护照|通行证|回乡证|台胞证|证件|身[份分]证)字?(?:号码?)?`),
    /^(?=(?:\D*\d){2})(?!\d{15}$)[A-Z\d][A-Z\d -]{5,15}(?:\(\w{1,2}\))?$/i,
  ],
  [
    "plate",
    keyEndingIn(
      "(?:licen[cs]e_)?plate(?:_(?:no|num|number))? (?:car|vehicle)_(?:no|number|reg|registration) vrm 车牌(?:号码?)? 号牌(?:号码)?",
    ),
    new RegExp(`^(?=.*\\d|[A-Z ]+$)[${HAN}]?[A-Za-z\\d ·-]{4,13}[挂学警港澳]?$`),
  ],
  [
    "handle",
    keyEndingIn(
      "(?:we_chat|weixin|wx|qq|twitter|tiktok|telegram|instagram|skype|discord|snapchat|kakao(?:talk)?|facebook|viber|wxid)(?:_(?:id|no|number|account|handle|username))? (?:line|signal|x)_(?:handle|username) social_handle gamertag (?:微信|qq|抖音|小红书|钉钉|旺旺|微博|飞书)(?:号码?)?",
    ),
    /^(?!true$|false$|enabled$|disabled$|1[3-9]\d{9}$|\d{5}$)@?[\w.#-]{5,28}$/,
  ],
  // An order's lines have ids too.
  ["handle", /^line id$/, /^(?!line|item|ord|inv)@?[a-z]{3}[a-z\d_.]{2,17}$/],
  [
    "one_time_code",
    keyEndingIn(
      "t?otp(?:_code)? (?:verification|verify|sms|mfa|fa|login|one_time|two_factor|challenge)_(?:code|password) captcha pass_code 验证码 校验码 动态码",
    ),
    /^(?=.*\d)[A-Za-z\d -]{4,8}$/,
  ],
];

const splitKeys = new LRUCache<string, string>({ max: 2000 });

function split(key: string): string {
  if (key.length > MAX_KEY_LENGTH) return "";
  let words = splitKeys.get(key);
  if (words === undefined) {
    words = plainText(key)
      .replace(/(?<=[a-z])(?=[A-Z])|[\W\d_](?<![\u3400-\u9fff])/g, " ")
      .replace(/ +/g, " ")
      .trim()
      .toLowerCase();
    splitKeys.set(key, words);
  }
  return words;
}

/** Where a value stands in a record. */
export interface FieldKeys {
  key: string;
  /** The key above the record. */
  outerKey: string;
  /** The record's other keys. */
  siblings(): readonly string[];
  /** What a member such as `type` says that the record is. */
  kind?(): string | undefined;
}

/** Most keys are none of those above, and a large result repeats them thousands of times. */
const mayNameDetail = new LRUCache<string, boolean>({
  max: 2000,
  memoMethod: (key) => ANY_KEY.test(split(key)) || mayBePersonKey(split(key)),
});
const ANY_KEY = anyOf([
  ...[PERSON_KEY, PERSON_NAME_KEY, NAME_KEY, ADDRESS_KEY, LINE_KEY, INNER_LINE_KEY, INNER_CODE_KEY, POSTCODE_KEY],
  PLAIN_KEY,
  ...[...PART_KEYS, ...CODE_FIELDS].map(([, keys]) => keys),
  /^(?:first|given|middle|last|family|value)$|location|位置/,
]);

/** The field that a text of a parsed value fills, if its key may name a detail. */
export function fieldAt(location: ValueLocation): Field | undefined {
  const { key } = location;
  if (key === undefined || key.length > MAX_KEY_LENGTH || !mayNameDetail.memo(key)) return undefined;
  const memberAbove = (node: Node | undefined): Node | undefined =>
    !node || node.name ? node : memberAbove(node.parent);
  const member = memberAbove(location.node)!;
  return new Field({
    key: labelOf(location) ?? member.name!.text,
    outerKey: memberAbove(member.parent)?.name?.text ?? "",
    siblings: () =>
      member.parent!.children!.slice(0, MAX_KEYS).flatMap((one) => (one === member ? [] : one.name!.text)),
    kind: () =>
      member
        .parent!.children!.slice(0, MAX_KEYS)
        .find(({ name, kind }) => kind === "string" && KIND_KEY.test(name!.text))?.text,
  });
}

/** Reads the values under one key. */
export class Field {
  private readonly key: string;
  private readonly outerKey: string;

  constructor(private readonly keys: FieldKeys) {
    this.key = split(keys.key);
    this.outerKey = split(keys.outerKey).replace(/ ?(?:info|information|details?|list|data|profile|信息|列表)$/, "");
  }

  private hasSibling(pattern: RegExp): boolean {
    return this.keys.siblings().some((sibling) => pattern.test(split(sibling)));
  }

  private get isPersonal(): boolean {
    return this.hasSibling(ONLY_PERSONAL) || this.hasSibling(MOSTLY_PERSONAL);
  }

  /** The address of a shop or a hotel is public, and the agent has to be able to tell it. */
  get isFirmsAddress(): boolean {
    if (!ADDRESS_KEY.test(this.key) && !LINE_KEY.test(this.key) && !/location|位置/.test(this.key)) return false;
    const { outerKey } = this;
    if (/shipping|delivery|billing|home|收货|收件|住址/.test(`${outerKey} ${this.key}`) || PERSON_KEY.test(outerKey))
      return false;
    if (FIRM_KEY.test(this.key) || FIRM_KEY.test(outerKey)) return true;
    return this.hasSibling(NEVER_PERSONAL) && !this.isPersonal;
  }

  /** The details that the key names. `text` is the value, in its plain form. */
  detailsIn(text: string, types: ReadonlySet<DetailType>): Detail[] {
    const value = text.trim();
    if (value === "" || text.length > MAX_FIELD_LENGTH) return [];
    const offset = text.indexOf(value);
    const found =
      this.codeIn(value, types) ??
      (types.has("name") ? this.namesIn(value) : undefined) ??
      (types.has("address") ? this.addressIn(value) : []);
    return found.map((detail) => ({ ...detail, start: detail.start + offset, end: detail.end + offset }));
  }

  private codeIn(value: string, types: ReadonlySet<DetailType>): Detail[] | undefined {
    const { key, outerKey } = this;
    const names = INNER_CODE_KEY.test(key) ? [`${outerKey} ${key}`] : [key];
    // An invoice is a document too, but has no nationality.
    if (/^doc(?:ument)? (?:no|number)$/.test(key) && this.isPersonal) names.push("id number");
    if (PLAIN_KEY.test(key) && !/payment|支付/.test(outerKey)) {
      for (const owner of [outerKey, split(this.keys.kind?.() ?? "")])
        names.push(...(key === "code" ? [`${owner} code`] : [owner, `${owner} number`]));
    }
    const field = CODE_FIELDS.find(
      ([type, keys, form]) =>
        types.has(type) &&
        (type === "birthday" ? keys.test(key) : names.some((name) => keys.test(name))) &&
        form.test(value),
    );
    return field && [{ type: field[0], start: 0, end: value.length }];
  }

  private namesIn(value: string): Detail[] | undefined {
    const { key } = this;
    const partKey = /^(?:first|given|middle|last|family)$/.test(key) && this.isAboutName() ? `${key} name` : key;
    const role = PART_KEYS.find(([, keys]) => keys.test(partKey))?.[0];
    const accepts = role ? "any" : this.acceptedNames();
    if (!accepts) return undefined;
    if (role) {
      if (!CHINESE_FIELD.test(value) && !latinNameInField(value, "any")) return undefined;
      const isWord = value.length < (hasHan(value) ? 2 : 3) || isChineseWord(value) || isEnglishWord(listedForm(value));
      return [{ type: "name", start: 0, end: value.length, parts: [{ start: 0, end: value.length, role, isWord }] }];
    }
    const names = Array.from(value.matchAll(hasHan(value) ? /[^、,;/()]+/g : /(?:(?! and | & )[^;()])+/g)).flatMap(
      ({ 0: piece, index }) => {
        const name = (hasHan(piece) ? chineseNameInField : latinNameInField)(
          piece.trim(),
          index === 0 || accepts !== "any" ? accepts : "unknown",
        );
        const start = index + piece.length - piece.trimStart().length;
        return name ? { ...name, start: start + name.start, end: start + name.end } : [];
      },
    );
    return names.length > 0 ? names : undefined;
  }

  /** In `traveler: { first, last }` the keys are a name's. Under a plural they may be the ends of a list. */
  private isAboutName(): boolean {
    return /name$/.test(this.outerKey) || (PERSON_KEY.test(this.outerKey) && !this.outerKey.endsWith("s"));
  }

  private acceptedNames(): Accepts | undefined {
    const { key } = this;
    if (PERSON_NAME_KEY.test(key))
      return THING_KEY.test(this.outerKey) || FIRM_KEY.test(this.outerKey) ? undefined : "any";
    if (PERSON_KEY.test(key))
      return /^(?:user|owner|client|agent|driver|sender|billing|shipping)s?$/.test(key) ? "known" : "unknown";
    if (mayBePersonKey(key)) return "full";
    const owner = NAME_KEY.exec(key)?.[1];
    if (owner === undefined) return undefined;
    if (/^(?:user|用户|nick|display|account|acct?|pat|pt|agent|client)$/.test(owner)) return "known";
    if (owner !== "") return PERSON_KEY.test(owner) ? "any" : mayBePersonKey(owner) ? "full" : undefined;
    const { outerKey } = this;
    if (this.hasSibling(ONLY_PERSONAL) && !THING_KEY.test(outerKey)) return "any";
    if (this.hasSibling(MOSTLY_PERSONAL) && !THING_KEY.test(outerKey)) {
      const mayBeGoods = !PERSON_KEY.test(outerKey) && (this.hasSibling(FOR_SALE) || this.hasSibling(OF_GOODS));
      return mayBeGoods ? "full" : "any";
    }
    if (PERSON_KEY.test(outerKey) || ADDRESS_KEY.test(outerKey))
      return /^(?:owner|agent|client|sender)s?$/.test(outerKey) ? "known" : "unknown";
    if (FIRM_KEY.test(outerKey) || this.hasSibling(NEVER_PERSONAL)) return undefined;
    if (this.hasSibling(CONTACT_KEY)) return "unknown";
    return THING_KEY.test(outerKey) || this.hasSibling(FOR_SALE) ? undefined : "full";
  }

  private addressIn(value: string): Detail[] {
    const { key, outerKey } = this;
    const whole = [{ start: 0, end: value.length }];
    let lines: Span[] = [];
    if (
      OTHER_ADDRESS.test(key) ||
      /[@*]|:\/\/|^0x|^[\w.-]{26,}$|^[\da-f.:]{7,}$|^(?:n\/a|none|null|unknown|无|暂无)$/i.test(value) ||
      this.isFirmsAddress
    )
      return [];
    if (POSTCODE_KEY.test(key)) lines = findLatinAddresses(value, true);
    else if (
      LINE_KEY.test(key) ||
      (/^(?:unit|flat|community|estate|building|room|floor|房间?号|单元)$/.test(key) &&
        (this.hasSibling(PLACE_KEY) || (PLACE_KEY.test(key) && this.hasSibling(/^building$/)))) ||
      ((ADDRESS_KEY.test(outerKey) || /^(?:house|home)$/.test(outerKey)) && INNER_LINE_KEY.test(key)) ||
      (/^(?:shipping|billing|delivery|mailing|postal|home|(?:ship|bill) to)$/.test(outerKey) && /^lines?$/.test(key)) ||
      /^address[ _]?[123]$/i.test(this.keys.key)
    )
      lines = (hasHan(value) ? divisionsAt(value, 0).count > 0 || value.length > 3 : value.split(",").length > 2)
        ? linesOf(value)
        : whole;
    else if (ADDRESS_KEY.test(key)) lines = linesOf(value);
    return lines.map((line) => ({ type: "address", ...line }));
  }
}

/** What locates the door in a whole address. If no form fits, that is all but its divisions, or its first line. */
function linesOf(address: string): Span[] {
  if (hasHan(address)) {
    const { end, lastShort } = divisionsAt(address, /^中国(?!.?[大银人])/.test(address) ? 2 : 0);
    const start = /^[东西南北中]?(?:[路街]|大[道学厦])/.test(address.slice(end)) ? end - lastShort : end;
    const isAddress = start > 0 || address.length > 3;
    return isAddress && address.length - start > 1 ? [{ start, end: address.length }] : [];
  }
  const lines = findLatinAddresses(address, true);
  const first = /^[^,\n]+/.exec(address)?.[0] ?? "";
  const isLine =
    /\d/.test(first) &&
    /\p{L}{2}.* |.* \p{L}{2}/u.test(first) &&
    !isPlace(listedForm(first.replace(/[ \d]+$|^[ \d]+/g, "")));
  return isLine && !lines.some(({ start }) => start < first.length)
    ? [{ start: 0, end: first.length }, ...lines]
    : lines;
}

const CHINESE_FIELD = new RegExp(
  `^(?!未知|匿名|未填|暂无|无$|保密|用户|本人|客户|游客)[${HAN}]{1,8}(?:[·. ][${HAN}]{1,8}){0,3}$`,
);
const CHINESE_FIRM = /..(?:公司|集团|店|厂|中心|银行|部|局|院|馆|超市|驿站|前台|会员|客户|用户)$/;

function chineseNameInField(value: string, accepts: Accepts): Detail | undefined {
  const name = value.replace(/(?<=.) ?(?:先生|女士|小姐|太太|师傅|老师|医生|经理)$/, "");
  if (!CHINESE_FIELD.test(name) || CHINESE_FIRM.test(name)) return undefined;
  const needed = accepts === "unknown" ? -2 : accepts === "known" ? LIKELY : SURE;
  const isName =
    accepts === "any" ||
    name !== value ||
    scoreOf(name) >= needed ||
    (accepts !== "full" && (name.includes("·") || (accepts === "unknown" && isNameWithoutSurname(name))));
  return isName ? { type: "name", start: 0, end: name.length, parts: partsOfChineseName(name) } : undefined;
}
