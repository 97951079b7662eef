/** The only entry to the turn. An integration supplies a codec and a host, and the turn makes every decision. */

export type { PersonsAnswer } from "./approvals.js";
export { type CheckedRequest, readHistory } from "./check-request.js";
export * from "./codec.js";
export { conversationId, conversationOf, redactedOpening, storedConversationOf } from "./conversation.js";
export { applyEdits, type Edit, type Path } from "./edits.js";
export type { HeldReply, Holding, Host, ModelResult } from "./model-call.js";
export { AS_TEXT, type KnownFields } from "./other-texts.js";
export { Run, type RunEnding } from "./run.js";
export { findSnapshot } from "./saved-snapshots.js";
export { scrubbedCopy } from "./scrub-error.js";
export { parseSnapshot, type RunSnapshot } from "./snapshot.js";
export type { CallDecision, Listener } from "./state.js";
export { type ResultBody, type SessionCall, ToolSession } from "./tool-session.js";
export type { Step } from "./trace.js";
export type { Earlier } from "./transcript.js";
export { sumUsage } from "./usage.js";
