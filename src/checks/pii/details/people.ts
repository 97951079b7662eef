/** The words for the people whom a customer or a record mentions. The lists are sources of patterns. */

import { isPersonNoun } from "./lexicon.js";
import { oneOf } from "./text.js";

export const RELATIVE_IN_ENGLISH = `${oneOf(`wife husband spouse partner fianc[eé]e? (?:girl|boy)?friend ex (?:step|grand|god)?(?:son|daughter|mother|father|child)
  mom mum dad grandma grandpa granny gran nan parent brother sister sibling aunt uncle cousin niece nephew kid children baby toddler twin
  colleague co-?worker boss manager supervisor assistant secretary neighbou?r (?:room|flat|house|class|team)mate landlord landlady
  tenant lawyer accountant doctor carer caregiver nanny companion client buddy`)}(?:-in-law|s)?`;

/** The part that someone has in an order, a booking or an account. */
export const ROLE_IN_ENGLISH = `${oneOf(`customer client passenger travell?er guest patient recipient receiver sender consignee addressee
  (?:card|account|policy|ticket)?_?holder beneficiar(?:y|ie) payee payer applicant claimant insured contact(?:_person)? next_of_kin
  guardian buyer purchaser subscriber member employee student attendee visitor resident caller driver courier rider agent
  representative rep technician candidate borrower depend[ae]nt (?:co-?)?signer remitter witness renter pax person`)}s?`;

/** Those who are named with these are mostly public figures. */
const PUBLIC_ROLE = new RegExp(
  `^${oneOf("author artist director actor actress writer poet composer singer painter founder designer producer publisher manufacturer player president character")}$`,
);

/** Whether a word in lower case, in the singular or plural, is any other word for a private person. */
export function isWordForPerson(word: string): boolean {
  return [word, word.replace(/s$/, "")].some((form) => isPersonNoun(form) && !PUBLIC_ROLE.test(form));
}

export const RELATIVE_IN_CHINESE =
  oneOf(`老[公婆伴爸妈板师] 丈夫 妻子 爱人 先生 太太 媳妇儿? 对象 [男女]朋?友 爸爸? 妈妈? [父母]亲 儿子 女儿 闺女
  孩子 小孩 宝宝 [表堂]?(?:哥哥?|姐姐?|弟弟?|妹妹?) 爷爷 奶奶 外[公婆甥] 姥[姥爷] 公公 婆婆 岳[父母] 孙[子女] 侄[子女] 叔叔 阿姨 舅舅 姑姑 嫂子 姐夫
  朋友 同[事学] 室友 舍友 邻居 闺蜜 房东 领导 助理 秘书 家[人属]`);

export const ROLE_IN_CHINESE = oneOf(
  `(?:收[件货款票]|[寄发取][件货]|提货|签收|乘[机车坐船]|联[系络]|入住|住宿|预[订定约]|订[票餐房]|下单|购[买票]|申请|投保|被保险?|受益|持卡
  |开户|付款|汇款|借款|担保|就诊|监护|负责|经办|代理|代收|委托|出[行游]|同行|报[名修案]|投诉|承租|出租|登记|使用|所有|当事|参会|推荐|来访|面试|候选|对接|接收|取[票药]|代办|参保|体检|缴费|还款|用车|驾驶)人员?`.replace(
    /\s+/g,
    "",
  ) +
    ` 收[件货]者 乘客 旅客 住客 房客 租客 [失货户]主 伤者 法人代表 访客 患[者儿] 病人 [车业机卡]主 客户 顾客 客人 买家 会员 用户 学[生员] 考生 家长 员工 司机 骑手 [收付]款方 快递员 配送员 派件员 业务员 法人 本人`,
);
