import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 8;

/** Lets other requests run during a long loop. Awaiting a promise that is ready does not. */
export class TimeSlice {
  #end = performance.now() + SLICE_MS;

  constructor(private readonly signal: AbortSignal | undefined) {}

  get isOver(): boolean {
    return performance.now() > this.#end;
  }

  /** Gives the event loop a turn, and starts another slice. It throws if the caller has given up meanwhile. */
  async next(): Promise<void> {
    await nextTurn();
    this.signal?.throwIfAborted();
    this.#end = performance.now() + SLICE_MS;
  }
}
