/** Reads a response as it passes, in memory that doesn't grow with it. */
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { objectsOf, parseObject, type Json } from '../engines/json.ts';

const MAX_STRING_BYTES = 2048;
const MAX_PAYLOAD_CHARS = 32 << 20;
const [NEWLINE, QUOTE, BACKSLASH, LETTER_U] = Buffer.from('\n"\\u');

export interface PayloadReader {
  feed(chunk: Buffer): void;
  end(): void;
}

/** Calls back with each event of a stream, or with the whole of a JSON body, whatever the content type says. */
export function createPayloadReader(onPayload: (payload: Json) => void): PayloadReader {
  const shorten = createShortener();
  const decoder = new StringDecoder();
  const events = createParser({
    maxBufferSize: MAX_PAYLOAD_CHARS,
    onEvent({ event, data }) {
      const payload = parseObject(data);
      if (payload) onPayload(event && !payload.type ? { ...payload, type: event } : payload);
    },
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw error;
    },
  });
  let streamed: boolean | null = null;
  let whole = '';
  return {
    feed(chunk) {
      const text = decoder.write(shorten(chunk));
      if (streamed === null && text.trim()) streamed = !/^\s*[[{]/.test(text);
      if (streamed) events.feed(text);
      else whole += text;
      if (whole.length > MAX_PAYLOAD_CHARS) throw new Error('The response is too large to read');
    },
    end() {
      if (streamed) events.feed('\n\n');
      else objectsOf([parseObject(`{"body":${whole.trim()}}`)?.body].flat()).forEach(onPayload);
    },
  };
}

/** Drops the tail of each long JSON string. Usage sits beside the output in one event, however large that is. */
function createShortener(): (chunk: Buffer) => Buffer {
  /** Bytes kept of the string that is open; -1 outside one. */
  let kept = -1;
  /** Bytes left of an escape, which is kept or dropped whole; -1 just after its backslash. */
  let escape = 0;
  let dropping = false;
  let scratch = Buffer.alloc(0);
  return (chunk) => {
    if (scratch.length < chunk.length) scratch = Buffer.alloc(chunk.length);
    let length = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!;
      if (byte === NEWLINE || (byte === QUOTE && escape === 0)) {
        kept = byte === QUOTE && kept < 0 ? 0 : -1;
        escape = 0;
        dropping = false;
      } else if (escape !== 0) {
        escape = escape > 0 ? escape - 1 : byte === LETTER_U ? 4 : 0;
      } else if (kept >= 0) {
        dropping ||= ++kept > MAX_STRING_BYTES;
        if (byte === BACKSLASH) escape = -1;
      }
      if (!dropping) scratch[length++] = byte;
    }
    return scratch.subarray(0, length);
  };
}
