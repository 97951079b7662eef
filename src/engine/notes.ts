import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { messageOf } from "../errors.js";
import { withTimeout } from "../timeout.js";
import type { TextNotes } from "./guard-store.js";

const MAX_CHARACTERS = 4 * 1024 * 1024;
const KEY_LENGTH = 22;
/** A read that is given up loses what other processes know, so it gets time enough for a busy machine. */
const READ_TIMEOUT_MS = 5000;
/** A slow store must not hold up a conversation. After this long, a write goes on in the background. */
const WRITE_WAIT_MS = 1000;
const WARNING_INTERVAL_MS = 60_000;

/**
 * What hulan knows about texts that it has seen, each under a keyed hash of the text. A note holds no content, and says
 * nothing to anyone who lacks its text. Notes are kept in memory and, if there is a store, shared through it.
 */
export class Notes {
  readonly #secret: string;
  readonly #store: TextNotes | undefined;
  readonly #recent = boundedNotes();
  /** The notes that have not been written to the store yet. */
  readonly #unsaved = boundedNotes();
  #saving: Promise<void> = Promise.resolve();
  #warnedAt = Number.NEGATIVE_INFINITY;

  constructor(secret: string, store: TextNotes | undefined) {
    this.#secret = secret;
    this.#store = store;
  }

  keyFor(purpose: string, scope: string, text: string): string {
    return hash("sha256", this.#secret + JSON.stringify([purpose, scope]) + text, "base64url").slice(0, KEY_LENGTH);
  }

  /** Does not ask the store. */
  recent(key: string): string | undefined {
    return this.#recent.get(key);
  }

  async read(keys: readonly string[]): Promise<Map<string, string>> {
    const missing = keys.filter((key) => !this.#recent.has(key));
    const notes = (await this.#readStored(missing)) ?? new Map<string, string>();
    for (const key of keys) {
      const note = this.#recent.get(key);
      if (note !== undefined) notes.set(key, note);
    }
    return notes;
  }

  async write(notes: ReadonlyMap<string, string>): Promise<void> {
    for (const [key, note] of notes) this.#recent.set(key, note);
    if (!this.#store || notes.size === 0) return;
    for (const [key, note] of notes) this.#unsaved.set(key, note);
    // Writes run one at a time. Each saves every unsaved note, including those that an earlier write failed to save.
    this.#saving = this.#saving.then(() => this.#save()).catch((error) => this.#warn(error));
    await withTimeout(this.#saving, WRITE_WAIT_MS).catch(() => {});
  }

  async #save(): Promise<void> {
    const batch = new Map(this.#unsaved.entries());
    await this.#store!.write(batch);
    for (const [key, note] of batch) if (this.#unsaved.peek(key) === note) this.#unsaved.delete(key);
  }

  async #readStored(keys: readonly string[]): Promise<Map<string, string> | undefined> {
    if (!this.#store || keys.length === 0) return undefined;
    try {
      return await withTimeout(this.#store.read(keys), READ_TIMEOUT_MS);
    } catch (error) {
      this.#warn(error);
      return undefined;
    }
  }

  #warn(error: unknown): void {
    if (Date.now() - this.#warnedAt < WARNING_INTERVAL_MS) return;
    this.#warnedAt = Date.now();
    const message = "hulan cannot reach its store, and knows only what this process has hidden or refused.";
    process.emitWarning(`${message} ${messageOf(error)}`, { code: "notes_unavailable" });
  }
}

function boundedNotes(): LRUCache<string, string> {
  return new LRUCache({ maxSize: MAX_CHARACTERS, sizeCalculation: (note) => note.length + 3 * KEY_LENGTH });
}
