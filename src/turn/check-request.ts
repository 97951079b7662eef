/** Takes a request through the rules: its new messages are decided, and its old ones are cleaned again. */

import type { CheckRequest } from "../engine/contract.js";
import type { Decision } from "../engine/decision.js";
import { MAX_VALUE_BYTES } from "../text/value/limits.js";
import { TimeSlice } from "../time-slice.js";
import { checkpointsFor, startOfLastReply } from "./checkpoints.js";
import type { RequestCodec } from "./codec.js";
import { callOf, pausedCallResult, readApprovals, tellOfApprovals } from "./earlier-approvals.js";
import { applyEdits, type Edit } from "./edits.js";
import { type Checked, History, handled } from "./history.js";
import { editsFor, fingerprintOf, isModels, type Message, messageOf } from "./message.js";
import { withPairedCalls } from "./pairing.js";
import { HiddenAcrossMessages, Unanswered } from "./remembered.js";
import { type RunOptions, RunState, strongestStop } from "./state.js";
import { type Earlier, NOTHING_EARLIER } from "./transcript.js";

export interface RequestDecision<Req> {
  /** The decision that keeps the request from being answered, if there is one. */
  stop: Decision | undefined;
  /** The request as the application should save it: what the model gets, with the originals of pseudonymized values. */
  kept(): Req;
}

export interface CheckedRequest<Req> extends RequestDecision<Req> {
  /** For the model. */
  request: Req;
  /** Present while slow checks are still out. The model may be asked, but nothing may come of it until this passes. */
  final?: Promise<RequestDecision<Req>> | undefined;
  /** How often the model has already spoken since the user last did. */
  turnsSinceUser: number;
  /** What the model is to be told of its approvals, where the request has no earlier turn to hold that. */
  note: string | undefined;
}

export async function checkRequest<Req, Res>(
  run: RunState,
  agent: string | undefined,
  codec: RequestCodec<Req, Res>,
  request: Req,
  earlier: Earlier,
): Promise<CheckedRequest<Req>> {
  run.throwIfAborted();
  const slice = new TimeSlice(run.options.signal);
  const { items, newFrom } = codec.readRequest(request);
  if (slice.isOver) await slice.next();
  const given = items.map(messageOf);
  if (slice.isOver) await slice.next();
  const { messages, shown } = await readApprovals(run, given);
  const unanswered = new Unanswered(run, messages[newFrom - 1]);
  const [refused] = await Promise.all([
    unanswered.refusedAmong(messages.slice(newFrom)),
    run.earlierCalls.open(messages),
  ]);
  // The calls that wait for approval hold restored values, and are cleaned with the history before the model sees them.
  const walked = [...messages, ...shown.map(callOf)];
  const areNew = walked.map((one, index) => (index >= newFrom && !refused.has(one)) || isTooLargeToLeaveOut(one));
  const oldEnd = Math.min(newFrom, areNew.includes(true) ? areNew.indexOf(true) : newFrom);
  const { checked, sent } = await walk(run, agent, earlier, { messages: walked, areNew, oldEnd }, slice);

  const told = await tellOfApprovals(run, agent, shown, sent);
  const added = told.reply
    ? codec.insert(request, items[told.reply.after], [{ kind: "answer", text: told.reply.text }])
    : [];
  checked.length = messages.length;

  const written = (versions: readonly Message[], more: readonly Edit[] = []): Req =>
    applyEdits(request, [
      ...versions.flatMap((version, index) => (version === given[index] ? [] : editsFor(items[index]!, version))),
      ...more,
    ]);
  const decide = async (entries: readonly Checked[]): Promise<RequestDecision<Req>> => {
    const stop = strongestStop(entries.flatMap((entry) => entry.stop ?? []));
    if (stop) await unanswered.noteRefused(messages.filter((_, index) => entries[index]!.stop));
    return { stop, kept: () => written(entries.map(({ kept }) => kept)) };
  };
  const { stop, kept } = await decide(checked);
  if (slice.isOver) await slice.next();
  const forModel = written(told.messages, added);
  if (slice.isOver) await slice.next();
  const isOut = checked.some(({ final }) => final);
  const final = isOut ? handled(Promise.all(checked.map((entry) => entry.final ?? entry)).then(decide)) : undefined;
  return {
    stop,
    kept,
    final,
    note: told.atEnd,
    request: await withPairedCalls(codec, forModel, items, (call) => pausedCallResult(run, agent, call)),
    turnsSinceUser: turnsIn(messages),
  };
}

interface Conversation {
  messages: readonly Message[];
  areNew: readonly boolean[];
  /** The messages before this index are all old. */
  oldEnd: number;
}

/** Checks each message that no checkpoint covers, and leaves a checkpoint for the next request. */
async function walk(
  run: RunState,
  agent: string | undefined,
  earlier: Earlier,
  { messages, areNew, oldEnd }: Conversation,
  slice: TimeSlice,
): Promise<{ checked: Checked[]; sent: Message[] }> {
  const end = startOfLastReply(messages, oldEnd);
  const checkpoints = end > 0 ? checkpointsFor(run, agent, earlier) : undefined;
  const found = checkpoints?.find(messages, end);
  const hidden = await HiddenAcrossMessages.open(run, agent, messages, slice, found?.search);
  const history = new History(run, agent, earlier);
  if (found && hidden.hasSameNotes(found.search) && checkpoints!.restore()) {
    hidden.resume(found.search);
    await history.resume(found.messages, messages);
  }

  const start = history.cleaned.length;
  for (let index = start; index < messages.length; index++) {
    if (slice.isOver) await slice.next();
    // A check that has failed may work the next time.
    if (index === end && index > start && run.placeholders.failures === 0)
      checkpoints?.save({ messages: [...history.cleaned], search: hidden.save() });
    const message = messages[index]!;
    history.add(
      message,
      await hidden.check(index, () => (areNew[index] ? history.checkNew(message) : history.checkOld(message))),
    );
  }
  const checked = history.cleaned.map((one) => one.checked);
  const sent = await hidden.finish(checked.map((entry) => entry.sent));
  history.finish(sent);
  return { checked, sent };
}

/** Reads a conversation that was decided before a pause, so that the calls it waits on are checked in their context. */
export async function recallRequest<Req, Res>(
  run: RunState,
  agent: string | undefined,
  codec: RequestCodec<Req, Res>,
  request: Req,
  earlier: Earlier,
): Promise<void> {
  const messages = codec.readRequest(request).items.map(messageOf);
  const history = new History(run, agent, earlier);
  const hidden = await HiddenAcrossMessages.open(run, agent, messages, new TimeSlice(run.options.signal));
  await run.earlierCalls.open(messages);
  for (const [index, message] of messages.entries()) {
    history.add(message, await hidden.check(index, () => history.checkOld(message)));
    if (message.kind === "input") run.decided.add(fingerprintOf(message));
  }
  history.finish();
}

/**
 * What the rules need of a conversation that hulan had no part in, to check the value that follows it. Its messages
 * lose what is hidden from the model, as a judge may be shown them. None is left out, since the model has read them.
 */
export async function readHistory<Req, Res>(
  options: RunOptions,
  codec: Pick<RequestCodec<Req, Res>, "readRequest">,
  request: Req,
): Promise<CheckRequest> {
  const run = new RunState({ ...options, untraced: true });
  const history = new History(run, options.agent, NOTHING_EARLIER, { onlyHides: true });
  const messages = codec.readRequest(request).items.map(messageOf);
  await run.earlierCalls.open(messages);
  const slice = new TimeSlice(options.signal);
  for (const message of messages) {
    if (slice.isOver) await slice.next();
    history.add(message, await history.checkOld(message.kind === "call" ? message : { ...message, unreadable: [] }));
  }
  history.finish();
  return run.request(options.agent);
}

/** An old message past the size limit gives way to a marker. An agent must not lose its instructions that way. */
function isTooLargeToLeaveOut(message: Message): boolean {
  if (message.kind !== "input" || message.role === "user") return false;
  return message.texts.reduce((bytes, text) => bytes + Buffer.byteLength(text), 0) > MAX_VALUE_BYTES;
}

/** Some clients split one turn into several messages, and a last one from the model is the opening of this very turn. */
function turnsIn(messages: readonly Message[]): number {
  const since = messages.slice(messages.findLastIndex((one) => one.kind === "input" && one.role === "user") + 1);
  return since.filter((message, index) => isModels(message) && !isModels(since[index + 1] ?? message)).length;
}
