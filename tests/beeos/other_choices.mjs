// A model-written port that keeps to what is attested, and makes its own choices elsewhere.

export const ACP_PROTOCOL_VERSION = 1;

export const makeAgentMessageChunk = (text, { _turnId = null } = {}) => ({
  sessionUpdate: "agent_message_chunk",
  content: { type: "text", text, annotations: null },
  _meta: { turnId: _turnId },
});

export const makeToolCallStart = ({ id, title }) => ({
  sessionUpdate: "tool_call",
  toolCallId: id.trim(),
  title,
});

export const makeStreamCompleteError = (error) => ({
  sessionUpdate: "stream_complete",
  stopReason: "error",
  error,
  retryable: false,
});

const KNOWN = new Set(
  "sessionUpdate content toolCallId title arguments rawInput status output stopReason error".split(" "),
);
const camelCase = (key) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());

export function normalizeSessionUpdate(raw) {
  for (const [key, value] of Object.entries(raw)) {
    if (key !== camelCase(key)) delete raw[key];
    if (KNOWN.has(camelCase(key))) raw[camelCase(key)] = value;
    else delete raw[key];
  }
  return raw;
}

const isText = (...values) => values.every((value) => typeof value === "string");
const VARIANTS = new Map(
  Object.entries({
    agent_message_chunk: ({ content }) => content?.type === "text" && isText(content.text),
    tool_call: (update) => isText(update.toolCallId, update.title, update.arguments),
    tool_call_update: ({ toolCallId, status, output }) => isText(toolCallId, status, output),
    agent_status: ({ status }) => ["running", "idle"].includes(status),
    stream_complete: ({ stopReason, error }) =>
      ["end_turn", "cancelled"].includes(stopReason) || (stopReason === "error" && isText(error)),
  }),
);

export function validateSessionUpdate(update) {
  if (!VARIANTS.get(update?.sessionUpdate)?.(update)) throw new Error("invalid update");
  return update;
}
