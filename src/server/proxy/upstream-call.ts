import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { ChoiceEvent, ReadOptions, WireFormat, WireRequest } from "../../formats/wire.js";
import { type Data, isData, parsedOrText } from "../../text/value/data.js";
import { brokenReply, errorInSuccess, invalidReply } from "./failures.js";
import { readJson } from "./json.js";
import type { Head, Transfer } from "./upstream.js";

export interface CallOptions extends ReadOptions {
  /** How many choices were asked for. Any others are dropped unread. */
  choices: number;
  streamed: boolean;
  /** Awaited before each read, so that a slow client slows the upstream down. */
  pace(): Promise<void> | undefined;
}

type Reader<Res extends Data> = Pick<
  WireFormat<WireRequest, Res>,
  "route" | "errorIn" | "readWhole" | "readEvent" | "usageAfter"
>;

interface Slot {
  /** The events that its reader has yet to take; absent once the reader has left. */
  events: Data[] | undefined;
  state: ChoiceEvent["state"];
}

/** The upstream, like Ollama, made fewer choices than it was asked for. */
export const NO_CHOICE = invalidReply("has no message");

const MAX_EVENT_CHARACTERS = 32 * 1024 * 1024;
/** Events may be held until the reply has been checked, and each wraps a few characters in a few hundred. */
const MAX_STREAM_CHARACTERS = 128 * 1024 * 1024;

/** One call of the upstream. Each of its choices has a reader of its own, and the call lasts as long as any of them. */
export class UpstreamCall<Res extends Data> {
  head: Head | undefined;
  /** The whole reply, or the latest event. */
  latest: Data | undefined;
  usage: Data | undefined;
  streamed = false;
  readonly #slots: Slot[];
  readonly #opening: Promise<void>;
  #whole: (Res | undefined)[] = [];
  readonly #decoder = new TextDecoder();
  readonly #messages: EventSourceMessage[] = [];
  #parser: ReturnType<typeof createParser> | undefined;
  #reading: Promise<void> | undefined;
  #size = 0;
  #complete = false;
  #failure: unknown;

  constructor(
    private readonly transfer: Transfer,
    private readonly format: Reader<Res>,
    private readonly options: CallOptions,
  ) {
    this.#slots = Array.from({ length: options.choices }, () => ({ events: [], state: "unseen" }));
    this.#opening = this.#open();
  }

  /** One choice, as a reply or as events that have no other. It is given up when the signal aborts. */
  async choice(index: number, signal: AbortSignal): Promise<{ response: Res } | { events: AsyncIterable<Data> }> {
    signal.addEventListener("abort", () => {
      this.#slots[index]!.events = undefined;
      if (!this.#complete && this.#slots.every(({ events }) => !events)) this.transfer.cancel();
    });
    await this.#opening;
    if (this.streamed) return { events: this.#eventsOf(this.#slots[index]!) };
    const response = this.#whole[index];
    if (!response) throw NO_CHOICE;
    return { response };
  }

  async #open(): Promise<void> {
    const { transfer, format, options } = this;
    this.head = await transfer.head();
    const { isJson } = await transfer.successHead();
    this.streamed = options.streamed && !isJson;
    if (!this.streamed) {
      this.#whole = this.#parse(await transfer.readAll(), (value) => format.readWhole(value, options));
      this.#complete = true;
      return;
    }
    this.#parser = createParser({
      maxBufferSize: MAX_EVENT_CHARACTERS,
      onEvent: (message) => isHeartbeat(message) || this.#messages.push(message),
      onError: ({ type, field, value }) => {
        if (type === "max-buffer-size-exceeded") throw invalidReply("has an event larger than 32 MB");
        // llama.cpp has written its errors in a field of their own.
        if (field === "error") this.#messages.push({ event: "error", data: value ?? "" });
      },
    });
  }

  /** What came before a failure is still handed out, since it may hold a reason to block. */
  async *#eventsOf(slot: Slot): AsyncGenerator<Data> {
    while (slot.events) {
      if (slot.events.length > 0) for (const event of slot.events.splice(0)) yield event;
      else if (this.#failure) throw this.#failure;
      else if (!this.#complete) {
        this.#reading ??= this.#readMore();
        await this.#reading;
      } else if (slot.state === "unseen") throw NO_CHOICE;
      else return;
    }
  }

  async #readMore(): Promise<void> {
    try {
      await this.options.pace();
      const bytes = await this.transfer.read();
      // Some servers leave out the blank line after their last event.
      this.#parser!.feed(bytes ? this.#decoder.decode(bytes, { stream: true }) : "\n\n");
      if (this.#messages.length > 0) this.transfer.noteProgress();
      for (const message of this.#messages.splice(0)) {
        if (message.data.startsWith("[DONE]")) this.#complete = true;
        else if (message.data) this.#distribute(message);
        if (this.#complete) return this.transfer.linger();
      }
      if (bytes) return;
      if (!this.latest) throw invalidReply("is not a stream of events");
      if (this.#slots.some(({ events, state }) => events && state === "begun")) throw brokenReply();
      this.#complete = true;
    } catch (error) {
      this.#failure = error;
    } finally {
      this.#reading = undefined;
    }
  }

  #distribute({ event: name, data }: EventSourceMessage): void {
    const { format, options } = this;
    this.#size += data.length;
    if (this.#size > MAX_STREAM_CHARACTERS) throw invalidReply("is a stream too large to hold");
    if (name === "error") {
      const given = parsedOrText(data);
      const body = isData(given) ? (format.errorIn(given) ?? { error: given }) : { error: { message: data } };
      throw errorInSuccess(this.head!, body);
    }
    for (const { choice, event, state } of this.#parse(data, (value) => format.readEvent(value, options))) {
      const slot = this.#slots[choice];
      this.#complete ||= state === "closed";
      if (!slot?.events) continue;
      slot.events.push(event);
      if (state !== "unseen" && slot.state !== "finished") slot.state = state;
    }
  }

  #parse<Read>(source: Buffer | string, read: (value: Data) => Read | undefined): Read {
    let value: unknown;
    try {
      value = readJson(source);
    } catch {
      throw invalidReply("is not JSON");
    }
    // Once a server has sent its status, or where it is careless, an error comes as a success.
    const error = isData(value) && this.format.errorIn(value);
    if (error) throw errorInSuccess(this.head!, error);
    const result = isData(value) && read(value);
    if (!result) throw invalidReply(`is not in the format of /v1${this.format.route}`);
    this.latest = value as Data;
    this.usage = this.format.usageAfter(this.latest, this.usage);
    return result;
  }
}

/** Most servers keep a stream alive with comments, and some with events. */
function isHeartbeat({ event, data }: EventSourceMessage): boolean {
  return event
    ? /^(?:ping|keep-?alive|heartbeat)$/i.test(event)
    : /^\{\s*"type":\s*"(?:ping|keepalive)"[^{]*\}$/.test(data);
}
