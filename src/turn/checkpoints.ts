/**
 * Lets a request go on from where the previous request of its conversation had got to, so that old messages are not
 * checked again.
 *
 * What becomes of a message depends on the messages before it, through the values that they hid and the questions that
 * they asked. So a checkpoint holds the whole state after a run of first messages, and serves only a request that begins
 * with exactly those. Remembering each message's findings alone would save a sixth of the time: the rest goes to
 * parsing, making placeholders and rewriting.
 */

import type { PlaceholderTable } from "../engine/placeholders/vault.js";
import type { Caught } from "../engine/record/scrub.js";
import { jsonOf } from "../engine/transcript.js";
import type { Cleaned } from "./history.js";
import { type Content, isModels, type Message } from "./message.js";
import type { SavedSearch } from "./remembered.js";
import type { RunState } from "./state.js";
import type { Earlier } from "./transcript.js";

/** Since the checkpoint, a run may have taken many steps, or other gateways may have served the conversation. */
const MAX_TURNS_BACK = 64;
const ANCHOR_LENGTH = 200;

// Upper estimates of the heap that a checkpoint keeps alive. `bench:gateway` measures the total.
const BYTES_PER_CHECKPOINT = 8192;
const BYTES_PER_MESSAGE = 800;
const BYTES_PER_CHARACTER = 8;
const BYTES_PER_VALUE = 700;

/** How far a walk had got. Nothing changes it once it is made. */
export interface Progress {
  messages: readonly Cleaned[];
  search: SavedSearch;
}

/** The state after the first messages of a conversation, from which another run can go on. */
interface Checkpoint extends Progress {
  table: PlaceholderTable;
  /** What the rules had caught by then, to be kept out of logs. */
  caught: Caught | undefined;
}

/** The checkpoints that one walk through a conversation may use. */
export interface Checkpoints {
  /** The longest one that covers no more than the first `end` messages. */
  find(messages: readonly Message[], end: number): Progress | undefined;
  /** Puts the run into the state of the one that was found. Returns false if that cannot be done. */
  restore(): boolean;
  /** Keeps the run's state, in place of the one that was found. */
  save(progress: Progress): void;
}

/** Returns nothing if the policy may treat the same messages differently from one request to the next. */
export function checkpointsFor(run: RunState, agent: string | undefined, earlier: Earlier): Checkpoints | undefined {
  const { engine, options } = run;
  const { oldMessagesDependOn } = engine;
  // An application's own context may be any object, and may change in place.
  if (oldMessagesDependOn === "anything" || (oldMessagesDependOn === "context" && !options.hasJsonContext))
    return undefined;
  if (earlier.history.length + earlier.transcript.length > 0) return undefined;
  const scope = JSON.stringify([agent, oldMessagesDependOn === "context" ? options.context : undefined]);
  // A checkpoint's table takes the place of the run's, so the run must know nothing yet, and share it with no other.
  const isFresh = !run.toolsCalled && run.calls.size + run.placeholders.size === 0 && !run.outer && !options.vault;
  return isFresh ? new SharedCheckpoints(run, scope) : new OwnCheckpoint(run, scope);
}

/** For a run's later steps. Its table has all that its earlier steps hid, so only the messages need to be kept. */
class OwnCheckpoint implements Checkpoints {
  constructor(
    protected readonly run: RunState,
    protected readonly scope: string,
  ) {}

  find(messages: readonly Message[], end: number): Progress | undefined {
    const progress = this.run.progress.get(this.scope);
    return progress && progress.messages.length <= end && begins(messages, progress) ? progress : undefined;
  }

  restore(): boolean {
    return true;
  }

  save(progress: Progress): void {
    this.run.progress.set(this.scope, progress);
  }
}

/** For the first request of a run, which at the gateway is the only one. */
class SharedCheckpoints extends OwnCheckpoint {
  #found: { key: string; checkpoint: Checkpoint } | undefined;

  override find(messages: readonly Message[], end: number): Progress | undefined {
    for (let turns = 0; end > 0 && turns < MAX_TURNS_BACK; turns++, end = startOfLastReply(messages, end)) {
      const key = this.#keyFor(messages[end - 1]!, end);
      const checkpoint = this.run.engine.checkpoints.get(key) as Checkpoint | undefined;
      if (!checkpoint || !begins(messages, checkpoint)) continue;
      this.#found = { key, checkpoint };
      return checkpoint;
    }
    return undefined;
  }

  override restore(): boolean {
    const { engine, conversation, vault } = this.run;
    const { table, caught, messages, search } = this.#found!.checkpoint;
    if (!engine.recallCaught(conversation, caught)) return false;
    vault.replace(table.copy());
    super.save({ messages, search });
    return true;
  }

  override save(progress: Progress): void {
    super.save(progress);
    const { engine, conversation, placeholders } = this.run;
    const { messages, search } = progress;
    const checkpoint = { messages, search, table: placeholders.copy(), caught: engine.caughtIn(conversation) };
    const key = this.#keyFor(messages.at(-1)!.given, messages.length);
    engine.checkpoints.set(key, checkpoint, bytesOf(checkpoint), this.#found?.key);
  }

  /** Strangers who open with the same words share a conversation's id. The last message keeps their checkpoints apart. */
  #keyFor(last: Message, length: number): string {
    const { engine, options, conversation } = this.run;
    const text = last.kind === "call" ? "" : (last.texts[0] ?? "");
    const anchor = [length, "id" in last && last.id, text.slice(0, ANCHOR_LENGTH), text.slice(-ANCHOR_LENGTH)];
    return engine.notes.keyFor("checkpoint", this.scope, JSON.stringify([options.client?.id, conversation, anchor]));
  }
}

/** Where the model's last reply before `end` begins, or 0. Checkpoints end there, since clients retry and edit the rest. */
export function startOfLastReply(messages: readonly Message[], end: number): number {
  let start = end - 1;
  while (start > 0 && !(isModels(messages[start]!) && !isModels(messages[start - 1]!))) start--;
  return Math.max(start, 0);
}

function begins(messages: readonly Message[], progress: Progress): boolean {
  return progress.messages.every((cleaned, index) => isSame(cleaned, messages[index]!));
}

function isSame({ given, entry }: Cleaned, message: Message): boolean {
  if (given.kind === "call" || message.kind === "call") {
    if (given.kind !== "call" || message.kind !== "call") return false;
    // Arguments may be the application's own object, which it may have changed since. The transcript has them as text.
    const hasSameArgs = typeof given.args === typeof message.args && entry!.content === jsonOf(message.args);
    return given.id === message.id && given.tool === message.tool && hasSameArgs;
  }
  if (given.withheld !== message.withheld) return false;
  for (const key in given) {
    const [one, other]: unknown[] = [given[key as keyof Content], message[key as keyof Content]];
    if (one !== other && !(Array.isArray(one) && isSameList(one, other as unknown[]))) return false;
  }
  return true;
}

function isSameList(one: readonly unknown[], other: readonly unknown[]): boolean {
  return one.length === other.length && one.every((item, index) => item === other[index]);
}

function bytesOf({ messages, table, caught }: Checkpoint): number {
  const characters = messages.reduce((sum, message) => sum + message.characters, caught?.size ?? 0);
  return (
    BYTES_PER_CHECKPOINT +
    BYTES_PER_MESSAGE * messages.length +
    BYTES_PER_CHARACTER * characters +
    BYTES_PER_VALUE * table.size
  );
}
