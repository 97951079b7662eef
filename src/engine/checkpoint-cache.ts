import { AsyncResource } from "node:async_hooks";
import { LRUCache } from "lru-cache";

const MAX_BYTES = 96 * 2 ** 20;
/** A checkpoint holds customers' details, so it does not outlast its conversation for long. */
const MAX_AGE_MS = 15 * 60_000;

/** Holds the checkpoints of the conversations that one revision has lately seen, in memory only. The turn makes them. */
export class CheckpointCache {
  readonly #latest = new LRUCache<string, object>({ maxSize: MAX_BYTES, ttl: MAX_AGE_MS, ttlAutopurge: true });
  /** A timer that is set within a run would keep that run's async context, and so all of the run, in memory. */
  readonly #outsideAnyRun = new AsyncResource("hulan.checkpoints");

  get(key: string): object | undefined {
    return this.#latest.get(key);
  }

  /** If the new checkpoint is too large to keep, the one under `replaces` stays. */
  set(key: string, checkpoint: object, bytes: number, replaces: string | undefined): void {
    if (bytes > MAX_BYTES) return;
    if (replaces !== undefined) this.#latest.delete(replaces);
    this.#outsideAnyRun.runInAsyncScope(() => this.#latest.set(key, checkpoint, { size: bytes }));
  }

  clear(): void {
    this.#latest.clear();
  }
}
