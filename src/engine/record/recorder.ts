import { detach } from "../../text/detach.js";
import { splitsPair } from "../../text/surrogates.js";
import { MAX_REWRITTEN_BYTES } from "../../text/value/limits.js";
import { readValue } from "../../text/value/read-value.js";
import { wholeText } from "../../text/value/whole-text.js";
import type { CheckRequest, Trace } from "../contract.js";
import type { Decision, Finding } from "../decision.js";
import { findingsOf } from "../evaluate/build-decision.js";
import type { Evidence } from "../evaluate/evaluation.js";
import { CHECK_ERROR, type Hit } from "../evaluate/hit.js";
import { orderedId } from "../id.js";
import { locate } from "./locate.js";
import type {
  CaseSink,
  DecisionRecord,
  LazySpan,
  SpanRecord,
  StoredFinding,
  TraceRecord,
  TraceSink,
  TraceStatus,
} from "./records.js";
import { type CaughtValues, isTooLargeToRecord, type Scrubber, type ValueCopy, WITHHELD } from "./scrub.js";

export const MAX_CONTENT_LENGTH = 8000;
const MAX_NOTE_LENGTH = 2000;
export const FINDINGS_OF_A_KIND = 5;
export const MAX_HOSTS = 20;
const MAX_FINDINGS = 100;
/** About how many bytes a queued record holds, a finding, and a name or a step of a path, apart from their texts. */
const RECORD_BYTES = 2000;
const FINDING_BYTES = 400;
const NAME_BYTES = 32;

/** A finding that is yet to be scrubbed. Its path has an empty string in place of each key. */
interface QueuedFinding {
  finding: Finding;
  /** Absent if the path has no keys, or the finding no `info`. A copy is absent if it must be withheld. */
  keys: { copy: ValueCopy | undefined } | undefined;
  info: { copy: ValueCopy | undefined } | undefined;
  /** Each host as a list of its labels, because a rule that redacts links would take a whole one for a link. */
  hosts?: ValueCopy;
}

type QueuedContent =
  { tooLarge: true } | { tooLarge: false; copy: ValueCopy | undefined; structured: boolean; needsWorker: boolean };

/** All that a check's span needs until it is scrubbed. */
interface QueuedCheck {
  span: SpanRecord;
  record: Omit<DecisionRecord, "findings">;
  findings: readonly QueuedFinding[];
  content: QueuedContent | undefined;
}

/**
 * Turns decisions and the steps of a run into scrubbed records. Scrubbing waits until the sink asks for a record, which
 * may take long if the store is down. To keep the queue's memory bounded, a queued record holds only copies of known
 * size: no closure here may capture a request, a decision or its evidence.
 *
 * No record begins as a spread: in Node 20, one that then gains a field is several times slower to make and to read.
 */
export class Recorder {
  constructor(
    private readonly sink: TraceSink | undefined,
    private readonly cases: CaseSink,
    private readonly scrubber: Scrubber,
    private readonly caught: CaughtValues,
  ) {
    cases.scrub = (text, conversation) => scrubber.value(text, caught.of(conversation));
  }

  pause(): Promise<void> | undefined {
    return this.sink?.pause();
  }

  trace(id: string): Trace | undefined {
    const { sink } = this;
    return sink && { id, run: (run) => this.run(sink, id, run), span: (step) => this.step(sink, id, step) };
  }

  /** `began` is the `performance.now()` at which the check was asked for. */
  decision(decision: Decision, request: CheckRequest, began: number, evidence?: Evidence): void {
    const { id, stage, outcome, revision, action, rule, approval } = decision;
    const { trace, parent, role } = request;
    const { sink, cases } = this;
    const conversation = detach(request.conversation);
    for (const { hits } of evidence?.shadows ?? []) {
      void hits.then((lateFindings) => this.caught.remember(conversation, lateFindings));
    }
    if (!sink && rule === undefined) return;

    const durationMs = performance.now() - began;
    const startedAt = Date.now() - durationMs;
    const tool = detach(request.tool);
    const record: QueuedCheck["record"] = { stage, outcome, revision, action, rule, tool, approval };
    if (role !== undefined && role !== "user") record.role = detach(role);
    if (request.aside) record.aside = true;
    const span: SpanRecord = {
      id,
      startedAt,
      durationMs,
      agent: detach(request.agent),
      conversation,
      kind: "check",
      trace: trace?.id ?? id,
      parent,
      name: stage,
      status: "ok",
      decision: undefined,
      content: undefined,
    };
    const keepsContent = sink?.keepsContent === true || (rule !== undefined && cases.keepsContent);
    const findings = this.queuedFindings(decision.findings, conversation, keepsContent);
    if (keepsContent && evidence) this.addHosts(findings, evidence.hits, conversation);
    const content = keepsContent && evidence ? this.queuedContent(evidence, conversation) : undefined;
    const check = { span, record, findings, content };
    if (sink) {
      const { weight, make, makeInWorker } = this.lazySpan(check, sink.keepsContent);
      const entriesOf = trace ? (made: SpanRecord) => [made] : (made: SpanRecord) => [directTrace(span, outcome), made];
      sink.write(weight, () => makeInWorker?.().then(entriesOf) ?? entriesOf(make()));
      for (const { hits } of evidence?.shadows ?? [])
        void hits.then((lateFindings) => this.lateFindings(sink, span, record, lateFindings));
    }
    if (rule !== undefined)
      cases.notice(decision, this.lazySpan(check, cases.keepsContent), this.lazySpan(check, false));
  }

  private run(sink: TraceSink, id: string, run: Parameters<Trace["run"]>[0]): void {
    const record: TraceRecord = { id, kind: "run", ...run };
    record.agent = detach(run.agent);
    record.conversation = detach(run.conversation);
    record.user = detach(run.user);
    record.tools = run.tools.map(detach);
    sink.write(
      RECORD_BYTES + weightOf([record.agent, record.conversation, record.user]) + weightOf(record.tools),
      () => [record],
    );
  }

  private step(sink: TraceSink, trace: string, { error, ...step }: Parameters<Trace["span"]>[0]): void {
    const span: SpanRecord = { trace, ...step };
    span.name = detach(step.name);
    span.agent = detach(step.agent);
    span.conversation = detach(step.conversation);
    const hasError = error !== undefined && sink.keepsContent;
    const copy = hasError ? this.scrubber.copy(error, this.caught.of(span.conversation)) : undefined;
    sink.write(RECORD_BYTES + weightOf([span.name, span.agent, span.conversation]) + (copy?.weight ?? 0), () => {
      if (!hasError) return [span];
      span.error = cut(textOf(this.scrubber.finishValue(copy, this.caught.of(span.conversation))), MAX_NOTE_LENGTH);
      return [span];
    });
  }

  /** What a shadow rule found after the decision had been made. */
  private lateFindings(
    sink: TraceSink,
    span: SpanRecord,
    { stage, revision, tool }: QueuedCheck["record"],
    hits: Hit[],
  ): void {
    if (hits.length === 0) return;
    const check: QueuedCheck = {
      span: { ...span, id: orderedId(), parent: span.id, durationMs: Date.now() - span.startedAt },
      record: { stage, revision, tool, outcome: "allow", lateFor: span.id },
      findings: this.queuedFindings(findingsOf(hits), span.conversation, sink.keepsContent),
      content: undefined,
    };
    const { weight, make } = this.lazySpan(check, sink.keepsContent);
    sink.write(weight, () => [make()]);
  }

  private queuedContent(evidence: Evidence, conversation: string | undefined): QueuedContent {
    const { root } = evidence.seen;
    if (isTooLargeToRecord(root)) return { tooLarge: true };
    const copy = this.scrubber.copyChecked(evidence, this.caught.of(conversation));
    return {
      tooLarge: false,
      copy,
      structured: root.kind !== "string",
      needsWorker: this.scrubber.needsWorker(evidence.seen),
    };
  }

  private queuedFindings(
    all: readonly Finding[],
    conversation: string | undefined,
    withInfo: boolean,
  ): QueuedFinding[] {
    const caught = this.caught.of(conversation);
    // The rows of a list have their findings under the same keys, which need scrubbing only once.
    const copies = new Map<string, ValueCopy | undefined>();
    const copyOf = (keys: string[]): ValueCopy | undefined => {
      const id = JSON.stringify(keys);
      if (!copies.has(id)) copies.set(id, this.scrubber.copy(keys, caught));
      return copies.get(id);
    };
    return sample(all).map(({ info, ...finding }): QueuedFinding => {
      const keys = finding.path.filter((step) => typeof step === "string");
      const path = finding.path.map((step) => (typeof step === "string" ? "" : step));
      const code = finding.type === CHECK_ERROR ? (info as { code?: string } | undefined)?.code : undefined;
      return {
        finding: { ...finding, path, type: detach(finding.type), ...(code && { info: { code } }) },
        keys: keys.length > 0 ? { copy: copyOf(keys) } : undefined,
        info: withInfo && info !== undefined ? { copy: this.scrubber.copy([info], caught) } : undefined,
      };
    });
  }

  private addHosts(findings: QueuedFinding[], hits: readonly Hit[], conversation: string | undefined): void {
    for (const queued of findings) {
      const { rule, type } = queued.finding;
      if (type !== "url" || queued !== findings.find(({ finding }) => finding.rule === rule)) continue;
      const hosts = new Set(hits.flatMap((hit) => (hit.rule.id === rule && hit.match.hosts) || []));
      const labels = [...hosts].slice(0, MAX_HOSTS).map((host) => host.slice(-MAX_NOTE_LENGTH).split("."));
      if (labels.length > 0) queued.hosts = this.scrubber.copy(labels, this.caught.of(conversation));
    }
  }

  private lazySpan(whole: QueuedCheck, keepsContent: boolean): LazySpan {
    const check = keepsContent ? whole : withoutContent(whole);
    const { span, record, findings, content } = check;
    let weight = RECORD_BYTES + weightOf([span.agent, span.conversation, record.tool, record.role]);
    for (const { finding, keys, info, hosts } of findings) {
      weight += FINDING_BYTES + NAME_BYTES * finding.path.length + weightOf([finding.type]);
      weight += (keys?.copy?.weight ?? 0) + (info?.copy?.weight ?? 0) + (hosts?.weight ?? 0);
    }
    if (content && !content.tooLarge) weight += content.copy?.weight ?? 0;
    const large = content && !content.tooLarge && content.needsWorker ? content.copy : undefined;
    return {
      weight,
      make: () => this.checkSpan(check),
      makeInWorker: large && (() => this.largeCheckSpan(check, large)),
    };
  }

  private async largeCheckSpan(check: QueuedCheck, copy: ValueCopy): Promise<SpanRecord> {
    const { conversation } = check.span;
    const notice = (hits: readonly Hit[]): void => this.caught.remember(conversation, hits);
    const value = await this.scrubber.finishInWorker(copy, () => this.caught.of(conversation), notice);
    return this.checkSpan(check, { value });
  }

  /** `scrubbed` is the content, if a worker has scrubbed it already. */
  private checkSpan(
    { span, record, findings: queued, content }: QueuedCheck,
    scrubbed?: { value: unknown },
  ): SpanRecord {
    // What has been caught since the record was queued goes too.
    const caught = this.caught.of(span.conversation);
    const notice = (hits: readonly Hit[]): void => this.caught.remember(span.conversation, hits);
    const done = new Map<ValueCopy | undefined, unknown>();
    const scrub = (copy: ValueCopy | undefined): unknown => {
      if (!done.has(copy)) done.set(copy, this.scrubber.finish(copy, caught, notice));
      return done.get(copy);
    };
    const findings = queued.map((finding) => scrubbedFinding(finding, scrub));
    const failed = findings.some(({ type, enforced }) => enforced && type === CHECK_ERROR);
    const status = failed ? "error" : record.outcome === "block" ? "blocked" : "ok";
    const decision: DecisionRecord = { ...record, findings };
    if (!content) return { ...span, status, decision };
    if (content.tooLarge) return { ...span, status, decision: { ...decision, altered: "cut" }, content: WITHHELD };

    const text = textOf(scrubbed ? scrubbed.value : scrub(content.copy));
    const checked = content.copy && { value: content.copy.value, text: textOf(content.copy.value) };
    const altered = text.length > MAX_CONTENT_LENGTH ? "cut" : text === checked?.text ? undefined : "scrubbed";
    if (altered) decision.altered = altered;
    if (content.structured) decision.structured = true;
    for (const finding of checked && (altered || content.structured) ? findings : []) {
      const shown = locate(finding, checked!, text);
      if (shown && shown.end <= MAX_CONTENT_LENGTH) finding.shown = shown;
    }
    return { ...span, status, decision, content: cut(text, MAX_CONTENT_LENGTH) };
  }
}

function withoutContent({ span, record, findings }: QueuedCheck): QueuedCheck {
  const bare = findings.map(({ finding, keys }) => ({ finding, keys, info: undefined }));
  return { span, record, findings: bare, content: undefined };
}

function weightOf(names: readonly (string | undefined)[]): number {
  return names.reduce((sum, name) => sum + NAME_BYTES + 2 * (name?.length ?? 0), 0);
}

function scrubbedFinding(
  { finding, keys, info, hosts }: QueuedFinding,
  scrub: (copy: ValueCopy | undefined) => unknown,
): StoredFinding {
  const scrubbed = keys && scrub(keys.copy);
  const left: unknown[] = Array.isArray(scrubbed) ? [...scrubbed] : [];
  const path = finding.path.map((step) =>
    step === "" ? cut(textOf(left.shift() ?? WITHHELD), MAX_NOTE_LENGTH) : step,
  );
  const labels = hosts && scrub(hosts);
  if (Array.isArray(labels)) return { ...finding, path, hosts: labels.map((host: string[]) => host.join(".")) };
  if (!info) return { ...finding, path };
  const text = textOf(scrub(info.copy));
  const isCut = text === WITHHELD || text.length > MAX_NOTE_LENGTH;
  return { ...finding, path, info: isCut ? cut(text, MAX_NOTE_LENGTH) : JSON.parse(text)[0] };
}

const DIRECT_STATUS: Record<Decision["outcome"], TraceStatus> = {
  allow: "ok",
  rewrite: "ok",
  retry: "blocked",
  approval: "paused",
  block: "blocked",
};

function directTrace(span: SpanRecord, outcome: Decision["outcome"]): TraceRecord {
  const { id, startedAt, durationMs, agent, conversation } = span;
  const status = DIRECT_STATUS[outcome];
  return {
    id,
    startedAt,
    durationMs,
    agent,
    conversation,
    kind: "direct",
    status,
    turns: 0,
    inputTokens: 0,
    outputTokens: 0,
    tools: [],
  };
}

function sample(findings: readonly Finding[]): Finding[] {
  const kept: Finding[] = [];
  for (const finding of findings) {
    let alike = 0;
    for (const { rule, type } of kept) if (rule === finding.rule && type === finding.type) alike++;
    if (alike < FINDINGS_OF_A_KIND && kept.push(finding) === MAX_FINDINGS) break;
  }
  return kept;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : wholeText(readValue(value, "prose", MAX_REWRITTEN_BYTES));
}

function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return detach(`${text.slice(0, splitsPair(text, maxLength) ? maxLength - 1 : maxLength)}…`);
}
