/** Scans large values in worker threads, so that the thread that serves requests need not. One pool serves all guards. */

import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Piscina } from "piscina";
import { isCostly } from "../../checks/portable.js";
import type { Rule } from "../../policy/rule.js";
import { copyOf } from "../../text/value/plain-value.js";
import type { Failure } from "../evaluate/hit.js";
import type { ParsedValue } from "../evaluate/parsed-value.js";
import type { Scan, ScanTask } from "./scan-task.js";

/** In characters. Tests lower them. */
export const WORKER_LIMITS = {
  /** A value of this length or more goes to a worker. For a costly check, a quarter of it is enough. */
  minLength: 128 * 1024,
  /** With this much waiting for a worker, the queue is full. */
  maxWaiting: 16 * 1024 * 1024,
};

/** There are few, because each holds its own copy of the checks' tables and of a value. */
const THREADS = availableParallelism() > 2 ? 2 : 1;
const WORKER_HEAP_MB = 1024;
/** An idle worker ends after this long, and gives its memory back. */
const IDLE_MS = 30_000;
/** A worker that takes longer over one value is ended. */
const DEADLINE_MS = 120_000;

const WORKER_FAILED: Failure = {
  code: "worker_failed",
  message: "The thread that checked this value ended before it had finished.",
  fix: "Try again, or send less at a time.",
};

export type Scans = ReadonlyMap<Rule, Scan>;

/** Tasks wait here, since Piscina starts no worker for those in its own queue after its last one has died. */
const whenWorkerIsFree = pLimit(THREADS);
let waiting = 0;
let pool: Promise<Piscina<ScanTask, Scan[]>> | undefined;

export function isQueueFull(): boolean {
  return waiting >= WORKER_LIMITS.maxWaiting;
}

/** Whether a worker should scan this value for these rules. Otherwise they all run on the caller's thread. */
export function needsWorker(parsed: ParsedValue, rules: readonly Rule[]): boolean {
  const [{ length }, { minLength }] = [parsed, WORKER_LIMITS];
  if (length < minLength / 4) return false;
  if (!rules.some(({ portable }) => portable && (length >= minLength || isCostly(portable)))) return false;
  // The string that a `toJSON` gave would be read in another way than its copy.
  if (parsed.root.kind === "string" && typeof parsed.root.original !== "string") return false;
  // An application's bundler leaves the worker's file behind.
  return import.meta.url !== undefined && existsSync(workerFile());
}

/**
 * Gives a scan for each of the rules whose check is portable. If the worker dies, each scan has a failure. It rejects only
 * if the caller aborts.
 */
export async function scanInWorker(parsed: ParsedValue, all: readonly Rule[]): Promise<Scans> {
  const rules = all.filter(({ portable }) => portable);
  const { stage, root, syntax, length, previous } = parsed;
  const { signal, definition } = parsed.request;
  const history = previous ? [{ role: previous.role, content: previous.content }] : [];
  waiting += length;
  const scanning = whenWorkerIsFree(async () => {
    waiting -= length;
    signal?.throwIfAborted();
    const task: ScanTask = {
      value: root.kind === "string" ? root.text : copyOf(root),
      syntax,
      stage,
      request: { definition, history },
      rules: rules.map(({ portable, field }) => ({ portable: portable!, field })),
    };
    pool ??= startPool();
    return (await pool).run(task, { signal: AbortSignal.timeout(DEADLINE_MS) });
  }).catch(() => rules.map((): Scan => ({ found: new Int32Array(), kinds: [], failure: WORKER_FAILED })));
  const scans = await unlessAborted(scanning, signal);
  return new Map(rules.map((rule, index) => [rule, scans[index]!]));
}

function workerFile(): URL {
  return new URL("./scan-worker.js", import.meta.url);
}

async function startPool(): Promise<Piscina<ScanTask, Scan[]>> {
  const { Piscina } = await import("piscina");
  const started = new Piscina<ScanTask, Scan[]>({
    filename: workerFile().href,
    minThreads: 0,
    maxThreads: THREADS,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MB },
    // The process's own flags, such as --input-type, may keep a worker from starting.
    execArgv: [],
    recordTiming: false,
  });
  // A worker failed before it took a task. Destroying the pool fails the tasks that wait for it.
  return started.once("error", () => {
    pool = undefined;
    void started.on("error", () => {}).destroy();
  });
}

/** The caller need not wait for the worker. That is left to finish, since starting another takes longer than most scans. */
async function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  signal?.throwIfAborted();
  let abort!: () => void;
  const aborted = new Promise<never>((_resolve, reject) => {
    abort = () => reject(signal!.reason);
  });
  signal?.addEventListener("abort", abort);
  try {
    return await Promise.race([work, aborted]);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
