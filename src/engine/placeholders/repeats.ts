/** Finds where a hidden value comes again in the same message. A check that relies on the words before it would miss that. */

import { hidesData } from "../../policy/rule.js";
import { LiteralSearch } from "../../text/search/literal-search.js";
import { keyOf, type Node } from "../../text/value/tree.js";
import { type Hit, hides } from "../evaluate/hit.js";
import type { ParsedValue } from "../evaluate/parsed-value.js";
import { KnownNames } from "./names.js";
import { MIN_SEARCHED_BYTES, type PlaceholderTable } from "./vault.js";

/** Give it every hit of a message with `add`, and then ask it about each of `texts`. */
export class Repeats {
  readonly #search = new LiteralSearch();
  readonly #names = new KnownNames<Hit>();
  readonly #byValue = new Map<string, Hit>();
  readonly #byNode = new Map<Node, Hit[]>();

  constructor(
    private readonly parsed: ParsedValue,
    private readonly table: PlaceholderTable,
  ) {}

  add(hit: Hit): void {
    const { node, match, rule, known } = hit;
    if (!hit.enforced || hit.start < 0 || !hides(hit) || !hidesData(rule)) return;
    const earlier = this.#byNode.get(node);
    if (earlier) earlier.push(hit);
    else this.#byNode.set(node, [hit]);
    if (known) return;

    const { commonWords } = this.table;
    const value = node.text.slice(hit.start, hit.end);
    if (match.type === "secret" && isCommonWord(value, this.parsed)) commonWords.add(value);
    // A rule with a `field` must not redact or mask other fields.
    if (commonWords.has(value) || (rule.field && hit.action !== "pseudonymize")) return;
    if (match.parts) this.#names.add(value, match.parts, hit);
    else if (Buffer.byteLength(value) >= MIN_SEARCHED_BYTES) {
      this.#byValue.set(value, hit);
      this.#search.add(value);
    }
  }

  /** The texts that may hold a repeat. */
  get texts(): readonly Node[] {
    if (this.#byValue.size + this.#names.size === 0) return [];
    return this.parsed.textsFor(({ text }) => this.#search.find(text).length > 0);
  }

  /** A hit for each repeat in one text. */
  in(node: Node): Hit[] {
    const { text } = node;
    const found = this.#byNode.get(node) ?? [];
    const repeats: Hit[] = [];
    const isOneValue = found[0]?.start === 0 && this.#byValue.has(text);
    const spans = isOneValue ? [] : this.#search.find(text);
    const starts = spans.length > 0 ? new Set(found.map(({ start }) => start)) : undefined;
    for (const { start, end } of spans) {
      if (!starts!.has(start)) repeats.push({ ...this.#byValue.get(text.slice(start, end))!, node, start, end });
    }
    for (const { source, parts, start, end, doubtful } of this.#names.size > 0
      ? this.#names.find(text, keyOf(node))
      : []) {
      if (!doubtful) repeats.push({ ...source, match: { ...source.match, parts }, node, start, end, known: true });
    }
    return repeats;
  }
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
