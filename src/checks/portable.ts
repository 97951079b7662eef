import type { Check } from "./define.js";
import { harm } from "./harm/index.js";
import { injection } from "./injection/index.js";
import { keywords } from "./keywords.js";
import { pii } from "./pii/index.js";
import { regex } from "./regex.js";
import { secrets } from "./secrets/index.js";
import { urls } from "./urls/index.js";

/**
 * The checks that can run in a worker thread. Each is made from plain options and word lists, scans a value's texts one
 * by one, and reads nothing of the conversation but the message before.
 */
export const PORTABLE_CHECKS: readonly Check[] = [harm, injection, keywords, pii, regex, secrets, urls];

/** All that a worker needs to prepare a rule's check again. */
export interface PortableCheck {
  /** Unique in this process, so that a worker can keep what it has prepared. */
  key: string;
  id: string;
  options: unknown;
  /** The word lists that it read, by name. */
  files: Map<string, string>;
  rule: { hasField?: boolean; targeted?: boolean; readsCalls?: boolean };
}

/** Looking for names and addresses takes many times as long as any other scan. */
export function isCostly({ id, options }: PortableCheck): boolean {
  const { types = [] } = options as { types?: string[] };
  return id === pii.id && (types.includes("name") || types.includes("address"));
}
