import { describe, expect, test, vi } from "vitest";
import { PolicyEngine } from "../../src/engine/engine.js";
import { assistant, call, EACH_DRIVER, stage, user } from "./harness.js";

const phone = (turn) => `1391234${1000 + turn}`;
const HISTORY = Array.from({ length: 30 }, (_, turn) => [
  user(`Call ${phone(turn)} about Okafor.`),
  assistant("OK."),
]).flat();
const rule = {
  stage: ["input", "tool_output"],
  check: "pii",
  options: { types: ["phone", "name"] },
  action: "pseudonymize",
  restore_to: ["dial"],
};

describe.each(EACH_DRIVER)("old messages are not checked again: $name", (way) => {
  test("on a later step or turn, and their values are still hidden and restored", async () => {
    const rechecks = vi.spyOn(PolicyEngine.prototype, "recheck");
    const checksOfFirst = () => rechecks.mock.calls.filter(([, value]) => value === HISTORY[0].content).length;
    const dialFirst = ({ messages }) => call("dial", { to: /<PHONE_\w+>/.exec(JSON.stringify(messages))[0] });
    const app = await stage(way, {
      rules: [rule],
      script: [dialFirst, "Done.", dialFirst, call("look"), "Done again."],
      tools: { dial: () => "Ringing.", look: () => ({ first_name: "James", last_name: "Okafor" }) },
    });
    const first = await app.send([...HISTORY, user("Ring the first.")]);
    expect((await first.followUp("Once more.")).answer).toBe("Done again.");

    expect(checksOfFirst()).toBe(1);
    expect(app.ran.map(({ args }) => args.to)).toEqual([phone(0), phone(0), undefined]);
    expect(app.sent()).not.toMatch(/1391234/);
    expect(app.read("user")[0]).toMatch(/^Call <PHONE_\w+> about <\w+>\.$/);
  });
});
