/** Hides values on their way to the model, and notes in the conversation's table what stands in their place. */

import type { Match } from "../../checks/define.js";
import { DETAIL_TYPES } from "../../checks/pii/types.js";
import { asHiding, hidesData, type Policy } from "../../policy/rule.js";
import { unfence } from "../../text/value/read-value.js";
import { applyEdits, type Rewrite } from "../../text/value/rewrite.js";
import { isInside, type Span } from "../../text/value/source-offsets.js";
import { keyOf, type Node } from "../../text/value/tree.js";
import { TimeSlice } from "../../time-slice.js";
import { inScope } from "../evaluate/active-rules.js";
import { type Hit, hitOn } from "../evaluate/hit.js";
import type { ParsedValue } from "../evaluate/parsed-value.js";
import { type HiddenSpan, rewriteInSlices, type StandInEdit, type StandInWriter } from "../evaluate/rewriting.js";
import { Repeats } from "./repeats.js";
import { type PlacedStandIn, presumedStandInsIn } from "./stand-ins.js";
import { type KnownValue, MIN_RESTORED_BYTES, type Origin, type PlaceholderTable, type Removal } from "./vault.js";

function originOf({ stage, request }: ParsedValue): Origin {
  if (stage === "output") return "assistant";
  if (stage !== "input" || (request.role ?? "user") !== "user") return "other";
  return request.nested ? "assistant" : "user";
}

function isIncoming({ stage }: ParsedValue): boolean {
  return stage === "input" || stage === "tool_output";
}

/** Applies every enforced rewrite among the hits. If there is none, the result has the very same value. */
export async function hideValues(
  parsed: ParsedValue,
  hits: readonly Hit[],
  table: PlaceholderTable,
  slice: TimeSlice = new TimeSlice(parsed.request.signal),
): Promise<{ value: unknown; rewrite: Rewrite }> {
  const all = [...hits];
  if (isIncoming(parsed)) {
    const repeats = new Repeats(parsed, table);
    for (const hit of hits) {
      if (slice.isOver) await slice.next();
      repeats.add(hit);
    }
    for (const node of repeats.texts) {
      if (slice.isOver) await slice.next();
      for (const repeat of repeats.in(node)) all.push(repeat);
    }
  }
  const rewrite = await rewriteInSlices(parsed.root, all, writerFor(parsed, table), slice);
  const value = rewrite.result();
  const isFenced = hits.some((hit) => hit.enforced && hit.match.fenced);
  return { value: isFenced ? (unfence(value as string) ?? value) : value, rewrite };
}

function writerFor(parsed: ParsedValue, table: PlaceholderTable): StandInWriter {
  const origin = originOf(parsed);
  return {
    placeholderFor({ node, text, winner, hits: found, start, end, name }: HiddenSpan): string {
      const isKnown = found.every(({ known }) => known);
      if (name?.part) {
        if (!isKnown && name.part === name.parts[0]) table.addName(name.text, name.parts);
        return table.pseudonymizePart(text, name.part.role, winner.rule, origin).placeholder;
      }
      const entry = table.pseudonymize(text, winner.match.type, winner.rule, origin, isKnown);
      if (found.some(({ match }) => match.type === "secret")) table.markSecret(entry);
      for (const alias of table.spellings.note(entry, node, { start, end })) table.addAlias(alias, entry);
      if (parsed.stage === "tool_output" && text === node.text) table.spellings.noteType(entry, node);
      return entry.placeholder;
    },
    edited: (node, edits) => noteEdits(parsed, table, node, edits),
  };
}

function noteEdits(parsed: ParsedValue, table: PlaceholderTable, node: Node, edits: readonly StandInEdit[]): void {
  if (!parsed.request.vault) return;
  // A rule about a new call's arguments gives its stand-ins to the tool on purpose.
  if (parsed.stage === "tool_input" && !parsed.old) return;
  const standIns: PlacedStandIn[] = [];
  let shift = 0;
  for (const { start, end, text, hidden } of edits) {
    const { action, rule, match } = hidden.winner;
    if (hidden.hits.every((hit) => hit.known || hit.match.needsHistory)) {
      table.missedByChecks.add(hidden.text);
      table.misses++;
    }
    if (action !== "pseudonymize") {
      if (isIncoming(parsed) && hidesData(rule))
        noteRemoval(table, hidden.text, hidden.name?.parts, { type: match.type, rule });
      const span = { start: start + shift, end: start + shift + text.length };
      standIns.push({ ...span, kind: action === "mask" ? "mask" : "label", rules: new Set([rule]), presumed: false });
    }
    shift += text.length - (end - start);
  }
  if (standIns.length > 0) table.standIns.add(applyEdits(node.text, edits), keyOf(node), standIns);
}

function noteRemoval(table: PlaceholderTable, value: string, parts: Match["parts"], removal: Removal): void {
  if (parts) table.addName(value, parts, removal);
  else table.addRemoval(value, removal);
}

/** A blocked message is left out whole. What was found in it must not reach the model from another message either. */
export function noteBlocked(hits: readonly Hit[], table: PlaceholderTable): void {
  for (const { enforced, rule, match, node, start, end } of hits) {
    if (!enforced || start < 0 || !hidesData(rule)) continue;
    const removing = rule.action === "mask" ? rule : { ...rule, action: "redact" as const };
    noteRemoval(table, node.text.slice(start, end), match.parts, { type: match.type, rule: removing });
  }
}

/**
 * Records what is needed to check later tool calls: who first wrote each link, and the stand-ins in earlier answers.
 */
export function noteSources(policy: Policy, parsed: ParsedValue, table: PlaceholderTable): void {
  if (!parsed.request.vault) return;
  if (policy.rules.some(({ restoresAutomatically }) => restoresAutomatically)) {
    for (const { text } of parsed.textsAndLists)
      table.links.note(text, !isIncoming(parsed) || originOf(parsed) === "assistant");
  }
  if (parsed.stage !== "output" || !parsed.old) return;
  for (const node of parsed.texts) table.standIns.add(node.text, keyOf(node), presumedStandInsIn(node.text, policy));
}

/** Hits on the values that are already hidden elsewhere in the conversation. */
export function knownValueHits(parsed: ParsedValue, table: PlaceholderTable): Hit[] {
  if (table.size === 0) return [];
  // hulan restores values in the model's words, and an application builds its system message and ids from them.
  const thorough = !isIncoming(parsed) || isApplications(parsed);
  const valuesIn = (node: Node): KnownValue[] => table.valuesIn(node.text, thorough, keyOf(node));
  const holdsValue = (number: Node): boolean => number.text.length >= MIN_RESTORED_BYTES && valuesIn(number).length > 0;
  return parsed.textsFor(holdsValue).flatMap((node) => {
    const hits: Hit[] = [];
    for (const known of valuesIn(node)) {
      const removal = ruleToHide(known, parsed);
      if (!removal) continue;
      const activeRule = { rule: asHiding(removal.rule), enforced: true };
      hits.push({
        ...hitOn(activeRule, parsed.root, { type: removal.type, parts: known.parts }, node, known.start, known.end),
        known: true,
      });
    }
    return hits;
  });
}

/** Each look-up reads the whole history, so one message gets only so many. Past them, a detail is hidden. */
const MAX_LOOK_UPS = 50;

/**
 * Tells which hits in the model's own words to keep. It may repeat a name or an address that it was shown, such as the
 * shop's or Einstein's. Hiding that now would keep nothing from it, and would change the messages before.
 */
export function unlessShownBefore({ request }: ParsedValue): (hit: Hit) => boolean {
  const shown = new Map<string, boolean>();
  return ({ known, rule, match, node, start, end }) => {
    if (known || rule.check?.id !== "pii" || !DETAIL_TYPES.some((type) => type === match.type)) return true;
    // One character of a family name is in any long text, so it is looked for with what follows it.
    const value = node.text.slice(start, Math.max(end, start + 2));
    if (!shown.has(value) && shown.size < MAX_LOOK_UPS)
      shown.set(value, request.history?.some(({ content }) => content.includes(value)) ?? false);
    return !shown.get(value);
  };
}

function isApplications({ stage, request }: ParsedValue): boolean {
  return stage === "input" && (request.role ?? "user") !== "user";
}

/**
 * Chooses the rule that hides a known value here. A placeholder can be restored, so it is used everywhere. A mask or a
 * label loses the value, so it is used only where its rule applies.
 */
function ruleToHide({ entry, removals, doubtful }: KnownValue, parsed: ParsedValue): Removal | undefined {
  const { stage, request } = parsed;
  if (doubtful && isIncoming(parsed)) return undefined;
  if (entry) return { type: entry.type, rule: entry.rules[0]! };
  if (isApplications(parsed)) return removals[0];
  if (!isIncoming(parsed)) return removals.find(({ rule }) => rule.stages.includes("input"));
  return removals.find(({ rule }) => !rule.field && !rule.when && inScope(rule, stage, request));
}

/** Hits on the known values in a message from the user or a tool. The turn hides them in the other messages. */
export function incomingValueHits(parsed: ParsedValue, table: PlaceholderTable): Hit[] {
  return isIncoming(parsed) && !isApplications(parsed) ? knownValueHits(parsed, table) : [];
}

/** A placeholder is hulan's own text: a word or a number that a check sees inside one is no finding. */
export function outsidePlaceholders(hits: Hit[], table: PlaceholderTable): Hit[] {
  if (!table.mayMeetPlaceholders) return hits;
  // A rule's hits on one text come together.
  let last: { node: Node; placeholders: Span[] } | undefined;
  return hits.filter((hit) => {
    if (hit.start < 0 || hit.refusesStandIn) return true;
    if (hit.node !== last?.node) last = { node: hit.node, placeholders: table.placeholdersIn(hit.node.text) };
    return !isInside(last.placeholders, hit);
  });
}
