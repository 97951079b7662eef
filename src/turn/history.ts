/** Checks the messages of a conversation one by one, and collects what later checks may read of them. */

import type { HistoryMessage, Stage, TranscriptEntry } from "../checks/define.js";
import type { CheckRequest } from "../engine/contract.js";
import type { Decision } from "../engine/decision.js";
import { jsonOf } from "../engine/transcript.js";
import { prefixOf } from "../text/prefix.js";
import { recordAnswer } from "./approvals.js";
import type { ToolCall } from "./codec.js";
import {
  type CallMessage,
  type Content,
  fingerprintOf,
  type InputMessage,
  type Message,
  noticeOf,
  type ResultMessage,
  withheld,
  withTexts,
} from "./message.js";
import { keepOriginals } from "./originals.js";
import { readParts } from "./parts.js";
import { type RunState, strongestStop } from "./state.js";
import { checkResult, type Versions } from "./tool-call.js";
import { type Earlier, entryOf } from "./transcript.js";

/** What the model reads in place of a blocked message. The rule's own message is hulan's reply, and not the user's words. */
const REMOVED_MESSAGE = "[This message was removed.]";

/** Past this many new messages in one request, copying the history for each would take quadratic time and memory. */
const MAX_COPIES = 16;

export interface Checked extends Versions<Message> {
  stop?: Decision | undefined;
  final?: Promise<Checked> | undefined;
}

/** What the model gets of an old message, and why. */
interface Rechecked<Kind> {
  sent: Kind;
  decisions: readonly Decision[];
}

/** A message that the walk has passed. */
export interface Cleaned {
  given: Message;
  checked: Checked;
  entry: TranscriptEntry | undefined;
  seen: HistoryMessage | undefined;
  /** Its length as given or as sent, whichever is more. */
  characters: number;
}

/** One walk through a conversation, oldest message first, so that each is checked with only what came before it. */
export class History {
  readonly cleaned: Cleaned[] = [];
  readonly #seen: HistoryMessage[];
  readonly #transcript: TranscriptEntry[];
  readonly #toolsCalled: string[] = [];
  readonly #calls = new Map<string, ToolCall>();
  readonly #decidedBefore: ReadonlySet<string>;
  #copies = 0;

  constructor(
    private readonly run: RunState,
    private readonly agent: string | undefined,
    private readonly earlier: Earlier,
    private readonly old: Pick<CheckRequest, "onlyHides"> = {},
  ) {
    this.#seen = [...earlier.history];
    this.#transcript = [...earlier.transcript];
    this.#decidedBefore = new Set(run.decided);
  }

  /** A framework presents a message as new on each step of a run, and it is decided only on the first. */
  async checkNew(message: Message): Promise<Checked> {
    const { run } = this;
    if (message.kind === "input" && !message.relayed) {
      const wasDecided = this.#decidedBefore.size > 0 && this.#decidedBefore.has(fingerprintOf(message));
      if (!wasDecided) return this.#newInput(message);
    } else if (message.kind === "result") {
      const record = run.calls.get(message.id);
      if (message.status !== "not_run" && !record?.ran) {
        const call = { id: message.id, tool: message.tool, args: this.#calls.get(message.id)?.args };
        return checkResult(run, this.agent, call, message, this.#soFar());
      }
      // A waiting call that has a result was turned down by the application, with no pause.
      if (message.status === "not_run" && record?.decided?.status === "waiting") {
        await recordAnswer(run, record, { approved: false, reason: message.texts.join("") });
      }
    }
    return this.checkOld(message);
  }

  /** Cleans a message that was decided before. Nothing is reported, and nothing can end the run. */
  async checkOld(message: Message): Promise<Checked> {
    switch (message.kind) {
      case "input":
        if (message.relayed) return { sent: message, kept: message };
        return this.#versions(message, await this.#recheck("input", message, { role: message.role }));
      case "result":
        return this.#versions(message, await this.#oldResult(message));
      case "call":
        return { sent: await this.#oldCall(message), kept: message };
      default:
        return { sent: (await this.#recheck("output", message, { aside: true })).sent, kept: message };
    }
  }

  /** Moves past a message. */
  add(given: Message, checked: Checked): void {
    const { sent } = checked;
    const characters = sent === given ? lengthOf(given) : Math.max(lengthOf(given), lengthOf(sent));
    this.#pass({ given, checked, entry: entryOf(given, sent, this.earlier), seen: this.#seenOf(sent), characters });
  }

  /** Moves past the first of these messages, whose equals an earlier request has cleaned. */
  async resume(cleaned: readonly Cleaned[], messages: readonly Message[]): Promise<void> {
    for (const [index, one] of cleaned.entries()) {
      const given = messages[index]!;
      // Each request's trace tells of the parts that no rule could read.
      if (given.kind !== "call" && given.unreadable.length > 0) await this.checkOld({ ...given, texts: [] });
      // An unchanged message is recognised by its identity.
      const { sent, kept } = one.checked;
      const checked = { sent: sent === one.given ? given : sent, kept: kept === one.given ? given : kept };
      this.#pass({ given, checked, entry: one.entry, seen: one.seen, characters: one.characters });
    }
  }

  #pass(cleaned: Cleaned): void {
    const {
      entry,
      seen,
      checked: { sent },
    } = cleaned;
    this.cleaned.push(cleaned);
    if (entry) this.#transcript.push(entry);
    if (seen) this.#seen.push(seen);
    if (sent.kind === "call") this.#calls.set(sent.id, sent);
    if (sent.kind === "result" && sent.status !== "not_run") this.#toolsCalled.push(sent.tool);
  }

  #seenOf(message: Message): HistoryMessage | undefined {
    if (message.kind === "call" || message.kind === "reasoning" || message.withheld) return undefined;
    const content = message.texts.join("\n");
    if (message.kind === "result") {
      const failed = message.status === "error" && { failed: true };
      // A refusal may quote an invented id, which must not count as known from then on.
      return this.#isNotice(message) ? undefined : { role: "tool", content, tool: message.tool, ...failed };
    }
    if (message.kind !== "input") return { role: "assistant", content };
    return message.relayed ? undefined : { role: message.role === "user" ? "user" : "system", content };
  }

  /**
   * Hands the run what its later checks need. From then on the run counts tools itself, as history may be trimmed.
   * `revised` is all the messages, where some may have changed since they were added.
   */
  finish(revised?: readonly Message[]): void {
    const seen = this.cleaned.map(({ checked, seen }, index) =>
      revised && revised[index] !== checked.sent ? this.#seenOf(revised[index]!) : seen,
    );
    this.run.history = [...this.earlier.history, ...seen.filter((message) => message !== undefined)];
    this.run.transcript = this.#transcript;
    this.run.toolsCalled ??= this.#toolsCalled;
  }

  async #newInput(message: InputMessage): Promise<Checked> {
    const { run } = this;
    const request = run.request(this.agent, Object.assign(this.#soFar(), { role: message.role }));
    const reading = await readParts(message.texts, (value) => run.engine.begin("input", value, request));
    const unreadable = message.unreadable.map((what) => run.engine.unchecked("input", what, request));
    const checkedBy = (decisions: Decision[], isFinal: boolean): Checked => {
      // Most policies have no rule about the application's own messages, and a decision on each would be noise.
      const reported = decisions.filter(({ findings }) => message.role === "user" || findings.length > 0);
      for (const decision of isFinal ? [...reported, ...unreadable] : []) run.report(decision);
      const stop = strongestStop([...decisions, ...unreadable]);
      const sent = stop ? withheld(message, REMOVED_MESSAGE) : withTexts(message, reading.texts);
      return { stop, sent, kept: keepOriginals(run.placeholders, message, sent, "prose", decisions) };
    };

    const early = checkedBy(reading.early, !reading.final);
    run.decided.add(fingerprintOf(message));
    if (early.kept !== message) run.decided.add(fingerprintOf(early.kept as InputMessage));
    if (reading.final) early.final = handled(reading.final.then((decisions) => checkedBy(decisions, true)));
    return early;
  }

  /** What is saved of a message is settled when a run first meets it; a later agent's rules change only what it is sent. */
  #versions<Kind extends InputMessage | ResultMessage>(
    message: Kind,
    { sent, decisions }: Rechecked<Kind>,
  ): Versions<Kind> {
    if (this.run.toolsCalled !== undefined) return { sent, kept: message };
    const syntax = message.kind === "input" ? "prose" : "data";
    return { sent, kept: keepOriginals(this.run.placeholders, message, sent, syntax, decisions) };
  }

  #soFar(): CheckRequest {
    if (++this.#copies > MAX_COPIES) return { history: prefixOf(this.#seen), toolsCalled: prefixOf(this.#toolsCalled) };
    return { history: this.#seen.slice(), toolsCalled: this.#toolsCalled.slice() };
  }

  /** An old message is done with before the walk moves on, so its lists need no copy. */
  #oldRequest(details: CheckRequest): CheckRequest {
    return this.run.request(this.agent, {
      history: this.#seen,
      toolsCalled: this.#toolsCalled,
      ...this.old,
      ...details,
    });
  }

  async #oldCall(message: CallMessage): Promise<CallMessage> {
    const request = this.#oldRequest({ tool: message.tool, call: message.id });
    const { outcome, value } = await this.run.engine.recheck("tool_input", message.args, request);
    return outcome === "rewrite" ? { ...message, args: value } : message;
  }

  async #oldResult(message: ResultMessage): Promise<Rechecked<ResultMessage>> {
    const details = { tool: message.tool, call: message.id, args: this.#calls.get(message.id)?.args };
    // A page that a tool fetched can begin with the words of a denial, so words alone spare it no rule.
    return this.#recheck("tool_output", message, {
      ...details,
      notice: this.#isNotice(message) && !message.saysNotRun,
    });
  }

  #isNotice({ id, status, texts }: ResultMessage): boolean {
    const withheld = this.run.calls.get(id)?.withheld;
    return status === "not_run" || (withheld !== undefined && noticeOf(withheld) === texts.join(""));
  }

  async #recheck<Kind extends Content>(stage: Stage, content: Kind, details: CheckRequest): Promise<Rechecked<Kind>> {
    const { engine } = this.run;
    const request = this.#oldRequest(details);
    const { texts, early } = await readParts(
      content.texts,
      async (value) => ({ provisional: await engine.recheck(stage, value, request) }),
      { structured: stage === "tool_output" },
    );
    const stop = strongestStop([...early, ...content.unreadable.map((what) => engine.unchecked(stage, what, request))]);
    if (!stop) return { sent: withTexts(content, texts), decisions: early };
    const notice = stage === "input" ? REMOVED_MESSAGE : stage === "tool_output" ? noticeOf(stop) : stop.message;
    return { sent: withheld(content, notice ?? ""), decisions: early };
  }
}

function lengthOf(message: Message): number {
  if (message.kind === "call") return message.id.length + message.tool.length + jsonOf(message.args).length;
  const names = message.kind === "result" ? [message.id, message.tool] : message.kind === "input" ? [message.role] : [];
  return [...names, ...message.texts, ...message.unreadable].reduce((sum, text) => sum + text.length + 1, 0);
}

/** A run that fails for another reason never awaits its slow checks, and their rejection must not end the process. */
export function handled<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
