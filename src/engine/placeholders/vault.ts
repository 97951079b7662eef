import type { NamePart } from "../../checks/define.js";
import { LayeredMap } from "../../layered-map.js";
import type { Rule } from "../../policy/rule.js";
import { isoDateOf } from "../../text/dates.js";
import { LiteralSearch, splitsWord } from "../../text/search/literal-search.js";
import type { Span } from "../../text/value/source-offsets.js";
import { LinkSources } from "./automatic.js";
import { type Candidate, candidatesIn, hasValidChecksum, idFor, labelFor } from "./format.js";
import { KnownNames } from "./names.js";
import { Respellings } from "./respellings.js";
import { Spellings } from "./spellings.js";
import { WrittenStandIns } from "./stand-ins.js";

/** A value shorter than this, such as "87", is not searched for, because the same text often means something else. */
export const MIN_SEARCHED_BYTES = 6;
/** The model's own words may hold a shorter value because hulan restored it there. */
export const MIN_RESTORED_BYTES = 3;

const PASSWORD_BEFORE =
  /(?:(?:pass|pwd|secret|token|key|密码|口令)[\w\u4e00-\u9fff]{0,24}(?: is| to)?[\s"'`*\\:：=>]{0,8}|:\/\/[^\s/:@]*:|\s-p ?["']?|\s-u \S+:|identified by ')$/i;
const CONTEXT_LENGTH = 64;

/** Who put a value into the conversation. */
export type Origin = "user" | "assistant" | "other";

/** A value that has a placeholder. Copies of a table share their entries, so a change makes a new one. */
export interface Entry {
  readonly id: string;
  readonly placeholder: string;
  readonly label: string;
  readonly value: string;
  readonly type: string | undefined;
  /** Also true if a secret is only a part of the value. */
  readonly isSecret: boolean;
  /** Who supplied it, if not only the model. The user outranks the others. */
  readonly origin: Origin;
  /** The rules that hid it, which say the tools that may have it back. They may be of an older revision. */
  readonly rules: readonly Rule[];
}

/** A value that a rule redacted, masked or blocked, and that nothing restores. */
export interface Removal {
  type: string | undefined;
  rule: Rule;
}

/** A person's name that a rule has hidden. */
export interface HiddenName {
  name: string;
  parts: readonly NamePart[];
  doubtful: boolean;
}

/** A hidden value, where it stands in a text. */
export interface KnownValue extends Span {
  entry: Entry | undefined;
  removals: readonly Removal[];
  /** The same text may well mean something else, outside the model's own words. */
  doubtful: boolean;
  /** Present if it is a person's name. */
  parts?: readonly NamePart[];
}

/** One of hulan's placeholders in a text. It has no entry if its value is lost, or it was copied wrongly. */
export interface FoundPlaceholder extends Candidate {
  entry: Entry | undefined;
}

/**
 * Remembers the values behind placeholders, in memory only. Make one with `guard.vault()`, and pass it to related calls.
 *
 * @example
 * ```ts
 * const options = { conversation: "c1", vault: guard.vault() };
 * const question = await guard.check("input", "Call 13800138000.", options); // "Call <PHONE_k3f9x2ab>."
 * const answer = await guard.check("output", await askModel(question.value), options); // The number is back.
 * ```
 */
export class Vault {
  readonly #secret: string;
  readonly #tables = new Map<string, PlaceholderTable>();

  /** @internal */
  constructor(secret: string) {
    this.#secret = secret;
  }

  /** @internal */
  tableFor(conversation = ""): PlaceholderTable {
    let table = this.#tables.get(conversation);
    if (!table) {
      table = new PlaceholderTable(this.#secret, conversation);
      this.#tables.set(conversation, table);
    }
    return table;
  }

  /** @internal */
  replace(table: PlaceholderTable): void {
    this.#tables.set(table.conversation, table);
  }
}

/** What has been hidden in one conversation, and what stands in its place. */
export class PlaceholderTable {
  spellings = new Spellings();
  links = new LinkSources();
  standIns = new WrittenStandIns();
  /** The values that have turned up where no check found them, and were hidden only because they were known. */
  missedByChecks = new Set<string>();
  /** How many times that has happened. */
  misses = 0;
  /** How many times an old message could not be checked. */
  failures = 0;
  /** The secrets that are also everyday names. They are hidden only where they stand as a password. */
  commonWords = new Set<string>();
  /** The policy makes placeholders, so the model may write one even while the table has none. */
  expectsPlaceholders = false;
  readonly #secret: string;
  #byId = new LayeredMap<string, Entry>();
  #idsByValue = new LayeredMap<string, string>();
  #removals = new LayeredMap<string, readonly Removal[]>();
  #values = new LiteralSearch();
  #doubtfulValues = new LiteralSearch();
  #respellings = new Respellings();
  #names = new LayeredMap<string, HiddenName>();
  #nameSearch = new KnownNames<HiddenName>();
  /** For finding miscopied placeholders: each label with each half of its ids. It is built on demand. */
  #halves: Set<string> | undefined;

  constructor(
    secret: string,
    readonly conversation: string,
  ) {
    this.#secret = secret;
  }

  /** A table that knows the same, and from now on changes on its own. It must cover every field above. */
  copy(): PlaceholderTable {
    const copy = new PlaceholderTable(this.#secret, this.conversation);
    copy.#byId = this.#byId.copy();
    copy.#idsByValue = this.#idsByValue.copy();
    copy.spellings = this.spellings.copy();
    copy.links = this.links.copy();
    copy.standIns = this.standIns.copy();
    copy.missedByChecks = new Set(this.missedByChecks);
    copy.misses = this.misses;
    copy.failures = this.failures;
    copy.commonWords = new Set(this.commonWords);
    copy.expectsPlaceholders = this.expectsPlaceholders;
    copy.#removals = this.#removals.copy();
    copy.#values = this.#values.copy();
    copy.#doubtfulValues = this.#doubtfulValues.copy();
    copy.#respellings = this.#respellings.copy();
    copy.#names = this.#names.copy();
    copy.#nameSearch = this.#nameSearch.copy();
    return copy;
  }

  /** Grows with each value that is hidden. */
  get size(): number {
    return this.#idsByValue.size + this.#removals.size + this.#nameSearch.size;
  }

  get mayMeetPlaceholders(): boolean {
    return this.expectsPlaceholders || this.#byId.size > 0;
  }

  /** True if the conversation has no stand-ins that the model could write. */
  get isEmpty(): boolean {
    return !this.mayMeetPlaceholders && this.standIns.isEmpty;
  }

  /** The value's entry, which is made if it has none. A `doubtful` value is searched for only in the model's words. */
  pseudonymize(value: string, type: string | undefined, rule: Rule, origin: Origin, doubtful = false): Entry {
    // With one placeholder for one date, the model can tell that a typed birthday is the one in the record.
    const date = type === "birthday" ? isoDateOf(value) : undefined;
    const known = this.#entryOf(value) ?? (date ? this.#entryOf(date) : undefined);
    const entry = known ? this.#claim(known, rule, origin) : this.#add(value, type, type, rule, origin, date);
    this.#searchFor(value, doubtful);
    if (date) for (const alias of [value, date]) this.addAlias(alias, entry);
    return entry;
  }

  /** The entry of one part of a name. `addName` makes the name known. */
  pseudonymizePart(value: string, role: string, rule: Rule, origin: Origin): Entry {
    const known = this.#entryOf(value);
    return known ? this.#claim(known, rule, origin) : this.#add(value, "name", role, rule, origin);
  }

  /** Makes a name known whose parts have entries or, with `removal`, one that nothing restores. */
  addName(name: string, parts: readonly NamePart[], removal?: Removal, doubtful = false): void {
    if (removal) this.#noteRemoval(name, removal);
    const hidden = { name, parts, doubtful: doubtful && this.#names.get(name)?.doubtful !== false };
    this.#names.set(name, hidden);
    this.#nameSearch.add(name, parts, hidden, doubtful);
  }

  names(): HiddenName[] {
    return Array.from(this.#names, ([, name]) => name);
  }

  /** Notes that a value is a secret, or holds one. */
  markSecret({ id }: Entry): void {
    const entry = this.#byId.get(id)!;
    if (!entry.isSecret) this.#byId.set(id, { ...entry, isSecret: true });
  }

  /** Notes that this rule has hidden the value too, and who supplied it this time. */
  #claim(entry: Entry, rule: Rule, suppliedBy: Origin): Entry {
    const origin = suppliedBy === "user" || entry.origin === "assistant" ? suppliedBy : entry.origin;
    if (origin === entry.origin && entry.rules.includes(rule)) return entry;
    const at = entry.rules.findIndex(({ id }) => id === rule.id);
    const claimed = { ...entry, origin, rules: at < 0 ? entry.rules.concat(rule) : entry.rules.with(at, rule) };
    this.#byId.set(entry.id, claimed);
    return claimed;
  }

  #entryOf(value: string): Entry | undefined {
    const id = this.#idsByValue.get(value);
    return id === undefined ? undefined : this.#byId.get(id);
  }

  /** Makes another way of writing a value, such as with escapes, stand for the same entry. */
  addAlias(alias: string, entry: Entry): void {
    if (this.#idsByValue.has(alias)) return;
    this.#idsByValue.set(alias, entry.id);
    this.#searchFor(alias, false);
  }

  addRemoval(value: string, removal: Removal, doubtful = false): void {
    if (Buffer.byteLength(value) < MIN_SEARCHED_BYTES) return;
    if (this.#noteRemoval(value, removal)) this.#searchFor(value, doubtful);
  }

  /** Returns false if the rule had removed the value before. */
  #noteRemoval(value: string, removal: Removal): boolean {
    const removals = this.#removals.get(value) ?? [];
    if (removals.some(({ rule }) => rule.id === removal.rule.id)) return false;
    this.#removals.set(value, [...removals, removal]);
    return true;
  }

  entryWithId(id: string): Entry | undefined {
    return this.#byId.get(id);
  }

  /** Each value and alias with its entry, and each removed value, oldest first. */
  *values(): Iterable<Omit<KnownValue, keyof Span> & { value: string }> {
    for (const value of new Set([...this.#idsByValue, ...this.#removals].map(([value]) => value))) {
      const removals = this.#removals.get(value) ?? [];
      yield { value, entry: this.#entryOf(value), removals, doubtful: !this.#values.has(value) };
    }
  }

  placeholdersIn(text: string): FoundPlaceholder[] {
    const found: FoundPlaceholder[] = [];
    for (const candidate of candidatesIn(text)) {
      const entry = this.#byId.get(candidate.id);
      if (entry) found.push({ ...withoutGluedText(candidate, entry, text), entry });
      else if (this.#isLost(candidate) || this.#isMiscopied(candidate)) {
        found.push({ ...candidate, entry });
      }
    }
    return found;
  }

  /**
   * The hidden values in a text, in order, which a check might miss where they come back without their context.
   * `thorough` is for text that hulan may have put them into: it also finds short ones, those inside a longer word,
   * and numbers and emails that are written in another way.
   */
  valuesIn(text: string, thorough = false, key = ""): KnownValue[] {
    let spans = this.#values.find(text, thorough);
    if (thorough) {
      // A password such as "system" is not in "systems".
      const isPartOfWord = ({ start, end }: Span): boolean =>
        (splitsWord(text, start) || splitsWord(text, end)) && /^[A-Za-z]+$/.test(text.slice(start, end));
      spans = [...spans.filter((span) => !isPartOfWord(span)), ...this.#doubtfulValues.find(text)];
    }
    const found = spans.map((span) => ({ ...span, value: text.slice(span.start, span.end) }));
    for (const span of thorough ? this.#respellings.find(text) : []) {
      if (this.#values.find(text.slice(span.start, span.end), true).length === 0) found.push(span);
    }
    const hiddenAs = (value: string) => ({
      entry: this.#entryOf(value),
      removals: this.#removals.get(value) ?? [],
    });
    const known: KnownValue[] = found
      .filter(({ value, start }) => !this.commonWords.has(value) || standsAsPassword(text, start, key))
      .map(({ value, start, end }) => ({ start, end, ...hiddenAs(value), doubtful: !this.#values.has(value) }));
    for (const { source, ...found } of this.#nameSearch.find(text, key)) {
      const { name, parts } = source;
      const entry = this.#entryOf(name.slice(parts[0]!.start, parts[0]!.end));
      const { removals } = hiddenAs(name);
      if ((thorough || !found.doubtful) && (entry || removals.length > 0)) known.push({ ...found, entry, removals });
    }
    return known.sort((a, b) => a.start - b.start);
  }

  /** The placeholder's label is made from `kind`, and its id from `identity`. */
  #add(
    value: string,
    type: string | undefined,
    kind: string | undefined,
    rule: Rule,
    origin: Origin,
    identity = value,
  ): Entry {
    let id = idFor(this.#secret, this.conversation, identity, 0);
    for (let attempt = 1; this.#byId.has(id); attempt++) id = idFor(this.#secret, this.conversation, identity, attempt);
    const label = labelFor(kind);
    const entry: Entry = {
      id,
      // `join` makes one flat string. A template would keep its parts in memory too, and one result may hold 300,000
      // values.
      placeholder: ["<", label, "_", id, ">"].join(""),
      label,
      value,
      type,
      isSecret: type === "secret",
      origin,
      rules: [rule],
    };
    this.#byId.set(id, entry);
    this.#halves = undefined;
    this.#idsByValue.set(value, id);
    return entry;
  }

  #searchFor(value: string, doubtful: boolean): void {
    const bytes = Buffer.byteLength(value);
    if (bytes >= MIN_SEARCHED_BYTES && !doubtful) {
      if (this.#values.has(value)) return;
      this.#respellings.add(value);
      this.#values.add(value);
    } else if (bytes >= MIN_RESTORED_BYTES) this.#doubtfulValues.add(value);
  }

  /** Whether hulan made this placeholder, though its value is not in the table. */
  #isLost({ id, mayBeTag }: Candidate): boolean {
    return !mayBeTag && hasValidChecksum(this.#secret, id);
  }

  /** Whether this is one of the table's placeholders with a typo. One wrong character leaves half of the id intact. */
  #isMiscopied({ bracketed, label, id }: Candidate): boolean {
    if (!bracketed) return false;
    this.#halves ??= new Set([...this.#byId].flatMap(([known, entry]) => halvesOf(entry.label, known)));
    return halvesOf(label, id).some((half) => this.#halves!.has(half));
  }
}

function halvesOf(label: string, id: string): string[] {
  return [`${label}<${id.slice(0, 4)}`, `${label}>${id.slice(-4)}`];
}

/** In `USER_PHONE_k3f9x2ab`, the placeholder begins at its own label. */
function withoutGluedText(candidate: Candidate, { label }: Entry, text: string): Candidate {
  const written = `${label}_${candidate.id}`;
  if (candidate.bracketed || !text.endsWith(written, candidate.end)) return candidate;
  return { ...candidate, label, start: candidate.end - written.length };
}

/** Whether the user supplied the value, or was already shown it and no tool supplied it. */
export function isUsersOwn({ origin }: Entry): boolean {
  return origin !== "other";
}

/** Whether the text before this position, or the key above a text that begins there, introduces a password. */
function standsAsPassword(text: string, start: number, key: string): boolean {
  return PASSWORD_BEFORE.test(start === 0 ? key : text.slice(Math.max(0, start - CONTEXT_LENGTH), start));
}
