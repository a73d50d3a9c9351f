/** Google's Gemini API. It takes field names in snake case too, and leaves out counts that are zero. */
import type { Wire } from '../engine.ts';
import { countOf, isObject, objectOf, objectsOf, stringOf, type Json } from '../json.ts';
import { squash } from '../stream.ts';

const PATH = /^\/v1(?:beta|alpha)?\/models\/([\w.-]+):(streamGenerateContent|generateContent|countTokens)$/;
const HOSTED: Record<string, string> = {
  googlesearch: 'web_search',
  googlesearchretrieval: 'web_search',
  urlcontext: 'web_fetch',
  codeexecution: 'code_execution',
};

export const wire: Wire = {
  keyHeaders: (key) => ({ 'x-goog-api-key': key }),

  route(path) {
    const method = PATH.exec(path)?.[2];
    if (!method) return null;
    return method === 'countTokens' ? 'free' : 'inference';
  },

  modelOf: (path) => PATH.exec(path)?.[1] ?? null,

  hostedTools(_path, request) {
    const parts = oneOrMany(request.contents).flatMap((content) => oneOrMany(content.parts));
    return [
      ...oneOrMany(request.tools)
        .flatMap((tool) => Object.keys(tool))
        .filter((key) => squash(key) !== 'functiondeclarations')
        .map((key) => HOSTED[squash(key)] ?? key),
      ...(parts.some((part) => part.fileData ?? part.file_data) ? ['web_fetch'] : []),
    ];
  },

  read(reading, payload) {
    if (isObject(payload.error)) reading.error = payload.error;
    const candidates = objectsOf(payload.candidates);
    reading.model = stringOf(payload.modelVersion) ?? reading.model;
    reading.begun ||= candidates.length > 0;
    reading.finished ||= candidates.some((each) => each.finishReason);
    reading.finished ||= Boolean(objectOf(payload.promptFeedback).blockReason);
    const usage = objectOf(payload.usageMetadata);
    const prompt = countOf(usage.promptTokenCount);
    if (prompt === null) return;
    const thinking = countOf(usage.thoughtsTokenCount) ?? 0;
    reading.begun = true;
    reading.usage = {
      input_tokens: prompt + (countOf(usage.toolUsePromptTokenCount) ?? 0),
      cached_input_tokens: countOf(usage.cachedContentTokenCount) ?? 0,
      cache_write_tokens: 0,
      // Earlier chunks carry running counts.
      output_tokens: reading.finished ? (countOf(usage.candidatesTokenCount) ?? 0) + thinking : null,
      reasoning_tokens: reading.finished ? thinking : null,
    };
  },

  finalStatus: 400,

  errorBody: (code, message) => ({
    error: { code, message, status: code < 500 ? 'FAILED_PRECONDITION' : 'UNAVAILABLE' },
  }),
};

/** The API takes a lone object in place of a list. */
function oneOrMany(value: unknown): Json[] {
  return objectsOf([value].flat());
}
