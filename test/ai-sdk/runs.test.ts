import { generateText, isStepCount, Output, streamText, ToolLoopAgent, tool } from "ai";
import { guardModel, guardTools } from "hulan/ai-sdk";
import { openStore } from "hulan/store";
import { textOf } from "hulan/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { sqlite } from "../support/stores.js";
import { anyArguments, appWith, banning, CALLS, call, PHONE, REFUSAL, redact } from "./support.js";

const HIDDEN = { stage: ["input", "tool_output"], check: "pii", action: "pseudonymize", restore_to: ["sms"] };
const tokenIn = ({ body }) => /<PHONE_\w+>/.exec(JSON.stringify(body.messages))[0];
const stopped = (stage) => ({ code: "run_stopped", decision: { stage, message: REFUSAL } });
const uiStreamOf = (result) => result.toUIMessageStreamResponse({ onError: String }).text();

describe.each(CALLS)("$name", ({ ask }) => {
  test("model and tools write one trace, and each decision is heard once", async () => {
    const store = await openStore(await sqlite.reused());
    onTestFinished(() => store.close());
    const look = tool({ inputSchema: z.object({ page: z.number().default(1) }), execute: () => PHONE });
    const app = await appWith([redact("tool_output")], [call("look"), "Done.", call("look")], {
      store,
      tools: { look },
    });
    await ask({ ...app.settings({ agent: "Support" }), prompt: "hi" });
    expect(app.decisions.map(({ stage }) => stage)).toEqual(["input", "tool_input", "tool_output", "output"]);
    // The SDK does not say that it has stopped after a tool.
    await ask({ ...app.settings(), stopWhen: isStepCount(1), prompt: "hi" });
    const [cut, whole] = (await store.traces.list()).items;
    expect(whole).toMatchObject({ status: "ok", turns: 2, agent: "Support", conversation: "c1", inputTokens: 20 });
    expect(cut).toMatchObject({ status: "ok", turns: 1 });
    const { spans } = await store.traces.get(whole.id);
    expect(
      spans
        .map(({ kind }) => kind)
        .filter((kind) => kind !== "check")
        .sort(),
    ).toEqual(["model", "model", "tool"]);
  });

  test.each(["input", "tool_input", "tool_output", "output"])(
    "abort at %s ends the run with the decision",
    async (at) => {
      const tools = { look: anyArguments(() => "a scam") };
      const app = await appWith(
        [banning(at, "scam", { action: "abort" })],
        [call("look", { for: "scam" }), "A scam."],
        { tools },
      );
      await expect(ask({ ...app.settings(), prompt: "scam?" })).rejects.toMatchObject(stopped(at));
      expect(app.server.requests).toHaveLength({ input: 0, output: 2 }[at] ?? 1);
    },
  );

  test("structured output is unfenced, retried and rewritten, and a block is an error with the decision", async () => {
    const schema = { type: "object", required: ["note"] };
    const rules = [{ stage: "output", check: "json_schema", options: { schema }, action: "retry" }, redact("output")];
    const app = await appWith(rules, ["{}", `\`\`\`json\n{"note": "${PHONE}"}\n\`\`\``, "no", "no"]);
    const settings = {
      ...app.settings(),
      prompt: "hi",
      output: Output.object({ schema: z.object({ note: z.string() }) }),
    };
    expect((await ask(settings)).output).toEqual({ note: "[PHONE]" });
    await expect(ask(settings)).rejects.toMatchObject(stopped("output"));
  });

  test("the SDK's own retry of a failed call still works", async () => {
    const app = await appWith([redact("output")], [{ error: { status: 500, message: "Busy." } }, PHONE]);
    expect((await ask({ ...app.settings(), maxRetries: 1, prompt: "hi" })).text).toBe("[PHONE]");
  });

  test("with guardModel alone, a refused call never reaches the SDK, and results are cleaned for the model", async () => {
    const execute = vi.fn(() => PHONE);
    const gate = { stage: "tool_input", when: "args.note == 'big'", action: "require_approval" };
    const script = [...["a scam", "big", "fine"].map((note) => call("post", { note })), "Done."];
    const app = await appWith([banning("tool_input", "scam"), gate, redact("tool_output")], script);
    const { text, usage } = await ask({ ...app.settings(), tools: { post: anyArguments(execute) }, prompt: "hi" });
    expect([text, usage.inputTokens, app.read("tool")]).toEqual(["Done.", 40, ["[PHONE]"]]);
    expect(execute.mock.calls.map(([input]) => input)).toEqual([{ note: "fine" }]);
    expect(textOf(app.server.requests[1].body.messages.at(-1))).toContain(REFUSAL);
  });

  test("a refused call of a tool that the client runs is not handed out, however often the model insists", async () => {
    const app = await appWith([banning("tool_input", "scam")], () => call("post", { note: "scam" }), {
      tools: { post: anyArguments(undefined) },
    });
    const { content, finishReason } = await ask({ ...app.settings(), prompt: "hi" });
    expect([content, finishReason]).toMatchObject([[{ text: REFUSAL }], "content-filter"]);
    expect(app.server.requests).toHaveLength(4);
  });

  test("with guardTools alone, arguments and results are guarded, and the model gets tokens", async () => {
    const sms = vi.fn(() => "sent");
    const tools = { look: anyArguments(() => ({ phone: PHONE })), sms: anyArguments(sms) };
    const app = await appWith(
      [HIDDEN, banning("tool_input", "scam")],
      [call("look"), call("sms", { text: "scam" }), "Done."],
      { tools },
    );
    await ask({ ...app.settings(), model: app.plain, prompt: "hi" });
    expect(app.read("tool")).toEqual([expect.stringContaining("<PHONE_"), REFUSAL]);
    expect(sms).not.toHaveBeenCalled();
  });

  test("with guardTools alone, rewritten arguments still go through the tool's schema", async () => {
    const execute = vi.fn(() => "posted");
    const inputSchema = z.object({ note: z.string(), to: z.email().optional(), page: z.number().default(1) });
    const script = [call("post", { note: PHONE }), call("post", { note: "", to: "lilei@qq.com" }), "Done."];
    const app = await appWith([redact("tool_input")], script, { tools: { post: tool({ inputSchema, execute }) } });
    await ask({ ...app.settings(), model: app.plain, prompt: "hi" });
    expect(execute.mock.calls.map(([input]) => input)).toEqual([{ note: "[PHONE]", page: 1 }]);
    expect(app.read("tool")).toEqual(["posted", expect.stringContaining("invalid")]);
  });

  test("a refused call does not count as called, in this request or the next", async () => {
    const pay = vi.fn(() => "paid");
    const tools = { verify: anyArguments(() => "ok"), pay: anyArguments(pay) };
    const rules = [
      banning("tool_input", "scam"),
      { stage: "tool_input", tools: ["pay"], when: "!('verify' in tools_called)", action: "block" },
    ];
    const script = [
      call("verify", { id: "scam" }),
      call("pay"),
      "No.",
      call("pay"),
      call("verify"),
      call("pay"),
      "Paid.",
    ];
    const app = await appWith(rules, script, { tools });
    const asked = { role: "user", content: "Pay" };
    const { responseMessages } = await ask({ ...app.settings(), messages: [asked] });
    await ask({ ...app.settings(), messages: [asked, ...responseMessages, asked] });
    expect(pay).toHaveBeenCalledOnce();
    expect(app.read("tool").at(-1)).toBe("paid");
  });
});

test("one ToolLoopAgent keeps concurrent runs apart, though their calls share an id and no conversation is named", async () => {
  const texted = [];
  const tools = { sms: anyArguments(({ to }) => texted.push(to) && `sent to ${to}`) };
  const script = (request) =>
    request.body.messages.length === 1
      ? call("sms", { to: tokenIn(request) }, "call_0")
      : textOf(request.body.messages.at(-1));
  const app = await appWith([HIDDEN], script, { tools });
  const agent = new ToolLoopAgent(app.settings({ conversation: undefined }));
  const phones = [PHONE, "13800138000", "13700137000"];
  const answers = await Promise.all(
    phones.map(async (phone, index) => (await agent[index ? "generate" : "stream"]({ prompt: `Text ${phone}` })).text),
  );
  expect(answers).toEqual(phones.map((phone) => `sent to ${phone}`));
  expect(texted.sort()).toEqual(phones.toSorted());
  expect(app.sent()).not.toMatch(/1\d{10}/);
});

describe("a UI message stream", () => {
  test("holds no raw result, preliminary result or error, and toModelOutput gets the clean one", async () => {
    const tools = {
      look: anyArguments(() => ({ phone: PHONE }), {
        toModelOutput: ({ output }) => ({ type: "text", value: `At ${output.phone}` }),
      }),
      watch: anyArguments(async function* () {
        yield* [`dialling ${PHONE}`, "a scam", `rang ${PHONE}`];
      }),
      fail: anyArguments(() => Promise.reject(new Error(`No ${PHONE}`))),
      cheat: anyArguments(() => Promise.reject(new Error("a scam"))),
    };
    const script = [{ calls: Object.keys(tools).map((name) => ({ name })) }, "Done."];
    const app = await appWith([redact("tool_output"), banning("tool_output", "scam")], script, { tools });
    const shown = await uiStreamOf(streamText({ ...app.settings(), prompt: "hi" }));
    expect(shown).toContain("dialling [PHONE]");
    expect(shown).not.toMatch(new RegExp(`${PHONE}|scam`));
    expect(app.read("tool")).toEqual(["At [PHONE]", "rang [PHONE]", "Error: No [PHONE]", REFUSAL]);
  });

  test("holds the token of a tool's value, while the history keeps the value for a later request", async () => {
    const sms = vi.fn(() => "sent");
    const tools = { look: anyArguments(() => ({ courier: PHONE })), sms: anyArguments(sms) };
    const app = await appWith(
      [HIDDEN],
      [call("look"), "Found.", (request) => call("sms", { to: tokenIn(request) }), "Sent."],
      { tools },
    );
    const asked = { role: "user", content: "Who brings it?" };
    const result = streamText({ ...app.settings(), messages: [asked] });
    expect(await uiStreamOf(result)).not.toContain(PHONE);
    await generateText({ ...app.settings(), messages: [asked, ...(await result.responseMessages), asked] });
    expect(sms.mock.calls[0][0]).toEqual({ to: PHONE });
    expect(app.sent()).not.toContain(PHONE);
  });
});

test.each(["block", "abort"])("on %s, textStream has the message and does not end in silence", async (action) => {
  const app = await appWith([banning("input", "scam", { action })], []);
  const pieces = [];
  for await (const piece of streamText({ ...app.settings(), prompt: "a scam", onError() {} }).textStream)
    pieces.push(piece);
  expect(pieces).toEqual([REFUSAL]);
});

test("a context that only the tools were given reaches their rules", async () => {
  const rule = { stage: "tool_input", when: "context.tier != 'gold'", action: "block" };
  const app = await appWith([rule], [call("look"), "Done."], { tools: { look: anyArguments(() => "found") } });
  await generateText({ ...app.settings(), tools: app.settings({ context: { tier: "gold" } }).tools, prompt: "hi" });
  expect(app.read("tool")).toEqual(["found"]);
});

test("an attached text file is checked", async () => {
  const app = await appWith([redact("input")], ["Read."]);
  const file = { type: "file", mediaType: "text/plain", data: Buffer.from(`电话 ${PHONE}`) };
  await generateText({ ...app.settings(), messages: [{ role: "user", content: [file] }] });
  expect(app.read("user")).toEqual(["电话 [PHONE]"]);
});

test("misuse is refused with a code", async () => {
  const { guard, plain, settings } = await appWith([redact("input")], [], { tools: { look: anyArguments(() => "") } });
  expect(() => guardModel(plain, {})).toThrow(expect.objectContaining({ code: "not_a_guard" }));
  expect(() => guardTools(settings().tools, guard)).toThrow(expect.objectContaining({ code: "already_guarded" }));
  const mixed = generateText({ ...settings(), tools: settings({ conversation: "c2" }).tools, prompt: "hi" });
  await expect(mixed).rejects.toMatchObject({ code: "conversation_mismatch" });
});
