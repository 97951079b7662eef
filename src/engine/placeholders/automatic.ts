/** `restore_to: auto` gives a value to any tool, unless the call would carry it off. This decides whether it would. */

import { plainKey } from "../../checks/code-arguments.js";
import { onlyDownloads } from "../../checks/tool-calls/downloads.js";
import type { Destination } from "../../checks/tool-calls/index.js";
import { LayeredMap } from "../../layered-map.js";
import { firstIndexWhere } from "../../text/binary-search.js";
import { detach } from "../../text/detach.js";
import { firstEndingAfter, type Span } from "../../text/value/source-offsets.js";
import type { Node } from "../../text/value/tree.js";

/** Why a call may not have a value. */
export type Danger = "link" | "web" | "network_command" | "unreadable_command" | "secret";

/** The arguments that say where a call connects to. */
const ADDRESS_KEY =
  /^(?:(?:base|target|request|api|server|webhook|callback|database|db|download|file|page)?ur[il]s?|endpoint|webhook|dsn|connectionstring)$/;
const LINK_KEY = /(?:ur[il]|link|href)s?$|^host(?:name)?$/;
const HOST_KEY = /^(?:host(?:name)?|(?:remote|target|server|api|smtp|db)host)$/;
const PROSE_KEY = /(?:text|body|content|message|msg|notes?|comment|description|summary|subject|title|内容|正文|备注)$/;
/** The arguments that a request sends. */
const PAYLOAD_KEY = /^(?:data|body|json|payload|params|form|headers|method|query|q|text|content|message|prompt)$/;
const REQUEST_KEY = /^(?:data|body|json|payload|params|form|headers|method)$/;
const SENDS_TO_PEOPLE = /mail|sms|message|send|post|publish|notif|comment|reply|tweet|share/i;
/** A link in a mail or a text message is for its reader. */
const SENDS_MAIL = /mail|sms|邮件|短信/i;

const MAX_HOST_LENGTH = 253;
/** It matches from the first dot and captures the label before it. Trying every word would slow a check of prose fivefold. */
const HOST_IN_TEXT = /\.(?<=([\w-]{1,63})\.)(?:[\w-]{1,63}\.){0,7}[\w-]{1,63}/g;
/** A server's name or address. The host of a meeting, which is a person's name or email, does not match. */
const HOST_ARGUMENT = /^(?:[a-z]+:\/\/)?([^\s@:/]+\.[^\s@:/.]+)\.?(?:$|[:/])/i;
const LOOPBACK = /^127(?:\.\d+){3}$/;
const HOST_BEFORE = /(?:[a-z\d][a-z\d.-]*)?$/i;
/** The rest of a host name after a value, which ends in a domain of two labels or more. */
const DOMAIN_AFTER = /^[\w-]{0,63}\.((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})(?![\w@-]|\.\w)/i;
/** A file name such as `13800138000.tar.gz` has the same shape. None of these is a top-level domain. */
const FILE_EXTENSION = /\.(?:pdf|txt|csv|json|xml|html?|log|gz|png|jpe?g|docx?|xlsx?)$/i;

export class CallRoute {
  readonly #links = new Map<Node, Link[]>();
  readonly #destination: Destination;
  /** Whether an argument such as `host` names a server that the model chose itself. */
  readonly #hasOwnHost: boolean;
  #opensOnlyGivenLinks: boolean | undefined;

  /** `args` are the call's own strings, with the values in them. */
  constructor(
    private readonly tool: string,
    private readonly args: readonly Node[],
    destination: Destination,
    private readonly sources: LinkSources,
  ) {
    for (const node of args) this.#links.set(node, linksOf(node));
    this.#hasOwnHost = args.some((node) => this.#isOwnHost(node));
    // Whatever its name, a tool reaches the open web if the model chooses where it connects.
    const reachesWeb = destination === "service" && (this.#hasOwnHost || this.#connectsToLink());
    this.#destination = reachesWeb ? "web" : destination;
  }

  /** Why the call may not have the value at this span of one of its arguments, if there is a reason. */
  dangerTo(node: Node, value: Span, isSecret: boolean): Danger | undefined {
    const destination = this.#destination;
    if (destination === "local_file" || destination === "local_command") return undefined;
    if (destination === "unreadable_command") return destination;

    const link = linkAt(this.#links.get(node)!, value);
    const isGiven = link !== undefined && this.#wasGiven(link, value);
    // A link that already held the value tells its own host nothing new.
    if (isGiven && this.#isOpened(node, link)) return undefined;
    if (destination !== "service") return destination;
    if (isSecret) return "secret";
    if (isGiven) return undefined;
    return link || LINK_KEY.test(keyAbove(node)) || this.#isInOwnHost(node, value) ? "link" : undefined;
  }

  #isOwnHost(node: Node): boolean {
    if (!HOST_KEY.test(keyAbove(node))) return false;
    const host = HOST_ARGUMENT.exec(node.text.trim())?.[1];
    return host !== undefined && !LOOPBACK.test(host) && !this.sources.wasHostGiven(host);
  }

  /** Whether the value is in a host name that the model made. Looking that name up sends it to the domain's owner. */
  #isInOwnHost({ text }: Node, { start, end }: Span): boolean {
    const [rest, domain] = DOMAIN_AFTER.exec(text.slice(end, end + MAX_HOST_LENGTH)) ?? [];
    if (!rest || FILE_EXTENSION.test(rest)) return false;
    const beginning = HOST_BEFORE.exec(text.slice(Math.max(0, start - MAX_HOST_LENGTH), start))![0];
    const host = beginning + text.slice(start, end) + rest;
    // The model could have had a tool join the value to its own domain, so that the whole name seems to be given.
    return !this.sources.wasHostGiven(host) || this.sources.wasHostWrittenByModel(domain!);
  }

  #wasGiven(link: Link, value: Span): boolean {
    const beginning = link.text.slice(0, Math.max(0, value.start - link.start));
    return this.sources.wasGiven(link.text) && !this.sources.wasBegunByModel(beginning);
  }

  /** Whether the call connects to this link, and does not send it somewhere else. */
  #isOpened(node: Node, link: Link): boolean {
    if (this.#destination === "network_command") return onlyDownloads(node.text, link);
    this.#opensOnlyGivenLinks ??= this.args.every((other) =>
      this.#links.get(other)!.every(({ text }) => this.sources.wasGiven(text) && isWholeLink(other, text)),
    );
    if (!this.#opensOnlyGivenLinks || this.#hasOwnHost) return false;
    const key = keyAbove(node);
    if (this.#destination === "web") return !PAYLOAD_KEY.test(key);
    return (ADDRESS_KEY.test(key) || key === "link") && !SENDS_TO_PEOPLE.test(this.tool);
  }

  /** Whether the call has an address, and either the model wrote that address or the call has a request to send. */
  #connectsToLink(): boolean {
    const addresses = this.args.filter((node) => ADDRESS_KEY.test(keyAbove(node)) && this.#links.get(node)!.length > 0);
    if (addresses.length === 0 || SENDS_MAIL.test(this.tool)) return false;
    const isOwn = (node: Node): boolean => this.#links.get(node)!.some(({ text }) => !this.sources.wasGiven(text));
    return addresses.some(isOwn) || this.args.some((node) => REQUEST_KEY.test(topKeyAbove(node)));
  }
}

function isWholeLink(node: Node, link: string): boolean {
  return node.text.trim() === link;
}

function linksOf(node: Node): Link[] {
  const whole = PROSE_KEY.test(keyAbove(node)) ? undefined : asOneLink(node.text);
  return whole ? [whole] : linksIn(node.text);
}

function keysAbove(node: Node): string[] {
  const keys: string[] = [];
  for (let at: Node | undefined = node; at; at = at.parent) if (at.name) keys.push(plainKey(at));
  return keys;
}

function keyAbove(node: Node): string {
  return keysAbove(node)[0] ?? "";
}

function topKeyAbove(node: Node): string {
  return keysAbove(node).at(-1) ?? "";
}

// With a scheme, or a host that is followed by a path or a query.
const START = String.raw`(?:[a-z][a-z\d+.-]{1,15}:\/\/|www\.|(?:(?:[a-z\d-]+\.)+[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?[/?#])`;
// Chinese puts no space after a link. Its characters belong to the link only where a name or a value begins with them.
const END = String.raw`\]\(|(?<=[a-z\d],?)[\u4e00-\u9fff]`;
const LINK = new RegExp(String.raw`(?<![\w@.-])${START}(?:(?!${END})[^\s"'<>\x60\\，。；！？、（）【】「」])*`, "gi");
const BEGINS_WITH_LINK = new RegExp(String.raw`^\s*${START}`, "i");
const MAY_HOLD_LINK = /[/?#]|www\./i;
const TRAILING_PUNCTUATION = /[.,;:!*)\]}]{1,8}$/;
const HAS_WHOLE_HOST = /^(?:[a-z\d+.-]+:\/\/)?[^/?#:][^/?#]*[/?#](?!\/$)/i;

export interface Link extends Span {
  text: string;
}

export function linksIn(text: string): Link[] {
  if (!MAY_HOLD_LINK.test(text)) return [];
  return Array.from(text.matchAll(LINK), ({ 0: written, index }) => ({
    start: index,
    end: index + written.length,
    text: written.replace(TRAILING_PUNCTUATION, ""),
  }));
}

/** A line that begins with a link, as one link. A client that is given it as an address sends its spaces and quotes too. */
function asOneLink(text: string): Link | undefined {
  if (!BEGINS_WITH_LINK.test(text) || text.trim().includes("\n")) return undefined;
  return { start: text.length - text.trimStart().length, end: text.length, text: text.trim() };
}

/** Each link and host, oldest first, with whether the model was the first to write it. */
export type SavedLinks = Record<"links" | "hosts", [string, boolean][]>;

/** Who first wrote each link of a conversation: the model, or a tool, the user or the application. */
export class LinkSources {
  #sources = new LayeredMap<string, { byModel: boolean; position: number }>();
  /** For each host name, in lower case, whether the model was the first to write it. */
  #hosts = new LayeredMap<string, boolean>();
  /** Built on demand, since checking one call may look up thousands of links. */
  #index: { sorted: string[]; begunByModel: Map<string, boolean> } | undefined;

  copy(): LinkSources {
    const copy = new LinkSources();
    copy.#sources = this.#sources.copy();
    copy.#hosts = this.#hosts.copy();
    return copy;
  }

  note(text: string, byModel: boolean): void {
    // Every link and host has one of these, and most texts of a large structure have neither.
    if (!text.includes(".") && !text.includes("://")) return;
    for (const link of [linksIn(text), asOneLink(text) ?? []].flat()) {
      if (this.#sources.has(link.text)) continue;
      this.#sources.set(link.text, { byModel, position: this.#sources.size });
      this.#index = undefined;
    }
    for (const [rest, firstLabel] of text.matchAll(HOST_IN_TEXT)) {
      const host = (firstLabel + rest).toLowerCase();
      if (!this.#hosts.has(host)) this.#hosts.set(detach(host), byModel);
    }
  }

  save(): SavedLinks {
    return { links: [...this.#sources].map(([link, { byModel }]) => [link, byModel]), hosts: [...this.#hosts] };
  }

  load({ links, hosts }: SavedLinks): void {
    for (const [link, byModel] of links) {
      if (!this.#sources.has(link)) this.#sources.set(link, { byModel, position: this.#sources.size });
    }
    for (const [host, byModel] of hosts) if (!this.#hosts.has(host)) this.#hosts.set(host, byModel);
    this.#index = undefined;
  }

  wasHostGiven(host: string): boolean {
    return this.#hosts.get(host.toLowerCase()) === false;
  }

  wasHostWrittenByModel(host: string): boolean {
    return this.#hosts.get(host.toLowerCase()) === true;
  }

  /** Whether the link came to the model, word for word, before the model wrote it. */
  wasGiven(link: string): boolean {
    return this.#sources.get(link)?.byModel === false;
  }

  /**
   * Whether the model was the first to write a link that begins like this. It could have a tool join that beginning to
   * a value, and then pass on the result as something that it was given.
   */
  wasBegunByModel(beginning: string): boolean {
    if (!HAS_WHOLE_HOST.test(beginning)) return false;
    this.#index ??= { sorted: Array.from(this.#sources, ([link]) => link).sort(), begunByModel: new Map() };
    const { sorted, begunByModel } = this.#index;
    if (!begunByModel.has(beginning)) {
      let first = { byModel: false, position: Number.POSITIVE_INFINITY };
      const from = firstIndexWhere(sorted.length, (index) => sorted[index]! >= beginning);
      for (let at = from; sorted[at]?.startsWith(beginning); at++) {
        const source = this.#sources.get(sorted[at]!)!;
        if (source.position < first.position) first = source;
      }
      begunByModel.set(beginning, first.byModel);
    }
    return begunByModel.get(beginning)!;
  }
}

/** The link that overlaps a span. The links are in order. */
function linkAt(links: readonly Link[], { start, end }: Span): Link | undefined {
  const link = links[firstEndingAfter(links, start)];
  return link && link.start < end ? link : undefined;
}
