import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { HulanError, messageOf } from "../../errors.js";
import { type PolicyBundle, testsFileOf } from "../../policy/bundle.js";
import { type Endpoint, type Loaded, type LoadOptions, loadBundle, loadFile, loadPolicy } from "../../policy/load.js";
import { readOptionalFile, readTextFile } from "../../policy/read-file.js";
import type { Policy } from "../../policy/rule.js";
import type { PolicyInput } from "../../policy/schema.js";
import { type Poller, poll } from "../../poll.js";
import { PolicyEngine, type SharedState } from "../engine.js";
import type { RevisionStore } from "../guard-store.js";
import { requirePassing } from "./policy-tests.js";

const POLL_MS = 250;

interface Problem {
  code: string;
  message: string;
}

export interface PolicyStatus {
  source: "file" | "store" | "object";
  file?: string;
  revision: string;
  /** For a policy from the store, its place in the history. */
  number?: number;
  /** Why the last good policy is being kept. */
  problem?: Problem;
}

/**
 * Holds the current revision, and replaces it when the policy changes. An invalid edit changes nothing, and is reported
 * once.
 */
export class PolicyReloader {
  engine: PolicyEngine;
  /** Called when the revision changes, and when a problem begins or ends. */
  onChange: ((status: PolicyStatus) => void) | undefined;
  private loadProblem: Problem | undefined;
  private outage: Problem | undefined;
  /** Reloads run one at a time, in order. */
  private queue: Promise<void> = Promise.resolve();
  private poller: Poller | undefined;
  private stopped = false;
  private warmsUp = false;

  private constructor(
    policy: Policy,
    private readonly shared: SharedState,
    /** What this process loads a policy with. */
    readonly options: SourceOptions,
    private origin?: { source: PolicySource; current: Revision },
  ) {
    this.engine = new PolicyEngine(policy, shared);
  }

  static async start(
    named: string | PolicyInput | undefined,
    shared: SharedState,
    { follow, ...options }: SourceOptions & { follow: boolean },
  ): Promise<PolicyReloader> {
    if (named !== undefined && typeof named !== "string") {
      return new PolicyReloader(await loadPolicy(named, options), shared, options);
    }
    const source = named === undefined ? storeSource(shared, options) : new FileSource(named, options);
    const current = await source.load();
    const reloader = new PolicyReloader(current.policy, shared, options, { source, current });
    if (follow) reloader.poller = PolicyReloader.follow(new WeakRef(reloader));
    return reloader;
  }

  /** The reference is weak, so that a guard that was dropped without being closed can be garbage-collected. */
  private static follow(reference: WeakRef<PolicyReloader>): Poller {
    const poller = poll(async () => {
      const reloader = reference.deref();
      if (reloader) await reloader.refresh();
      else void poller.stop();
    }, POLL_MS);
    return poller;
  }

  get status(): PolicyStatus {
    const { source, current } = this.origin ?? {};
    return {
      source: !source ? "object" : source.file === undefined ? "store" : "file",
      file: source?.file,
      revision: this.engine.policy.revision,
      number: current?.number,
      problem: this.outage ?? this.loadProblem,
    };
  }

  /** The texts of the revision in force; a policy given as an object has none. */
  get bundle(): PolicyBundle | undefined {
    return this.origin?.current.bundle;
  }

  /** Warms up the revision in force, and each later one as it is loaded. */
  keepWarm(): void {
    this.warmsUp = true;
    this.engine.warmUp();
  }

  /** Checks the file or the store for a change now. It never rejects. */
  refresh(): Promise<void> {
    return this.enqueue(() => this.loadChanges());
  }

  /**
   * Switches from the file to the store's latest revision. If that cannot be loaded, it rejects and nothing changes.
   */
  moveToStore(): Promise<void> {
    return this.enqueue(async () => {
      const source = storeSource(this.shared, this.options);
      this.switchTo(source, await source.load());
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.poller?.stop();
    await this.queue;
  }

  private enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(async () => {
      const before = this.status;
      await work();
      if (!isDeepStrictEqual(before, this.status)) this.onChange?.(this.status);
    });
    this.queue = done.catch(() => {});
    return done;
  }

  private async loadChanges(): Promise<void> {
    if (!this.origin || this.stopped) return;
    const { source, current } = this.origin;
    try {
      const changed = await source.changed();
      this.outage = undefined;
      if (!changed) return;
    } catch (error) {
      this.outage ??= this.warn(error);
      return;
    }
    try {
      this.switchTo(source, await source.load(current));
    } catch (error) {
      this.loadProblem = this.warn(error);
      return;
    }
    const [revision, previous] = [this.engine.policy.revision, current.policy.revision];
    if (source.file === undefined || revision === previous) return;
    // A policy file must still reload while the store is down, so a failure to write the audit log is ignored.
    this.shared.lease?.policies.noteReload(source.file, revision, previous).catch(() => {});
  }

  private switchTo(source: PolicySource, current: Revision): void {
    // An edit that changes only comments keeps the engine, and with it the cached results of slow checks.
    if (current.policy.revision !== this.engine.policy.revision) {
      this.engine.checkpoints.clear();
      this.engine = new PolicyEngine(current.policy, this.shared);
      if (this.warmsUp) this.engine.warmUp();
    }
    this.origin = { source, current };
    this.loadProblem = undefined;
  }

  private warn(error: unknown): Problem {
    const message = messageOf(error);
    process.emitWarning(`hulan keeps revision ${this.engine.policy.revision} of its policy. ${message}`, {
      code: "HULAN_POLICY_KEPT",
    });
    return { code: error instanceof HulanError ? error.code : "policy_unavailable", message };
  }
}

function storeSource({ lease }: SharedState, options: SourceOptions): StoreSource {
  if (lease) return new StoreSource(lease.policies, options);
  throw new HulanError({
    code: "missing_policy",
    message: "There is no policy.",
    fix: 'Call createGuard({ policy: "hulan.yaml" }).',
  });
}

export type SourceOptions = LoadOptions & { endpoints?: readonly Endpoint[] };

interface Revision extends Loaded {
  /** Its place in the store's history. */
  number?: number;
}

interface PolicySource {
  readonly file?: string;
  /** Whether there is something to load that has not been tried. Rejects if the source cannot be reached. */
  changed(): Promise<boolean>;
  /** `current` is the revision to be replaced, and is absent at start-up. */
  load(current?: Revision): Promise<Revision>;
}

/** How long edited files must rest before they are read: a save can take several writes, and several files. */
const SETTLE_MS = 600;

class FileSource implements PolicySource {
  /** The state of each file when it was last read, or found missing. */
  private tried = new Map<string, string>();
  private seen = { versions: "", since: 0 };
  private readonly path: string;

  constructor(
    readonly file: string,
    private readonly options: LoadOptions,
  ) {
    this.path = resolve(file);
  }

  async changed(): Promise<boolean> {
    const versions = (await Promise.all([...this.tried.keys()].map(versionOf))).join();
    if (versions !== this.seen.versions) this.seen = { versions, since: performance.now() };
    return versions !== [...this.tried.values()].join() && performance.now() - this.seen.since >= SETTLE_MS;
  }

  async load(current?: Revision): Promise<Revision> {
    // Errors at start-up name the file as it was given. Later, the process may have changed its folder.
    const file = current ? this.path : this.file;
    const testsFile = testsFileOf(file);
    this.tried = new Map();
    const note = async (path: string): Promise<string> => {
      this.tried.set(resolve(path), await versionOf(path));
      return path;
    };
    const { policy, bundle } = await loadFile(file, this.options, async (path, encoding) =>
      readTextFile(await note(path), encoding),
    );
    const tests = await note(testsFile).then(readOptionalFile);
    if (current) {
      refuseCutShort(current.bundle, bundle, file);
      await requirePassing(policy, tests, testsFile);
    }
    return { policy, bundle: { ...bundle, tests } };
  }
}

async function versionOf(path: string): Promise<string> {
  return stat(path).then(
    ({ ino, size, mtimeMs, ctimeMs }) => `${ino}:${size}:${mtimeMs}:${ctimeMs}`,
    () => "missing",
  );
}

/**
 * Refuses a file that looks half written. Half a policy may be valid and yet lack rules, and half a word is another
 * word.
 */
function refuseCutShort(before: PolicyBundle, after: PolicyBundle, file: string): void {
  const texts = Object.entries(after.files).map(([name, text]) => [name, text, before.files[name]] as const);
  for (const [name, text, old] of [[file, after.text, before.text] as const, ...texts]) {
    if (typeof old !== "string" || !old.startsWith(text) || old.trim() === text.trim()) continue;
    // Many editors save no final line break, so this is how a file looks once its last lines are deleted.
    if (text.endsWith("\n") || (text !== "" && /[\r\n]/.test(old.charAt(text.length)))) continue;
    throw new HulanError({
      code: "file_cut_short",
      message: `${name} stops in the middle of what it held before, so it looks half written.`,
      fix: "If it is meant to, end it with a line break.",
    });
  }
}

class StoreSource implements PolicySource {
  private tried: number | undefined;
  private fetched: { number: number; bundle: PolicyBundle } | undefined;

  constructor(
    private readonly revisions: RevisionStore,
    private readonly options: SourceOptions,
  ) {}

  /** It fetches the revision too, so that an outage is never taken for a fault in the policy. */
  async changed(): Promise<boolean> {
    const number = await this.revisions.latest();
    if (number === undefined || number === this.tried) return false;
    this.fetched = { number, bundle: await this.revisions.read(number) };
    return true;
  }

  async load(): Promise<Revision> {
    if (!this.fetched && !(await this.changed())) {
      throw new HulanError({
        code: "missing_policy",
        message: "No policy is named, and the store holds none.",
        fix: 'Publish one with "hulan policy push", or name a policy file.',
      });
    }
    const { number, bundle } = this.fetched!;
    this.tried = number;
    this.fetched = undefined;
    return { ...(await loadBundle(bundle, this.options, `revision ${number}`)), number };
  }
}
