/** Lets a client keep a conversation's table between requests. It can neither read nor change it, and hulan stores nothing. */

import { hash } from "node:crypto";
import { asHiding, hidesData, type Policy, type Rule } from "../../policy/rule.js";
import { seal, unseal } from "../../text/seal.js";
import type { ClientKey } from "../guard-store.js";
import type { SavedLinks } from "./automatic.js";
import type { SavedSpellings } from "./spellings.js";
import type { SavedStandIns } from "./stand-ins.js";
import type { Entry, HiddenName, PlaceholderTable } from "./vault.js";

interface SavedRule {
  id: string;
  check: string | undefined;
}

interface SavedEntry extends Pick<Entry, "value" | "type" | "label" | "isSecret" | "origin">, SavedSpellings {
  doubtful: boolean;
  rules: SavedRule[];
  aliases: string[];
}

/** Clients store this, so its field names stay as they are. */
interface SavedTable extends SavedLinks, SavedStandIns {
  entries: SavedEntry[];
  removals: { value: string; type: string | undefined; doubtful: boolean; rule: SavedRule }[];
  names: HiddenName[];
  commonWords: string[];
}

export function sealTable(table: PlaceholderTable, secret: string, client: ClientKey | undefined): string {
  const entries = new Map<Entry, SavedEntry>();
  const removals: SavedTable["removals"] = [];
  for (const { value, entry, doubtful, removals: removed } of table.values()) {
    for (const { type, rule } of removed) removals.push({ value, type, doubtful, rule: savedRule(rule) });
    if (!entry) continue;
    // An entry's own value comes before its aliases.
    if (entries.has(entry)) entries.get(entry)!.aliases.push(value);
    else {
      const { type, label, isSecret, origin } = entry;
      const [rules, spellings] = [entry.rules.map(savedRule), table.spellings.save(entry)];
      entries.set(entry, { value, type, label, isSecret, origin, doubtful, rules, aliases: [], ...spellings });
    }
  }
  const saved: SavedTable = {
    entries: [...entries.values()],
    removals,
    names: table.names(),
    commonWords: [...table.commonWords],
    ...table.links.save(),
    ...table.standIns.save(),
  };
  return seal(keyFor(table, secret, client), JSON.stringify(saved));
}

/** Adds a sealed table's values to `table`, under the rules of today's policy. False if it does not open. */
export function unsealTable(
  sealed: string,
  table: PlaceholderTable,
  policy: Policy,
  secret: string,
  client: ClientKey | undefined,
): boolean {
  const text = unseal(keyFor(table, secret, client), sealed);
  if (text === undefined) return false;
  const saved = JSON.parse(text) as SavedTable;
  const hiding = policy.rules.filter(hidesData);
  const pseudonymizing = hiding.filter(({ action }) => action === "pseudonymize");
  for (const { value, type, label, isSecret, origin, doubtful, rules, aliases, ...spellings } of saved.entries) {
    for (const rule of rules.flatMap((one) => findRule(pseudonymizing, one) ?? [])) {
      const entry =
        type === "name" && doubtful
          ? table.pseudonymizePart(value, label, rule, origin)
          : table.pseudonymize(value, type, rule, origin, doubtful);
      if (isSecret) table.markSecret(entry);
      table.spellings.load(entry, spellings);
      for (const alias of aliases) table.addAlias(alias, entry);
    }
  }
  const removing = hiding.filter(({ action }) => action !== "pseudonymize");
  const names = new Map(saved.names.map(({ name, parts }) => [name, parts]));
  for (const { value, type, doubtful, rule: name } of saved.removals) {
    const rule = findRule(removing, name);
    if (!rule) continue;
    if (names.has(value)) table.addName(value, names.get(value)!, { type, rule: asHiding(rule) });
    else table.addRemoval(value, { type, rule: asHiding(rule) }, doubtful);
  }
  for (const { name, parts, doubtful } of saved.names) table.addName(name, parts, undefined, doubtful);
  for (const word of saved.commonWords) table.commonWords.add(word);
  table.links.load(saved);
  table.standIns.load(saved, policy);
  return true;
}

function savedRule({ id, check }: Rule): SavedRule {
  return { id, check: check?.id };
}

/** The rule may have been renamed since. */
function findRule(rules: readonly Rule[], { id, check }: SavedRule): Rule | undefined {
  return rules.find((rule) => rule.id === id) ?? rules.find((rule) => rule.check?.id === check);
}

function keyFor({ conversation }: PlaceholderTable, secret: string, client: ClientKey | undefined): Buffer {
  return hash("sha256", secret + JSON.stringify(["vault", client?.id, conversation]), "buffer");
}
