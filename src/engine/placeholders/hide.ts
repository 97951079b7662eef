/** Hides values on their way to the model, and notes in the conversation's table what stands in their place. */

import type { Match } from "../../checks/define.js";
import { DETAIL_TYPES } from "../../checks/pii/types.js";
import { asHiding, hidesData, type Policy } from "../../policy/rule.js";
import { LiteralSearch } from "../../text/search/literal-search.js";
import { unfence } from "../../text/value/read-value.js";
import { applyEdits, type Rewrite } from "../../text/value/rewrite.js";
import { isInside, type Span } from "../../text/value/source-offsets.js";
import { keyOf, type Node } from "../../text/value/tree.js";
import { inScope } from "../evaluate/active-rules.js";
import { type Hit, hides, hitOn } from "../evaluate/hit.js";
import type { ParsedValue } from "../evaluate/parsed-value.js";
import { type HiddenSpan, rewriteFor, type StandInEdit, type StandInWriter } from "../evaluate/rewriting.js";
import { KnownNames } from "./names.js";
import { type PlacedStandIn, presumedStandInsIn } from "./stand-ins.js";
import {
  type KnownValue,
  MIN_RESTORED_BYTES,
  MIN_SEARCHED_BYTES,
  type Origin,
  type PlaceholderTable,
  type Removal,
} from "./vault.js";

function originOf({ stage, request }: ParsedValue): Origin {
  if (stage === "output") return "assistant";
  if (stage !== "input" || (request.role ?? "user") !== "user") return "other";
  return request.nested ? "assistant" : "user";
}

function isIncoming({ stage }: ParsedValue): boolean {
  return stage === "input" || stage === "tool_output";
}

/** Applies every enforced rewrite among the hits. If there is none, it returns the very same value. */
export function hideValues(parsed: ParsedValue, hits: readonly Hit[], table: PlaceholderTable): unknown {
  const value = hidingRewrite(parsed, hits, table).result();
  return hits.some((hit) => hit.enforced && hit.match.fenced) ? (unfence(value as string) ?? value) : value;
}

/** The same changes, not yet applied. */
export function hidingRewrite(parsed: ParsedValue, hits: readonly Hit[], table: PlaceholderTable): Rewrite {
  return rewriteFor(parsed.root, withRepeats(hits, parsed, table), writerFor(parsed, table));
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

/**
 * Adds a hit for each repetition of a hidden value. A check that relies on the words before a value would miss those.
 */
function withRepeats(hits: readonly Hit[], parsed: ParsedValue, table: PlaceholderTable): readonly Hit[] {
  if (!isIncoming(parsed)) return hits;
  const search = new LiteralSearch();
  const names = new KnownNames<Hit>();
  const byValue = new Map<string, Hit>();
  const starts = new Map<Node, Set<number>>();
  for (const hit of hits) {
    if (!hit.enforced || hit.start < 0 || !hides(hit) || !hidesData(hit.rule)) continue;
    starts.set(hit.node, (starts.get(hit.node) ?? new Set<number>()).add(hit.start));
    const value = hit.node.text.slice(hit.start, hit.end);
    if (!hit.known && hit.match.type === "secret" && isCommonWord(value, parsed)) table.commonWords.add(value);
    if (table.commonWords.has(value)) continue;
    // A rule with a `field` must not redact or mask other fields.
    if (hit.known || (hit.rule.field && hit.action !== "pseudonymize")) continue;
    if (hit.match.parts) names.add(value, hit.match.parts, hit);
    else if (Buffer.byteLength(value) >= MIN_SEARCHED_BYTES) {
      byValue.set(value, hit);
      search.add(value);
    }
  }
  if (byValue.size + names.size === 0) return hits;
  const repeats = parsed
    .textsFor(({ text }) => search.find(text).length > 0)
    .flatMap((node) =>
      search
        .find(node.text)
        .filter(({ start }) => !starts.get(node)?.has(start))
        .map(({ start, end }) => ({ ...byValue.get(node.text.slice(start, end))!, node, start, end })),
    );
  const repeatedNames = parsed
    .textsFor(() => false)
    .flatMap((node) =>
      names
        .find(node.text, keyOf(node))
        .filter(({ doubtful }) => !doubtful)
        .map(
          ({ source, parts, start, end }): Hit => ({
            ...source,
            match: { ...source.match, parts },
            node,
            start,
            end,
            known: true,
          }),
        ),
    );
  return hits.concat(repeats, repeatedNames);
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
  const placeholders = new Map<Node, Span[]>();
  return hits.filter((hit) => {
    if (hit.start < 0 || hit.refusesStandIn) return true;
    if (!placeholders.has(hit.node)) placeholders.set(hit.node, table.placeholdersIn(hit.node.text));
    return !isInside(placeholders.get(hit.node)!, hit);
  });
}

/**
 * A development password is often a name that the project uses everywhere, as in `POSTGRES_PASSWORD: postgres`. Hiding
 * it in `image: postgres` would tell the model the password, and stop it from running `docker pull postgres`.
 */

const DEFAULTS = new Set(
  `postgres postgresql mariadb mongodb rabbitmq elastic elasticsearch grafana keycloak airflow wordpress oracle docker
  vagrant ubuntu admin root guest test testing secret mysql redis mongo minio local development`.split(/\s+/),
);
const WORDS = /^[a-z]+(?:[_-][a-z]+)*$/;
const NAME_KEY = /(?:user(?:name)?|db|database|image|name|host)$/i;
/** The value of such a key, or a connection string's user, host or database. */
const NAME =
  /(?:(?:user(?:name)?|db|database|image|name|host)["']? ?[:=] ?["']?|:\/\/|@|@[\w.:-]{1,80}\/)(?=([\w-]+))/gi;
const namesByValue = new WeakMap<ParsedValue, Set<string>>();

/** Whether a secret that a tool returned is a well-known default, or also names something in the same result. */
function isCommonWord(secret: string, parsed: ParsedValue): boolean {
  if (parsed.stage !== "tool_output" || !WORDS.test(secret)) return false;
  if (!namesByValue.has(parsed)) namesByValue.set(parsed, new Set(parsed.texts.flatMap(namesIn)));
  return DEFAULTS.has(secret) || namesByValue.get(parsed)!.has(secret);
}

function namesIn(node: Node): string[] {
  if (NAME_KEY.test(keyOf(node) ?? "")) return [node.text];
  return Array.from(node.text.matchAll(NAME), (match) => match[1]!);
}
