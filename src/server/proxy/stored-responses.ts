/**
 * With `previous_response_id` or an item reference, a client leaves the history to the provider. The rules need that
 * history, and the provider's copy has the replies as the model wrote them. So the gateway keeps the client's side of
 * each conversation, checks it whole, and refers to the provider's copy only where that equals what it would send.
 */

import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Notes } from "../../engine/notes.js";
import {
  inputOf,
  isMessage,
  isOwnMessage,
  isReference,
  type ModelResponse,
  type ResponsesRequest,
  type WireItem,
  withoutStoredParts,
} from "../../formats/responses/index.js";
import { splitsPair } from "../../text/surrogates.js";
import { without } from "../../text/value/data.js";
import { stringify } from "../../text/value/exact-json.js";
import { HttpError } from "../errors.js";
import { readJson } from "./json.js";
import type { Memory, SealedNotes } from "./memory.js";

const MAX_PIECE_CHARACTERS = 256 * 1024;
/** Responses share the lists that are full, or each would store the name of every piece before it. */
const PIECES_PER_LIST = 32;
/** If none of these matches, the whole history is sent, which is always right. */
const MAX_COPIES = 4;
const DAY_MS = 86_400_000;

/** What is kept under a response's id. */
interface Stored {
  conversation: string;
  /** Its items are JSON, cut into pieces. These name the lists of those pieces' names. */
  lists: string[];
  /** The latest responses of this conversation that the provider holds. */
  copies: Copy[];
  /** A response that hulan has never seen, and that came before these items. */
  root: string | undefined;
}

interface Copy {
  id: string;
  /** How many items the provider holds under that id, and their digest. */
  length: number;
  digest: string;
}

/** What is kept under an item's id: the client's version, and the digest of the provider's. */
interface StoredItem {
  item: WireItem;
  digest: string | undefined;
}

/** The names of the pieces that a gateway has stored. A client that resends its history adds only its end. */
const storedBy = new WeakMap<Notes, LRUCache<string, true>>();

export async function recallResponses(
  request: ResponsesRequest,
  notes: SealedNotes,
): Promise<Memory<ResponsesRequest, ModelResponse>> {
  const storedPieces =
    storedBy.get(notes.notes) ?? new LRUCache<string, true>({ maxSize: 50_000, sizeCalculation: () => 1 });
  storedBy.set(notes.notes, storedPieces);
  const previous = request.previous_response_id || undefined;
  const [json] = previous ? await notes.read([`response ${previous}`]) : [];
  const stored = json === undefined ? undefined : (JSON.parse(json) as Stored);
  const { copies = [], root = stored ? undefined : previous } = stored ?? {};
  const referred = await referredBy(inputOf(request), notes);
  const given = inputOf(request).map((item) => (isReference(item) && referred.get(item.id)?.item) || item);
  const history = stored ? [...(await itemsOf(stored, notes)), ...given] : given;

  return {
    request: stored || referred.size > 0 ? { ...request, input: history, previous_response_id: root } : request,
    conversation: stored?.conversation,

    forUpstream(checked): ResponsesRequest {
      if (!Array.isArray(checked.input)) return checked;
      const items = checked.input;
      const copy = copies.findLast(
        ({ length, digest }) => length <= items.length && digestOf(items.slice(0, length)) === digest,
      );
      const input = withoutUnknownIds(items.slice(copy?.length ?? 0)).map((item) => {
        const isAsHeld = referred.has(item.id) && referred.get(item.id)!.digest === digestOf([item]);
        return isAsHeld ? { type: "item_reference", id: item.id! } : item;
      });
      if (copy) return { ...checked, input, previous_response_id: copy.id };
      return input.length === items.length && input.every((item, index) => item === items[index])
        ? checked
        : { ...checked, input };
    },

    async remember({ conversation, received, written, sent }): Promise<void> {
      if (request.store === false) return;
      const held = sent && written && [...inputOf(sent), ...written.output];
      const copy = held ? [{ id: `${written.id}`, length: held.length, digest: digestOf(held) }] : [];
      const pieces = piecesOf([...history, ...received.output], notes);
      const lists = listsOf([...pieces.keys()], notes);
      const fresh = [...pieces, ...lists].filter(([name]) => !storedPieces.has(name));
      const response: Stored = {
        conversation,
        lists: [...lists.keys()],
        copies: [...copies, ...copy].slice(-MAX_COPIES),
        root,
      };
      const items = received.output.flatMap((item): [string, string][] => {
        const own = written?.output.find(({ id }) => id === item.id);
        const text = stringify({ item, digest: own && digestOf([own]) } satisfies StoredItem);
        return item.id && text.length <= MAX_PIECE_CHARACTERS ? [[`item ${item.id}`, text]] : [];
      });
      await notes.write([...fresh, ...items, [`response ${received.id}`, JSON.stringify(response)]]);
      for (const [name] of fresh) storedPieces.set(name, true);
    },
  };
}

async function referredBy(input: readonly WireItem[], notes: SealedNotes): Promise<Map<WireItem["id"], StoredItem>> {
  const ids = input.filter(isReference).map(({ id }) => id);
  const found = ids.length > 0 ? await notes.read(ids.map((id) => `item ${id}`)) : [];
  return new Map(
    found.flatMap((json, index) => (json === undefined ? [] : [[ids[index], readJson(json) as StoredItem]])),
  );
}

async function itemsOf({ lists }: Stored, notes: SealedNotes): Promise<WireItem[]> {
  const names = await readAll(lists, notes);
  const pieces = await readAll(
    names.flatMap((list) => list.split(" ")),
    notes,
  );
  return readJson(`[${pieces.join("").slice(1)}]`) as WireItem[];
}

async function readAll(names: readonly string[], notes: SealedNotes): Promise<string[]> {
  const texts = await notes.read(names);
  if (!texts.includes(undefined)) return texts as string[];
  throw new HttpError({
    status: 400,
    code: "previous_response_not_found",
    param: "previous_response_id",
    message: "The gateway no longer has all of that conversation.",
    fix: "Send its items in the input.",
  });
}

/**
 * Cuts the items before each turn of the model, and names each piece after all that leads up to it. The names change
 * daily, so that a piece is stored again before it has grown old enough to be deleted.
 */
function piecesOf(items: readonly WireItem[], notes: SealedNotes): Map<string, string> {
  const turns: WireItem[][] = [[]];
  for (const [index, item] of items.entries()) {
    if (index > 0 && isFromModel(item) && !isFromModel(items[index - 1]!)) turns.push([]);
    turns.at(-1)!.push(item);
  }
  const pieces = new Map<string, string>();
  let name = `${Math.floor(Date.now() / DAY_MS)}`;
  for (const ofTurn of items.length > 0 ? turns : []) {
    const turn = `,${stringify(ofTurn).slice(1, -1)}`;
    for (let start = 0, end = 0; start < turn.length; start = end) {
      end = start + MAX_PIECE_CHARACTERS;
      if (end < turn.length && splitsPair(turn, end)) end++;
      const text = turn.slice(start, end);
      name = notes.nameFor(name + text);
      pieces.set(name, text);
    }
  }
  return pieces;
}

function listsOf(names: readonly string[], notes: SealedNotes): Map<string, string> {
  const lists = new Map<string, string>();
  for (let start = 0; start < names.length; start += PIECES_PER_LIST) {
    const list = names.slice(start, start + PIECES_PER_LIST).join(" ");
    lists.set(notes.nameFor(list), list);
  }
  return lists;
}

function isFromModel(item: WireItem): boolean {
  return isMessage(item) ? item.role === "assistant" : !item.type?.endsWith("_output");
}

/** The same for two lists that a model reads alike. A rewrite takes out citations and `logprobs`, which it does not read. */
function digestOf(items: readonly WireItem[]): string {
  const read = items.map((item) => {
    const { content } = item;
    if (!Array.isArray(content)) return item;
    return { ...item, content: content.map((part) => without(part, ["annotations", "logprobs"])) };
  });
  return hash("sha256", stringify(read), "base64url");
}

/**
 * A provider looks an item up by its id. It has never had hulan's own messages, and may not have kept a try that hulan
 * cut short. Such a try ends in an incomplete item, with more of the model's after it, or in a message of hulan's.
 */
function withoutUnknownIds(items: readonly WireItem[]): WireItem[] {
  let isCutShort = false;
  const reversed = items.toReversed().flatMap((item, index, all) => {
    const next = all[index - 1];
    const endsTry = isOwnMessage(item) || (item.status === "incomplete" && next !== undefined && isFromModel(next));
    isCutShort = (item.type === "reasoning" || item.role === "assistant") && (isCutShort || endsTry);
    return isCutShort ? withoutStoredParts([item]) : [item];
  });
  return reversed.reverse();
}
