/** A guarded tool call: its arguments, its approval, the tool itself, and its result. */

import { isDeepStrictEqual } from "node:util";
import type { CheckRequest } from "../engine/contract.js";
import { approvalFeedback } from "../engine/messages.js";
import { decideCall, type PersonsAnswer, recordAnswer, refusedCall, resumedRecord } from "./approvals.js";
import type { Body, ToolCall } from "./codec.js";
import { supersedeBy } from "./earlier-approvals.js";
import { applyEdits } from "./edits.js";
import { type Content, contentOf, editsOfBody, noticeOf, withheld, withTexts } from "./message.js";
import { keepOriginals } from "./originals.js";
import { readParts } from "./parts.js";
import { scrubByPolicy } from "./scrub-error.js";
import { type CallDecision, type CallRecord, type ProposedCall, type RunState, strongestStop } from "./state.js";
import type { Step } from "./trace.js";

export interface Versions<Kind> {
  /** For the model. */
  sent: Kind;
  /** For the application's history: the same, but with the originals of pseudonymized values. */
  kept: Kind;
}

/** How an adapter runs a tool, and reads what it returns. */
export interface Tool<Output> {
  execute(args: unknown, step: Step): Promise<Output>;
  /** Its paths lead into the output. Absent if that is no result, as when the tool has paused or is a handoff. */
  read(output: Output): Body | undefined;
  /** For a framework that gives the model a thrown error as the result: the text that it would give. */
  errorText?(error: unknown): string;
  /** The framework runs a call only once the application has agreed to it, so that getting here approves it. */
  isApproved?: boolean;
  /** The call began before a pause, under its decision of that time, and now only goes on. */
  begun?: boolean;
  /** The agent that it hands the run to. */
  handoff?: string;
}

export type ToolResult<Output> =
  | ({ status: "done" } & Versions<Output>)
  /** `message` is for the model, in place of a result. */
  | { status: "refused" | "withheld"; message: string }
  /** `text` is present if the rules changed what the model is told of the error. */
  | { status: "failed"; error: unknown; text: Versions<string> | undefined };

export async function callTool<Output>(
  run: RunState,
  agent: string | undefined,
  call: ToolCall,
  tool: Tool<Output>,
): Promise<ToolResult<Output>> {
  const { handoff } = tool;
  const decided = tool.begun ? undefined : await permit(run, agent, { ...call, cannotWait: !!handoff }, tool);
  const step = run.step(handoff ? "handoff" : "tool", { name: handoff ?? call.tool, agent, call: call.id });
  if (decided?.status === "refused") {
    step.end({ status: "blocked" });
    return { status: "refused", message: decided.message };
  }

  const ran = { ...call, args: (decided ?? call).args };
  const check = (given: Content): Promise<Versions<Content>> =>
    checkResult(run, agent, ran, given, { parent: step.id });
  if (decided) await run.earlierCalls.release([ran]);
  let hasReturned = false;
  try {
    const output = await step.telemetry.within(() => tool.execute(ran.args, step));
    hasReturned = true;
    run.throwIfAborted();
    if (handoff) noteRun(run, call);
    const body = tool.read(output);
    const given = body && contentOf(body);
    const { sent, kept } = given ? await check(given) : { sent: undefined, kept: undefined };
    step.end({ status: sent?.withheld ? "blocked" : "ok" });
    if (sent?.withheld) return { status: "withheld", message: sent.texts.join("") };
    const write = (version?: Content): Output =>
      version === given ? output : applyEdits(output, editsOfBody(body!, version!));
    const written = write(sent);
    return { status: "done", sent: written, kept: kept === sent ? written : write(kept) };
  } catch (error) {
    step.end(run.aborted ? { status: "blocked" } : { status: "error", error });
    if (run.aborted || hasReturned || !tool.errorText) throw run.aborted ?? scrubByPolicy(error, run.scrub);
    // The rules judge the error as it was thrown, before it is scrubbed.
    const given = { texts: [tool.errorText(error)], unreadable: [] };
    const { sent, kept } = await check(given);
    const text = sent === given ? undefined : { sent: sent.texts.join(""), kept: kept.texts.join("") };
    return { status: "failed", error: scrubByPolicy(error, run.scrub), text };
  }
}

/**
 * The decision on a call that is about to run. It is the earlier one if the arguments are those that it covered.
 * After a pause there is none, so the rules run again.
 */
export async function checkCall(run: RunState, agent: string | undefined, call: ProposedCall): Promise<CallDecision> {
  run.throwIfAborted();
  const record = run.calls.get(call.id);
  if (record?.decided && !record.ran && covers(record, call)) return record.decided;
  const { key, ref, resumed, needsApproval } = record ?? {};
  const fresh: CallRecord = resumed ? { call, key, ref, resumed, needsApproval } : { call };
  if (record?.reply && !record.ran) {
    fresh.reply = record.reply;
    fresh.reply[fresh.reply.indexOf(record)] = fresh;
  }
  const decided = await decideCall(run, agent, fresh);
  if (!resumed) await supersedeBy(run, [fresh]);
  return decided;
}

/**
 * The same, for a framework that starts a paused call again from its beginning, with what people have said so far.
 * `pause` is the same at each start. `ask` is called if the call waits, and returns any answer to that approval.
 */
export async function checkRestartedCall(
  run: RunState,
  agent: string | undefined,
  call: ToolCall,
  pause: string,
  ask: (waiting: CallDecision & { status: "waiting" }) => PersonsAnswer | undefined,
): Promise<CallDecision> {
  run.throwIfAborted();
  const known = run.calls.get(call.id);
  // No approval covers a second try at a call.
  if (known?.ran) return checkCall(run, agent, { ...call, cannotWait: true });
  const isDecided = known?.decided !== undefined && covers(known, call);
  const record = isDecided ? known : Object.assign(resumedRecord(run, call), { key: `${call.id}@${pause}` });
  // An approval is not claimed before the answer is known, since that may be a no.
  if (!isDecided) await decideCall(run, agent, Object.assign(record, { call: { ...call, claim: false as const } }));
  if (record.decided!.status !== "waiting") return record.decided!;
  const answer = ask(record.decided!);
  if (answer) await recordAnswer(run, record, answer);
  return isDecided && !answer ? record.decided! : decideCall(run, agent, Object.assign(record, { call }));
}

/** The last word on a call that the framework is ready to run. */
async function permit(
  run: RunState,
  agent: string | undefined,
  call: ProposedCall,
  { isApproved }: Tool<unknown>,
): Promise<CallDecision> {
  let decided = await checkCall(run, agent, call);
  const record = run.calls.get(call.id)!;
  // What was said of a paused call has been passed on already.
  if (decided.status === "waiting" && isApproved && !record.resumed) {
    await recordAnswer(run, record, { approved: true });
    decided = await decideCall(run, agent, record);
  }
  if (decided.status !== "waiting") return decided;
  const decision = { ...run.engine.refuse(decided.decision), feedback: approvalFeedback("unavailable") };
  run.awaited.delete(decided.approval);
  run.report(decision);
  record.decided = refusedCall(run, call, decision);
  return record.decided;
}

/** Finds a call that is yet to run, for the tools that a framework invokes without an id. */
export function findCall(run: RunState, tool: string, args: unknown): ToolCall {
  const matching = [...run.batch, ...run.calls.values()].filter((made) => !made.ran && covers(made, { tool, args }));
  const record = matching.find(({ decided }) => decided?.status === "run" && decided.approved) ?? matching[0];
  return { id: record?.call.id ?? `${tool}_${run.calls.size}`, tool, args };
}

/** Decides on what a tool returned, or on the text of its error. `call.args` are those that it ran with. */
export async function checkResult<Kind extends Content>(
  run: RunState,
  agent: string | undefined,
  call: ToolCall,
  result: Kind,
  details: CheckRequest,
): Promise<Versions<Kind>> {
  const claimed = run.calls.get(call.id)?.ref?.approval;
  const request = run.request(agent, { tool: call.tool, call: call.id, claimed, args: call.args, ...details });
  const record = noteRun(run, call);
  // A result with no text is checked too: a rule may be about the tool alone, and its approval has to end.
  const { texts, early } = await readParts(
    result.texts.length > 0 ? result.texts : [""],
    async (value) => ({ provisional: await run.engine.check("tool_output", value, request) }),
    { structured: true },
  );
  const decisions = [...early, ...result.unreadable.map((what) => run.engine.unchecked("tool_output", what, request))];
  for (const decision of decisions) run.report(decision);

  const stop = strongestStop(decisions);
  if (!stop) {
    const sent = withTexts(result, texts.slice(0, result.texts.length));
    return { sent, kept: keepOriginals(run.placeholders, result, sent, "data", early) };
  }
  if (stop.action === "abort") run.abort(stop);
  record.withheld = stop;
  const notice = withheld(result, noticeOf(stop));
  return { sent: notice, kept: notice };
}

/** Notes that a tool has run, whatever it returned. */
function noteRun(run: RunState, call: ToolCall): CallRecord {
  const record: CallRecord = run.calls.get(call.id) ?? { call };
  run.calls.set(call.id, record);
  record.ran = true;
  // Until the first history has been read, its calls are counted with it.
  if (run.toolsCalled) run.earlierCalls.add(call);
  run.toolsCalled?.push(call.tool);
  return record;
}

function covers({ call, decided }: CallRecord, { tool, args }: Omit<ToolCall, "id">): boolean {
  return call.tool === tool && (sameArgs(call.args, args) || (decided !== undefined && sameArgs(decided.args, args)));
}

/** Frameworks parse arguments and write them out again, so spacing does not count. */
function sameArgs(one: unknown, other: unknown): boolean {
  if (typeof one !== "string" || typeof other !== "string" || one === other) return isDeepStrictEqual(one, other);
  try {
    return isDeepStrictEqual(JSON.parse(one), JSON.parse(other));
  } catch {
    return false;
  }
}
