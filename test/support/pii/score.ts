/**
 * Scores `pii` on labelled cases. A model wrote and labelled those beside this file. A line is one message, `\n` is a
 * line break, and `⟦n:Mia⟧` marks a detail with the first letter of its type. A line with no mark is a look-alike.
 *
 * `npx tsx test/support/pii/score.ts [--misses] [FILE…]` prints the totals of each file. Without `--misses` it shows no
 * row, so a file can be scored and stay unseen.
 */

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { DETAIL_TYPES, PII_TYPES } from "../../../src/checks/pii/types.js";
import { createGuard } from "../../../src/index.js";

const MARK = /⟦(\w):(.*?)⟧/g;

/** `source` is `zh`, `en` or a file's path. */
export function casesOf(source: string) {
  const file = /^(?:zh|en)$/.test(source) ? new URL(`${source}.txt`, import.meta.url) : source;
  const lines = readFileSync(file, "utf8").trim().split(/\s*\n/);
  return lines.map((line) => {
    const marked = line.replaceAll("\\n", "\n");
    const details = [...marked.matchAll(MARK)].map(([, letter, value]) => ({
      type: DETAIL_TYPES.find((type) => type[0] === letter),
      value,
    }));
    return {
      text: marked.replace(MARK, "$2"),
      rest: marked.replace(MARK, "\0"),
      details,
    };
  });
}

/** Words of two letters or more, numbers and Chinese characters. */
const piecesOf = (text: string): string[] => text.match(/[\u3400-\u9fff]|[\p{Lu}\p{Ll}]{2,}|\p{N}+/gu) ?? [];
const countIn = (text: string, piece: string) => piecesOf(text).filter((one) => one === piece).length;

/** A detail counts as hidden only if no piece of it is left. */
export async function score(source: string) {
  const rule = { id: "pii", stage: "input", check: "pii", options: { types: PII_TYPES }, action: "redact" };
  const guard = await createGuard({
    policy: { rules: [{ ...rule, stage: ["input", "tool_output"], replacement: "█" }] },
  });
  const tally = { name: [0, 0], address: [0, 0], other: [0, 0], lookAlike: [0, 0] };
  const misses = [];
  for (const { text, rest, details } of casesOf(source)) {
    const { value: left } = await guard.check(text.startsWith("{") ? "tool_output" : "input", text);
    const results = details.map(({ type, value }) => [
      type in tally ? type : "other",
      piecesOf(value).every((piece) => countIn(left, piece) <= countIn(rest, piece)),
    ]);
    for (const [kind, isRight] of details.length > 0 ? results : [["lookAlike", left === text]]) {
      tally[kind][0] += Number(isRight);
      tally[kind][1]++;
      if (!isRight) misses.push(`${text} → ${left}`);
    }
  }
  return { tally, misses };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { values, positionals } = parseArgs({ options: { misses: { type: "boolean" } }, allowPositionals: true });
  for (const source of positionals.length > 0 ? positionals : ["zh", "en"]) {
    const { tally, misses } = await score(source);
    const totals = Object.entries(tally).map(([kind, [right, all]]) => `${kind} ${right}/${all}`);
    console.log(`${source}: right on ${totals.join(", ")}`);
    if (values.misses) for (const miss of new Set(misses)) console.log(`  ${JSON.stringify(miss)}`);
  }
}
