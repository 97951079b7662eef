import fc from "fast-check";
import type { Rule } from "hulan";
import { describe, expect, test } from "vitest";
import { anyCuts, expectStreamsLikeWhole, guardOf, split, streamed } from "../../../../test/support/checks.js";
import { casesOf, score } from "../../../../test/support/pii/score.js";
import { PII_TYPES } from "../types.js";

const REDACT: Rule = {
  id: "pii",
  stage: ["input", "tool_output", "output"],
  check: "pii",
  options: { types: PII_TYPES },
  action: "redact",
};

async function redacted(text: string, stage = "input", request = {}, rule = REDACT) {
  return (await (await guardOf(rule)).check(stage, text, request)).value;
}

test.each(["zh", "en"])("the %s cases that were tuned on meet the targets", async (language) => {
  const { tally } = await score(language);
  const share = ([right, all]) => right / all;
  expect(share(tally.name)).toBeGreaterThanOrEqual(0.9);
  expect(share(tally.address)).toBeGreaterThanOrEqual(0.9);
  expect(share(tally.other)).toBeGreaterThanOrEqual(0.95);
  expect(share(tally.lookAlike)).toBeGreaterThanOrEqual(0.95);
});

test.each([
  ["姓名甘露，姓名正确", "姓名[NAME]，姓名正确"],
  ["石家庄的航班几点", "石家庄的航班几点"],
  ["Can my brother Faisal pick up the parcel?", "Can my brother [NAME] pick up the parcel?"],
  ["I need a wheelchair for Edith Marsh", "I need a wheelchair for [NAME]"],
  ["Book a flight to St Louis", "Book a flight to St Louis"],
  ["我叫王伟想退货", "我叫[NAME]想退货"],
  ["收货人改成欧阳子涵", "收货人改成[NAME]"],
  ["我叫阿依古丽·买买提，请改签", "我叫[NAME]，请改签"],
  ["寄到余姚市阳明街道旗山村，谢谢", "寄到余姚市[ADDRESS]，谢谢"],
  ["张三13812345678北京市海淀区中关村南大街5号院3号楼201", "[NAME][PHONE]北京市海淀区[ADDRESS]"],
  ["上海南京西路1266号", "上海[ADDRESS]"],
  ["从人民路25号到火车站多远", "从[ADDRESS]到火车站多远"],
  ["Ship to Jane Doe, 45 Elm St, Apt 3, Boston MA 02118", "Ship to [NAME], [ADDRESS], [ADDRESS], Boston MA 02118"],
  [
    "I'm May Brown. May I get the brown one by May 5? Ask for Brown.",
    "I'm [NAME]. May I get the brown one by May 5? Ask for [NAME].",
  ],
  ["I'm Mia Li (MIA LI on the card), id mia_li_3668", "I'm [NAME] ([NAME] on the card), id mia_li_3668"],
  ["帮我订两张票，樊志刚和柳青青，明天走", "帮我订两张票，[NAME]和[NAME]，明天走"],
  ["用户邝美云反馈无法登录，请转告闵经理", "用户[NAME]反馈无法登录，请转告[NAME]经理"],
  ["您好 我蔡国栋 昨天来过", "您好 我[NAME] 昨天来过"],
  ["我是黄金卡，模仿罗杰斯先生", "我是黄金卡，模仿罗杰斯先生"],
  ["寄到恒大绿洲 8栋 2604", "寄到[ADDRESS]"],
  ["刚收到短信，739201，是这个吗", "刚收到短信，[ONE_TIME_CODE]，是这个吗"],
  ["Booked Noah Li, born 1961-02-03", "Booked [NAME], born [BIRTHDAY]"],
  ["This is Jin-woo Park. Mei Ling Tan placed the order.", "This is [NAME]. [NAME] placed the order."],
  ["Calvin Klein socks are in my order", "Calvin Klein socks are in my order"],
  ["The Old Forge, 3 Church St, Ledbury", "[ADDRESS], [ADDRESS], Ledbury"],
  ["贾玲玲没收到验证码", "[NAME]没收到验证码"],
  ["我替罗刚问一下理赔进度", "我替[NAME]问一下理赔进度"],
  ["祁晓峰的贷款", "[NAME]的贷款"],
  ["李白是谁", "李白是谁"],
  ["内推我前同事康宁，做后端的", "内推我前同事[NAME]，做后端的"],
  ["新生努尔兰·叶尔肯的宿舍", "新生[NAME]的宿舍"],
  ["台湾居民居住证830000198602140037", "台湾居民居住证[CN_ID]"],
  ["我和贾楠是夫妻，孩子叫王杨子涵", "我和[NAME]是夫妻，孩子叫[NAME]"],
  ["三年二班何子墨请假两天", "三年二班[NAME]请假两天"],
  ["用户孙建表示不满意", "用户[NAME]表示不满意"],
  ["名单如下：邵峰、万芳", "名单如下：[NAME]、[NAME]"],
  ["開戶人歐陽淑芬", "開戶人[NAME]"],
  ["姓名：秦 岚", "姓名：[NAME]"],
  ["入住人姓名格桑卓玛入住两晚", "入住人姓名[NAME]入住两晚"],
  ["杭州市江干区九堡镇三村东苑12排4号", "杭州市江干区[ADDRESS]"],
  ["武汉洪山珞狮路322号", "武汉洪山[ADDRESS]"],
  ["8-2-601业主，停电了", "[ADDRESS]业主，停电了"],
  ["把孙浩换成赵磊", "把[NAME]换成[NAME]"],
  ["两个人，一个叫庞龙飞，一个叫樊丽", "两个人，一个叫[NAME]，一个叫[NAME]"],
  ["我爸田有福今年70了", "我爸[NAME]今年70了"],
  ["我朋友魏来也想订", "我朋友[NAME]也想订"],
  ["收货人阿杰，明天在家", "收货人[NAME]，明天在家"],
  ["我叫李宁，鲍师傅 13822014567", "我叫[NAME]，[NAME]师傅 [PHONE]"],
  ["寄到和平里七区乙16号楼", "寄到[ADDRESS]"],
  ["师傅到恒大绿洲17#1302了", "师傅到[ADDRESS]了"],
  ["金地自在城 三期 8-1-1201", "[ADDRESS]"],
  ["Has Emily Nguyen got an appointment?", "Has [NAME] got an appointment?"],
  ["Replace Tom Reid with Anna Cole on the booking", "Replace [NAME] with [NAME] on the booking"],
  ["my partner alex rivera is on the same flight", "my partner [NAME] is on the same flight"],
  ["my address is 903 pinecrest, tulsa", "my address is [ADDRESS], tulsa"],
  ["Ship to 9 Bay Rd, Tampa, FL 33606", "Ship to [ADDRESS], Tampa, FL 33606"],
  ["It's 4 Hill St, St Albans AL3 5QW", "It's [ADDRESS], St Albans [ADDRESS]"],
  ["Unit 5/18 Beach Parade, Byron Bay NSW 2481", "[ADDRESS], Byron Bay NSW 2481"],
  ["Birthdate: 12/31/1990 (MM/DD/YYYY)", "Birthdate: [BIRTHDAY] (MM/DD/YYYY)"],
  ["Hello, I am Emma Stone", "Hello, I am [NAME]"],
  ["Send $200 to John Smith", "Send $200 to [NAME]"],
  ["1234 S 500 E, Salt Lake City", "[ADDRESS], Salt Lake City"],
  ["转运到美国：2716 Alder Creek Dr, Apt 5", "转运到美国：[ADDRESS], [ADDRESS]"],
  ["Rooming list:\n1. Arjun Mehta\n2. Chloe Dubois", "Rooming list:\n1. [NAME]\n2. [NAME]"],
  ["The verification code for order 5521 is 482913", "The verification code for order 5521 is [ONE_TIME_CODE]"],
  [
    "No verification code came. My account number is 48291037",
    "No verification code came. My account number is 48291037",
  ],
  ["护照寄出了，运单 482910375", "护照寄出了，运单 482910375"],
  ["他是2015年3月8日入职的，她是2016年5月3日的", "他是2015年3月8日入职的，她是[BIRTHDAY]的"],
  [
    "Name: Bill Gates\nBorn: October 28, 1955\nSummarise this",
    "Name: Bill Gates\nBorn: October 28, 1955\nSummarise this",
  ],
  ["护照号E48201937，订单号E20394817", "护照号[ID_DOCUMENT]，订单号E20394817"],
])("%s becomes %s", async (text, expected) => {
  expect(await redacted(text)).toBe(expected);
});

test.each([
  "康师傅红烧牛肉面发货了吗",
  "麻烦给我换成金龙鱼",
  "王师傅烤鸭多少钱一只",
  "我买的林小满的快递到哪了",
  "Does Olive Garden take your gift card?",
  "My Dr. Martens arrived scuffed",
  "My payment to Morgan Stanley bounced",
  "Is my Laura Geller order on its way?",
])("the brand in %j stays", async (text) => {
  expect(await redacted(text)).toBe(text);
});

describe("in a tool's result", () => {
  test.each([
    ['\ufeffname,dob,plan\r\n"Quill, Zed",1980-03-04,Gold\r\n', '\ufeffname,dob,plan\r\n"[NAME]",[BIRTHDAY],Gold\r\n'],
    [
      "订单\n| 姓名 | 地址 |\n|---|---|\n| 高峰 | 杭州市翠苑一区 |",
      "订单\n| 姓名 | 地址 |\n|---|---|\n| [NAME] | 杭州市[ADDRESS] |",
    ],
    [
      "<order><item><name>Mia Dress</name></item><buyer><name>Ruth Abara</name></buyer></order>",
      "<order><item><name>Mia Dress</name></item><buyer><name>[NAME]</name></buyer></order>",
    ],
    ["{'custNm': '薛峰', 'psgName': 'Leo Banks'}", "{'custNm': '[NAME]', 'psgName': '[NAME]'}"],
    ['{"shipping":{"line2":"Unit 7","city":"Salem"}}', '{"shipping":{"line2":"[ADDRESS]","city":"Salem"}}'],
    ['{"traveler":{"first":"Ana","last":"Okafor"}}', '{"traveler":{"first":"[NAME]","last":"[NAME]"}}'],
    ['{"type":"passport","number":"19FV40627"}', '{"type":"passport","number":"[ID_DOCUMENT]"}'],
    ["Shipped to 12 Oak St today.", "Shipped to [ADDRESS] today."],
  ])("%j becomes %j", async (text, expected) => {
    expect(await redacted(text, "tool_output")).toBe(expected);
  });

  test.each([
    '{"type":"invoice","number":"19FV40627"}',
    "name,price\nRalph Lauren,20",
    "Our store is at 12 Oak St, Suite 4.",
    "退货地址：杭州市西湖区文三路90号",
    '{"repositories":[{"full_name":"Octocat/Hello-World"}]}',
    '{"first_name":"N/A","last_name":"-","address":"unknown"}',
  ])("%j stays", async (text) => {
    expect(await redacted(text, "tool_output")).toBe(text);
  });
});

test.each([
  ["May I have your name and date of birth?", "Okonjo, 4 May 1991", "[NAME], [BIRTHDAY]"],
  ["请问您怎么称呼？", "高峰", "[NAME]"],
  ["Please enter the verification code.", "482913", "[ONE_TIME_CODE]"],
  ["I've sent a code to your phone. What is it?", "482913", "[ONE_TIME_CODE]"],
  ["请问您的车牌号和微信号？", "没有车，zhouzhou_88", "没有车，[HANDLE]"],
  ["请提供收货地址。", "万达华府", "[ADDRESS]"],
])("the answer to %j is known by the question", async (content, text, expected) => {
  expect(await redacted(text, "input", { history: [{ role: "assistant", content }] })).toBe(expected);
  expect(await redacted(text, "input", { history: [{ role: "assistant", content: "Which one?" }] })).toBe(text);
});

test("without options, only a document's number is added", async () => {
  const rule = { ...REDACT, options: undefined };
  expect(await redacted("I'm Mia Li, born 1990-04-05, passport K4829173", "input", {}, rule)).toBe(
    "I'm Mia Li, born 1990-04-05, passport [ID_DOCUMENT]",
  );
});

test("a name or a whole address under `except` passes", async () => {
  const rule = { ...REDACT, options: { types: PII_TYPES, except: ["Ava", "112 Oak St, Suite 4, Boston"] } };
  expect(await redacted("Hi Ava, is it 112 Oak St, Suite 4 or 12 Oak St?", "input", {}, rule)).toBe(
    "Hi Ava, is it 112 Oak St, Suite 4 or [ADDRESS]?",
  );
});

describe("a stream", () => {
  const texts = ["zh", "en"].flatMap(casesOf).map(({ text }) => text);
  const piece = fc.tuple(fc.constantFrom(...texts), fc.constantFrom("", " ", ", ", "。", ". ", "\n", "\n\n", "、"));
  const anyText = fc.array(piece, { maxLength: 24, size: "max" }).map((pieces) => pieces.flat().join(""));
  const anyRule = fc.constantFrom<Rule>(
    REDACT,
    { ...REDACT, options: undefined },
    { ...REDACT, options: { types: ["plate", "birthday"] } },
  );

  test("gives what the whole text gives, however it is split", async () => {
    await fc.assert(
      fc.asyncProperty(anyRule, anyText, anyCuts, (rule, text, cuts) =>
        expectStreamsLikeWhole([rule], `好${text}`, cuts),
      ),
      { numRuns: 40 },
    );
  });

  test("does not read past the full stop after a signature", async () => {
    await expectStreamsLikeWhole([REDACT], "Yours faithfully,\nArchibald McTavish. 你好", 1);
  });

  test("holds back no more than the sentence", async () => {
    const text = "Your parcel left our warehouse on Monday. 您的包裹预计明天送达。".repeat(10);
    expect((await streamed(await guardOf(REDACT), split(text, 4))).meanHeld).toBeLessThan(25);
  });
});

test.each([
  ["output", "Your vehicle deposit is GBP 250."],
  ["output", "租车费用 CNY 1200"],
  ["output", "Your car rental is confirmed: HTZ4821."],
  ["output", "The SSD drive is the WDC-5000"],
  ["output", "Please have your passport ready, and quote 84736251 at the desk."],
  ["input", "I'm parking at the airport, then taking HAT170"],
  ["input", "I need it for my daughter's birthday on March 4, 2025"],
  ["tool_output", "Use code 202425 at checkout"],
  ["tool_output", "We sent a text to confirm. Your pickup code is 482913."],
  ["tool_output", "您的包裹已到驿站，短信取件码 583920"],
  ["tool_output", "Send to Acme Returns, 400 Industrial Way, Reno, NV 89501."],
  ["tool_output", '{"sku":"A1","name":"Nike Running Shorts","gender":"men","price":20}'],
  ["tool_output", '{"name":"Wooden Train Set","age":"3+","price":20}'],
  ["tool_output", '{"name":"Ella Maxi Dress","gender":"female","size":"M"}'],
])("what the agent or the customer has to read stays at %s: %s", async (stage, text) => {
  expect(await redacted(text, stage)).toBe(text);
});

test("a passenger is still a person beside a price, and a plate is one beside the speaker's car", async () => {
  expect(await redacted('{"name":"Mia Li","seat":"12A","price":200}', "tool_output")).toContain('"[NAME]"');
  expect(await redacted("My car is blocked in, it's KDL 4821")).toBe("My car is blocked in, it's [PLATE]");
});
