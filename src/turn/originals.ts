import type { Decision, Finding } from "../engine/decision.js";
import { occurrencesIn, restoreText } from "../engine/placeholders/restore.js";
import type { PlaceholderTable } from "../engine/placeholders/vault.js";
import { ACTION_TRAITS } from "../policy/actions.js";
import { MAX_REWRITTEN_BYTES, noteRewritten } from "../text/value/limits.js";
import { readValue, type Syntax } from "../text/value/read-value.js";
import { textsOf } from "../text/value/tree.js";
import { type Content, withTexts } from "./message.js";

/**
 * What the application should save of a message: the form that the model got, with its own values back in place of
 * their placeholders. The table is never stored, so the next request can rebuild it only from these.
 */
export function keepOriginals<Kind extends Content>(
  table: PlaceholderTable,
  given: Kind,
  sent: Kind,
  syntax: Syntax,
  decisions: readonly Decision[],
): Kind {
  if (sent === given || sent.withheld || !table.mayMeetPlaceholders) return sent;
  if (decisions.every(({ findings }) => findings.every(isRestorable))) return given;
  const wasGiven = finderIn(given.texts, syntax);
  // A placeholder that someone typed stays one, or its value would count as theirs from the next request on.
  const texts = sent.texts.map((text) => withValues(table, text, syntax, wasGiven));
  return withTexts(given, noteRewritten(texts));
}

/** Whether a finding changed nothing, or only put a placeholder in place of a value. */
function isRestorable({ action, enforced }: Finding): boolean {
  return !enforced || action === "pseudonymize" || ACTION_TRAITS[action].outcome === "allow";
}

/** The text with the values of its placeholders: all of them, or those that `wanted` picks. */
export function withValues(
  table: PlaceholderTable,
  text: string,
  syntax: Syntax,
  wanted: (value: string) => boolean = () => true,
): string {
  const root = readValue(text, syntax, MAX_REWRITTEN_BYTES);
  const occurrences = occurrencesIn(root, table).filter(
    ({ entry }) => entry && table.spellings.textsOf(entry).some(wanted),
  );
  return restoreText(root, occurrences, table).text;
}

/** Values are asked for in the order in which they stand, so each search starts where the last one ended. */
function finderIn(texts: readonly string[], syntax: Syntax): (value: string) => boolean {
  const decoded = texts.flatMap((text) =>
    textsOf(readValue(text, syntax, MAX_REWRITTEN_BYTES)).map((node) => node.text),
  );
  const all = [...decoded, texts.join("")].join("\n");
  const known = new Map<string, boolean>();
  let from = 0;
  return (value) => {
    if (!known.has(value)) {
      const at = all.indexOf(value, from);
      from = Math.max(from, at);
      known.set(value, at >= 0 || all.includes(value));
    }
    return known.get(value)!;
  };
}
