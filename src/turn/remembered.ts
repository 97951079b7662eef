/** What a request's history cannot show by itself: which of its texts hold hidden values, and which were refused. */

import type { Stage } from "../checks/define.js";
import type { PlaceholderTable } from "../engine/placeholders/vault.js";
import { jsonOf } from "../engine/transcript.js";
import { readValue } from "../text/value/read-value.js";
import { textsOf } from "../text/value/tree.js";
import type { TimeSlice } from "../time-slice.js";
import { fingerprintOf, type InputMessage, isUsers, type Message, withTexts } from "./message.js";
import type { RunState } from "./state.js";

const STAGES: Record<Message["kind"], Stage> = {
  input: "input",
  answer: "output",
  reasoning: "output",
  call: "tool_input",
  result: "tool_output",
};

/** What `HiddenAcrossMessages` knew after the first messages of a request. Each list has an element for each of them. */
export interface SavedSearch {
  keys: readonly string[];
  notes: readonly (string | undefined)[];
  sizes: readonly number[];
  toNote: ReadonlySet<number>;
}

/** Follows the walk through a request, so that a value which is hidden in one message is hidden in all of them. */
export class HiddenAcrossMessages {
  /**
   * `saved` is of the same first messages, which are not hashed again or looked up in the store. Another process may have
   * noted a value in one since, but this process has already sent that message to the model, with the value in it.
   */
  static async open(
    run: RunState,
    agent: string | undefined,
    messages: readonly Message[],
    slice: TimeSlice,
    saved?: SavedSearch,
  ): Promise<HiddenAcrossMessages> {
    const { hiddenInTexts, notes } = run.engine;
    // A request with no words of the model has not been trimmed.
    const mayBeTrimmed = hiddenInTexts.isNeeded && messages.some(({ kind }) => kind !== "input");
    const keys = [...(saved?.keys ?? [])];
    for (const message of mayBeTrimmed ? messages.slice(keys.length) : []) {
      if (slice.isOver) await slice.next();
      keys.push(hiddenInTexts.keyFor(textOf(run, message), run.placeholders));
    }
    const found = await notes.read(keys.slice(saved?.keys.length));
    const noted = keys.map((key, index) => notes.recent(key) ?? saved?.notes[index] ?? found.get(key));
    return new HiddenAcrossMessages(run, agent, messages, slice, keys, noted);
  }

  /** For each message that has been checked, how many values were hidden by then. */
  #sizes: number[] = [];
  /** The messages that hold a value which no check would find there. */
  #toNote = new Set<number>();

  private constructor(
    private readonly run: RunState,
    private readonly agent: string | undefined,
    private readonly messages: readonly Message[],
    private readonly slice: TimeSlice,
    private readonly keys: readonly string[],
    private readonly notes: readonly (string | undefined)[],
  ) {}

  save(): SavedSearch {
    const { length } = this.#sizes;
    const [keys, notes] = [this.keys.slice(0, length), this.notes.slice(0, length)];
    return { keys, notes, sizes: [...this.#sizes], toNote: new Set(this.#toNote) };
  }

  /** A note that has been written or lost since then changes what is hidden from its message on. */
  hasSameNotes({ notes }: SavedSearch): boolean {
    return notes.every((note, index) => note === this.notes[index]);
  }

  resume({ sizes, toNote }: SavedSearch): void {
    [this.#sizes, this.#toNote] = [[...sizes], new Set(toNote)];
  }

  /** Checks the message at this index. Call it for each in turn. */
  async check<Result>(index: number, check: () => Promise<Result>): Promise<Result> {
    const { placeholders, engine } = this.run;
    const note = this.notes[index];
    if (note !== undefined) engine.hiddenInTexts.recall(textOf(this.run, this.messages[index]!), note, placeholders);
    const { misses } = placeholders;
    const result = await check();
    if (placeholders.misses > misses) this.#toNote.add(index);
    this.#sizes[index] = placeholders.size;
    return result;
  }

  /** Takes the values that later messages gave away out of the earlier ones, and out of the application's own. */
  async finish(checked: readonly Message[]): Promise<Message[]> {
    const { run, messages, notes, slice } = this;
    const { placeholders } = run;
    const sent = [...checked];
    if (placeholders.size === 0) return sent;
    for (const [index, message] of checked.entries()) {
      const isRelayed = "relayed" in message && message.relayed;
      if (this.#sizes[index] === placeholders.size && !isApplications(message) && !isRelayed) continue;
      if (slice.isOver) await slice.next();
      // Searching is much quicker than parsing, and most messages hold no such value.
      if (!mayHoldKnownValue(placeholders, message)) continue;
      sent[index] = await withoutKnownValues(run, this.agent, message);
      if (sent[index] !== message) this.#toNote.add(index);
    }
    const unnoted = [...this.#toNote].filter((index) => notes[index] === undefined);
    const texts = unnoted.map((index) => textOf(run, messages[index]!));
    await run.engine.hiddenInTexts.remember(texts, placeholders, placeholders.missedByChecks);
    return sent;
  }
}

function mayHoldKnownValue(table: PlaceholderTable, message: Message): boolean {
  const holds = (text: string): boolean => table.valuesIn(text, true).length > 0;
  if (message.kind !== "call") return !message.withheld && message.texts.some(holds);
  const json = jsonOf(message.args);
  // An escape may change how a value is written.
  return json.includes("\\") || holds(json);
}

/** The message without the values that are hidden elsewhere in the conversation; the same object if it has none. */
async function withoutKnownValues(run: RunState, agent: string | undefined, message: Message): Promise<Message> {
  const details = message.kind === "input" ? { role: message.role } : "tool" in message ? { tool: message.tool } : {};
  const request = run.request(agent, { ...details, toolsCalled: [] });
  const clean = <Value>(value: Value): Promise<Value> => run.engine.hideKnown(STAGES[message.kind], value, request);
  if (message.kind !== "call") return withTexts(message, await Promise.all(message.texts.map(clean)));
  const args = await clean(message.args);
  return args === message.args ? message : { ...message, args };
}

/** Notes the hidden values in a reply, before the client has it. */
export async function rememberReply(run: RunState, messages: readonly Message[]): Promise<void> {
  if (run.placeholders.size === 0) return;
  const texts = messages.map((message) => textOf(run, message));
  await run.engine.hiddenInTexts.remember(texts, run.placeholders);
}

/** The messages that the model has not answered yet, which are those after its last one. */
export class Unanswered {
  constructor(
    private readonly run: RunState,
    private readonly lastOfModel: Message | undefined,
  ) {}

  /** Those that were refused, and that the user has since moved on from. A client that got an error resends them. */
  async refusedAmong(messages: readonly Message[]): Promise<Set<Message>> {
    const followed = messages.filter(isUsers).slice(0, -1);
    if (followed.length === 0) return new Set();
    const keys = this.#keysOf(followed);
    const notes = await this.run.engine.notes.read(keys.flat());
    return new Set(followed.filter((_, index) => keys[index]!.some((key) => notes.has(key))));
  }

  async noteRefused(messages: readonly Message[]): Promise<void> {
    const keys = this.#keysOf(messages.filter(isUsers)).flat();
    await this.run.engine.notes.write(new Map(keys.map((key) => [key, "refused"])));
  }

  #keysOf(messages: readonly InputMessage[]): string[][] {
    const { run, lastOfModel } = this;
    const { notes } = run.engine;
    // Trimming gives an unnamed conversation another id, and leaves the model's last message as it was.
    const scopes = [run.conversation, ...(lastOfModel ? [notes.keyFor("after", "", textOf(run, lastOfModel))] : [])];
    return messages.map((message) => scopes.map((scope) => notes.keyFor("refused", scope, fingerprintOf(message))));
  }
}

/** One text for a message, which is the same when a client has stored the message and sends it back. */
function textOf({ conversation }: RunState, message: Message): string {
  // Many conversations share a system message or a tool's result, and what one of them hid is nothing to the others.
  if (message.kind === "result") return `${message.id}\n${message.texts.join("").trim()}`;
  if (message.kind !== "call") return (isApplications(message) ? conversation : "") + message.texts.join("").trim();
  try {
    // Clients parse arguments and write them out again, in any spacing and order.
    const texts = textsOf(readValue(message.args, "data")).map(({ text }) => text);
    return [message.tool, ...texts.sort()].join("\n");
  } catch {
    return message.tool;
  }
}

function isApplications(message: Message): boolean {
  return message.kind === "input" && message.role !== "user";
}
