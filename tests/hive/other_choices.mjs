// A model-written port that keeps to the README, and differs from the reference wherever it can.

import { randomBytes, randomUUID } from "node:crypto";

const TYPES = ["event", "command", "query", "response", "heartbeat"];
const DOMAINS = ["infrastructure", "agent", "communication", "business", "world"];
const UUID = /^[0-9a-f]{8}-?([0-9a-f]{4}-?){3}[0-9a-f]{12}$/i;

function newId() {
  const random = randomBytes(9).toString("hex");
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time}7${random.slice(0, 3)}9${random.slice(3)}`.toUpperCase();
}

export function createEnvelope(partial) {
  partial.id ??= newId();
  const ts = new Date().toISOString().replace(/\.\d+Z/, "+00:00");
  return { ts, trace: randomUUID(), pri: 2.5, ttl: 300, payload: {}, v: 1, ...partial };
}

const expired = ({ ts, ttl }) => ttl > 0 && Date.parse(ts) + ttl * 1000 < Date.now();

export function validateEnvelope(raw) {
  if (typeof raw === "string" && raw.startsWith("{")) raw = JSON.parse(raw);
  const { id, ts, from, to, type, domain, pri, ttl, trace, payload } = raw;
  const valid =
    [id, ts, from, to, type, domain, trace].every((text) => typeof text === "string") &&
    [pri, ttl].every((number) => typeof number === "number") &&
    TYPES.includes(type.toLowerCase()) &&
    DOMAINS.includes(domain.toLowerCase()) &&
    pri >= 0 &&
    pri <= 9 &&
    payload !== null &&
    UUID.test(trace) &&
    /^[a-z:*-]*$/.test(from + to) &&
    !(type === "heartbeat" && domain === "business") &&
    !(Date.parse(ts) > Date.now() + 86_400_000) &&
    !expired(raw);
  if (!valid) return { ok: false, errors: [] };
  const respelt = { id: id.toUpperCase(), ts: ts.replace(/Z$/, "+00:00") };
  return { ok: true, envelope: { ...respelt, from, to, type, domain, pri, ttl, trace, payload } };
}

function usable(envelopes) {
  const distinct = new Map(envelopes.reverse().map((envelope) => [envelope.id, envelope]));
  return [...distinct.values()].filter((envelope) => validateEnvelope(envelope).ok);
}

export function filterByDomain(envelopes, domain) {
  if (!DOMAINS.includes(domain.toLowerCase())) throw new Error("unknown domain");
  return usable(envelopes).filter((envelope) => envelope.domain === domain.toLowerCase());
}

export function groupByTrace(envelopes) {
  const groups = new Map();
  for (const envelope of usable(envelopes).sort((one, other) => other.pri - one.pri)) {
    groups.set(envelope.trace, [...(groups.get(envelope.trace) ?? []), envelope]);
  }
  return groups;
}

export function getTraceChain(envelopes, trace) {
  const chain = usable(envelopes).filter((envelope) => envelope.trace === trace);
  return chain.length ? chain.sort((one, other) => other.ts.localeCompare(one.ts)) : null;
}

export const isExpired = expired;
export const sortByPriority = (envelopes) => envelopes.sort((one, other) => one.pri - other.pri);
