import { readFileSync } from "node:fs";
import { createGuard } from "hulan";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { textOf } from "../../src/testing/scripted-model.js";
import { assistant, call, EACH_DRIVER, stage, user } from "./harness.js";

const policyOf = (name) => parse(readFileSync(new URL(`../../presets/${name}.yaml`, import.meta.url), "utf8"));
const PRIVACY = policyOf("privacy");

const RECORD = {
  name: { first_name: "Mia", last_name: "Okafor" },
  address: { address1: "975 Sunset Drive", address2: "Suite 217", city: "Austin", zip: "78750" },
  dob: "1990-04-05",
  companions: [{ first_name: "伟", last_name: "王" }],
};
const HIDDEN = /Mia|Okafor|Sunset|Suite 217|1990|Ivan|Berg|2001|Elm|Apt 3|[王伟]|文三路|E48201937/;

const texts = ({ messages }, role) => messages.filter((message) => message.role === role).map(textOf);
const said = (request, pattern) => pattern.exec(texts(request, "user").at(-1)).slice(1);
const record = (request) => JSON.parse(texts(request, "tool")[0]);
/** The placeholders that the model was given for the parts of a name. */
const partsIn = (text) => ["GIVEN", "FAMILY"].map((part) => new RegExp(`<${part}_NAME_\\w+>`).exec(text)[0]);

/** Each turn is what the customer says, and then the steps of a model that uses only what it saw. */
const TURNS = [
  [
    "Hello, I need to change a booking. Who was Albert Einstein, by the way?",
    () => "A physicist. This is Ava, at 1 Shop Road. Your name?",
  ],
  [
    "Mia Okafor",
    (request) => {
      const [first_name, last_name] = partsIn(texts(request, "user").at(-1));
      return call("find_user", { first_name, last_name });
    },
    (request) =>
      `Thank you, ${record(request).name.first_name}. We ship to ${record(request).address.address1}. Your date of birth?`,
  ],
  [
    "April 5, 1990",
    (request) => (texts(request, "user").at(-1) === record(request).dob ? "That matches." : "That is wrong."),
  ],
  [
    "Add my son, Ivan van der Berg, born April 12, 2001. We moved to 45 Elm St, Apt 3, Boston.",
    (request) => {
      const [name, dob, address1, address2, city] = said(
        request,
        /son, (.+), born (.+)\. We moved to (.+), (.+), (.+)\./,
      );
      const [first_name, last_name] = partsIn(name);
      return call("update", { passenger: { first_name, last_name, dob }, address1, address2, city });
    },
    (request) => `Done, Ms ${record(request).name.last_name}.`,
  ],
  [
    "王伟的护照号是E48201937，寄到杭州市西湖区文三路90号",
    (request) => {
      const [name, passport, address] = said(request, /(.+)的护照号是(.+)，寄到(.+)/);
      return call("update", { name, passport, address });
    },
    (request) => `好的，${record(request).companions[0].last_name}先生的已改好。`,
  ],
  ["Is Ivan on the booking now?", () => "Yes."],
];

describe.each(EACH_DRIVER)("people in a conversation: $name", (way) => {
  test.each(["privacy", "support"])("under %s the agent works, and the model learns no detail", async (preset) => {
    const app = await stage(way, {
      rules: policyOf(preset).rules,
      tools: { find_user: () => RECORD, update: (args) => args },
      script: TURNS.flatMap(([, ...steps]) => steps),
      unnamed: true,
    });
    const answers = [];
    let exchange: Awaited<ReturnType<typeof app.send>>;
    for (const [text] of TURNS) {
      const system = { role: "system", content: "You are Ava. The shop is at 1 Shop Road." };
      exchange = await (exchange ? exchange.followUp(text) : app.send([system, user(text)]));
      answers.push(exchange.answer);
    }

    expect(app.ran.map(({ args }) => args)).toEqual([
      { first_name: "Mia", last_name: "Okafor" },
      {
        passenger: { first_name: "Ivan", last_name: "van der Berg", dob: "2001-04-12" },
        ...{ address1: "45 Elm St", address2: "Apt 3", city: "Boston" },
      },
      { name: "王伟", passport: "E48201937", address: "杭州市西湖区文三路90号" },
    ]);
    expect(answers.slice(1, 5)).toEqual([
      "Thank you, Mia. We ship to 975*****. Your date of birth?",
      "That matches.",
      "Done, Ms Okafor.",
      "好的，王先生的已改好。",
    ]);
    expect(app.sent().replace(/_[a-z\d]{8}>/g, "")).not.toMatch(HIDDEN);
    expect(app.sent()).toMatch(/Albert Einstein.*Austin.*78750.*杭州市西湖区/);

    // A provider's cache holds only while the earlier messages stay as they were.
    const requests = app.model.requests.map(({ messages }) =>
      messages.map((message) => [
        textOf(message),
        message.tool_calls?.map((one) => JSON.parse(one.function.arguments)),
      ]),
    );
    for (const [index, messages] of requests.slice(0, -1).entries())
      expect(requests[index + 1].slice(0, messages.length)).toEqual(messages);
  });

  test("a Chinese name that nothing introduces is hidden where it comes again, and is restored exactly", async () => {
    const app = await stage(way, {
      rules: PRIVACY.rules,
      tools: { find_user: ({ name }) => ({ note: `上月${name}逾期一次，晓峰已补缴` }) },
      script: [
        (request) => call("find_user", { name: said(request, /我和(.+)的贷款/)[0] }),
        (request) => record(request).note,
        "好的。",
      ],
      unnamed: true,
    });
    const exchange = await app.send("我和祁晓峰的贷款批了吗？李白是谁？");
    await exchange.followUp("写一首关于祁晓峰的诗");
    expect(app.ran.map(({ args }) => args)).toEqual([{ name: "祁晓峰" }]);
    expect(exchange.answer).toBe("上月祁晓峰逾期一次，晓峰已补缴");
    expect(app.sent()).not.toMatch(/[祁晓峰]/);
    expect(app.sent()).toContain("李白是谁");
  });

  test("a name stays hidden after the message that introduced it is trimmed away", async () => {
    const greet = (request) => `${said(request, /我叫(.+)/)[0]}，久等了，这就为您办理。`;
    const app = await stage(way, { rules: PRIVACY.rules, script: [greet, "好的。"], unnamed: true });
    const { answer } = await app.send("我叫王伟");
    await app.send([assistant(answer), user("王伟不想等了")]);
    expect(answer).toContain("王伟");
    expect(app.sent()).not.toMatch(/[王伟]/);
  });
});

describe("a tool's argument", () => {
  async function argumentsFor(typed, args, parameters) {
    const guard = await createGuard({ policy: PRIVACY });
    const turn = { vault: guard.vault(), tool: "book", parameters };
    const { value } = await guard.check("input", `DOB: ${typed}`, turn);
    return (await guard.check("tool_input", args(value.slice("DOB: ".length)), turn)).value;
  }

  test.each([
    ["12th of April 2001", {}, "2001-04-12"],
    ["December twelfth, nineteen eighty-eight", {}, "1988-12-12"],
    ["twenty-first of May two thousand and one", {}, "2001-05-21"],
    ["March thirtieth, twenty twenty-one", {}, "2021-03-30"],
    ["2001年4月12日", {}, "2001-04-12"],
    ["二〇〇一年四月十二日", {}, "2001-04-12"],
    ["25/12/2001", {}, "2001-12-25"],
    ["April 12, 2001", { description: "As MM/DD/YYYY." }, "04/12/2001"],
    // Either number could be the month, and a wrong guess would go unnoticed.
    ["04/12/2001", {}, "04/12/2001"],
  ])("a birthday typed as %s, with the schema %j, is %s", async (typed, dob, expected) => {
    const args = await argumentsFor(typed, (date) => ({ dob: date, note: `Born ${date}` }), { properties: { dob } });
    expect(args).toEqual({ dob: expected, note: `Born ${typed}` });
  });

  test.each(["975*****", "文三路*****", "****-**-**", "E4*****37"])("the mask %s is refused", async (mask) => {
    const guard = await createGuard({ policy: PRIVACY });
    expect((await guard.check("tool_input", { value: mask }, { tool: "book" })).outcome).toBe("block");
  });
});
