/** Runs in a worker thread: reads a large value, and scans it with some checks. */

import { LRUCache } from "lru-cache";
import type { Check, HistoryMessage, Match, PrepareContext, Stage } from "../../checks/define.js";
import { PORTABLE_CHECKS, type PortableCheck } from "../../checks/portable.js";
import { MAX_REWRITTEN_BYTES } from "../../text/value/limits.js";
import { NumberList } from "../../text/value/number-list.js";
import { readValue, type Syntax } from "../../text/value/read-value.js";
import { type FieldPath, select, textsAndListsOf } from "../../text/value/tree.js";
import { type Failure, failureOf, matchesOf } from "../evaluate/hit.js";
import { CheckContext, ParsedValue } from "../evaluate/parsed-value.js";

export interface ScanTask {
  value: unknown;
  syntax: Syntax;
  stage: Stage;
  /** What the checks may read of the request. The history holds the latest message at most. */
  request: { definition?: boolean; history?: HistoryMessage[] };
  rules: { portable: PortableCheck; field: FieldPath | undefined }[];
}

/** What one rule's check found. Both threads read the value into the same tree, so a position names a node in either. */
export interface Scan {
  /**
   * Numbers pass between threads far quicker than objects, so each match is these six:
   * 1. an index into the nodes that the rule's field selects
   * 2. an index into the `textsAndListsOf` that node
   * 3. an index into that, if it is a list of numbers
   * 4. the start, or -1 if the match is about the whole text
   * 5. the end, or -1
   * 6. an index into `kinds`
   */
  found: Int32Array;
  /** The different matches, without their offsets. */
  kinds: Match[];
  /** Why the check did not get to the end. */
  failure?: Failure;
}

interface Prepared {
  check: Check;
  state: unknown;
}

const preparedByKey = new LRUCache<string, Prepared>({ max: 100 });

/** Gives a scan for each rule, in order. */
export default async function scanTask({ value, syntax, stage, request, rules }: ScanTask): Promise<Scan[]> {
  const parsed = new ParsedValue(stage, readValue(value, syntax, MAX_REWRITTEN_BYTES), request);
  const scans: Scan[] = [];
  for (const { portable, field } of rules) scans.push(scan(await prepare(portable), field, parsed));
  return scans;
}

async function prepare({ key, id, options, files, rule }: PortableCheck): Promise<Prepared> {
  let prepared = preparedByKey.get(key);
  if (!prepared) {
    const check = PORTABLE_CHECKS.find((each) => each.id === id)!;
    const context = { ...rule, readFile: async (name: string, _option: string) => files.get(name)! } as PrepareContext;
    prepared = { check, state: await check.prepare!(options, context) };
    preparedByKey.set(key, prepared);
  }
  return prepared;
}

function scan({ check, state }: Prepared, field: FieldPath | undefined, parsed: ParsedValue): Scan {
  const found: number[] = [];
  const kinds: Match[] = [];
  const kindIndexes = new Map<string, number>();
  const indexOf = (kind: Match): number => {
    const key = JSON.stringify(kind);
    if (!kindIndexes.has(key)) kindIndexes.set(key, kinds.push(kind) - 1);
    return kindIndexes.get(key)!;
  };
  const controller = new AbortController();
  try {
    (field ? select(parsed.root, field).nodes : [parsed.root]).forEach((selected, target) => {
      (field ? textsAndListsOf(selected) : parsed.textsAndLists).forEach((textOrList, text) => {
        for (const node of textOrList instanceof NumberList ? textOrList.numbers() : [textOrList]) {
          const result = check.scan(node.text, state, new CheckContext(parsed, controller, node));
          // `word` is named because it is a getter, which a copy would leave out.
          for (const { start = -1, end = -1, word, ...rest } of matchesOf(result, node.text))
            found.push(target, text, node.index, start, end, indexOf({ word, ...rest }));
        }
      });
    });
    return { found: Int32Array.from(found), kinds };
  } catch (error) {
    return { found: Int32Array.from(found), kinds, failure: failureOf(error) };
  }
}
