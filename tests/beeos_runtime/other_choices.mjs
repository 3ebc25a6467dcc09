// A JavaScript port that keeps every attested rule, and chooses otherwise wherever we assumed.

import { createHash, randomUUID } from "node:crypto";

class Refusal extends Error {
  code = "NO";
}

function demand(kept, message) {
  if (!kept) throw new Refusal(message);
}

function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (value && typeof value === "object") {
    const member = (key) => `${canonical(key)}:${canonical(value[key])}`;
    return `{${Object.keys(value).sort().map(member)}}`;
  }
  demand(typeof value !== "number" || Number.isFinite(value), "not finite");
  demand(typeof value !== "string" || !/\p{Surrogate}/u.test(value), "a lone surrogate");
  return JSON.stringify(value);
}

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
export const manifestDigest = async (manifest) => sha256(canonical(manifest));
export const runtimeDomainHash = (domain, payload) => sha256(`${domain}\n${canonical(payload)}`);

const LEASE_MS = 20_000;
const after = (generation) => String(BigInt(generation) + 1n);

class LeaseAuthority {
  intents = new Map();

  constructor(options) {
    this.options = options;
  }

  renew(now) {
    this.until = now + LEASE_MS;
    this.token = randomUUID();
    const leaseExpiresAt = new Date(this.until).toISOString();
    return { leaseExpiresAt, runtimeLeaseCredential: this.token };
  }

  register(request, now) {
    demand(request.manifestDigest === this.options.expectedDigest, "wrong manifest");
    const { registrationId, journalStoreId, journalGeneration } = request;
    const [journal, intent] = [{ journalStoreId, journalGeneration }, canonical(request)];
    if (now <= this.until) return { status: "waiting", retryAfterMs: 1000, ...journal };
    const [last, known] = [this.holder, this.intents.get(registrationId)];
    demand(!known || known === intent, "registration_id intent conflict");
    if (last) {
      const store = "journal store change requires owner reset authorization";
      demand(last.journalStoreId === journalStoreId, store);
      const advanced = BigInt(journalGeneration) > BigInt(last.journalGeneration);
      demand(advanced, "journal generation must advance exactly once after lease expiry");
    }
    this.intents.set(registrationId, intent);
    const ids = { leaseId: randomUUID(), runtimeEpoch: String(40 + this.intents.size) };
    this.holder = { ...request, ...ids };
    const times = { issuedAt: new Date(now).toISOString(), heartbeatIntervalMs: 5000 };
    const { instanceId } = this.options;
    return { status: "active", instanceId, ...ids, ...journal, ...times, ...this.renew(now) };
  }

  heartbeat(registrationId, body, now) {
    const claimed = { ...body, registrationId };
    const names = ["registrationId", "leaseId", "handlerIdentity", "runtimeEpoch"];
    const own = names.every((name) => claimed[name] === this.holder?.[name]);
    return own && now <= this.until ? { status: "renewed", ...this.renew(now) } : { status: "fenced" };
  }

  authenticate(token, now) {
    return token === this.token && now <= this.until;
  }
}

class LeaseClient {
  afterMs = 0;
  fenced = 0;

  constructor(request) {
    this.request = request;
  }

  credential() {
    return this.lease?.runtimeLeaseCredential;
  }

  nextCall() {
    const { request, lease, afterMs } = this;
    if (this.stopped) return undefined;
    const body = lease ? { ...lease, handlerIdentity: request.handlerIdentity } : request;
    const call = lease ? "heartbeat" : "register";
    return { call, afterMs, registrationId: request.registrationId, body };
  }

  roll(journalGeneration = after(this.request.journalGeneration)) {
    this.request = { ...this.request, journalGeneration, registrationId: randomUUID() };
  }

  usable(result, now) {
    const own = { ...this.request, status: "active", instanceId: this.request.targetInstanceId };
    const echoes = ["status", "instanceId", "journalStoreId", "journalGeneration"];
    return (
      echoes.every((name) => result[name] === own[name]) &&
      ["leaseId", "runtimeEpoch", "runtimeLeaseCredential"].every((name) => result[name]) &&
      Date.parse(result.leaseExpiresAt) > now
    );
  }

  receive({ result = {}, message = "", unreachable }, now) {
    const hint = (name) => message.match(`${name}=(\\d+)`)?.[1];
    this.misses = unreachable ? this.misses + 1 : 0;
    this.afterMs = 2000;
    if (this.lease) {
      const kept = result.status === "renewed" || (unreachable && this.misses < 3);
      this.lease = kept ? { ...this.lease, ...result } : undefined;
      if (result.status === "expired") this.roll();
    } else if (this.usable(result, now)) this.lease = result;
    else if (result.status === "fenced") this.afterMs = Math.min(30e3 * 2 ** this.fenced++, 300e3);
    else if (message.includes("explicit handoff")) this.afterMs = 65_000;
    else if (message.includes("owner reset")) this.stopped = true;
    else if (message.includes("intent conflict")) this.roll();
    else if (message.includes("must advance")) {
      this.roll(hint("expected") ?? (hint("current") && after(hint("current"))));
    }
    if (this.lease) this.afterMs = this.lease.heartbeatIntervalMs;
  }
}

const REVISION = "2026-07-15.1";
const KINDS = { "mcp/set": "mcp", "skills/install": "skill", "agent/applyTemplate": "blueprint" };

const createResourceBinding = (resource) => ({
  type: KINDS[resource.method],
  op: resource.operationId,
  ref: resource.resourceRef,
  rev: resource.version,
  sha256: resource.digest,
  sizeBytes: resource.size,
  expiresAt: Date.parse(resource.expiresAt) || undefined,
});

function validateResourceBindings(dispatch) {
  const { resourceBindingContractRevision: revision, resourceBindings: bindings } = dispatch;
  if (revision == null) return demand(!bindings?.length, "bindings need a revision");
  demand(revision === REVISION, "unknown revision");
  const type = KINDS[dispatch.method];
  if (!type) return undefined;
  demand(bindings?.length === 1, "one binding is due");
  const { type: kind, op, ref, rev, sha256, sizeBytes, expiresAt, ...rest } = bindings[0] ?? {};
  demand(kind === type && op === dispatch.operationId, "another binding");
  demand(ref && rev && sha256 && expiresAt && (sizeBytes || type !== "skill"), "incomplete");
  return demand(!Object.keys(rest).length && !ref.includes("://"), "barred content");
}

function authorizeRedemption(dispatch, { operationId, kind, resourceRef }, now) {
  validateResourceBindings(dispatch);
  const { op, type, ref, expiresAt } = dispatch.resourceBindings?.[0] ?? {};
  return op === operationId && type === kind && ref === resourceRef && now <= expiresAt + 30_000;
}

class Gateway {
  revisions = new Map();
  sent = new Map();

  advertise(instance, revision) {
    this.revisions.set(instance, revision);
  }

  dispatch(call) {
    const payload = { method: call.method, operationId: call.operationId };
    demand(!this.sent.has(call.operationId), "dispatched already");
    if (this.revisions.get(call.instanceId) === REVISION && KINDS[call.method]) {
      payload.resourceBindingContractRevision = REVISION;
      payload.resourceBindings = [createResourceBinding(call)];
    }
    validateResourceBindings(payload);
    this.sent.set(call.operationId, { type: "runtime_rpc_request", id: randomUUID(), payload });
    return this.redeliver(call.operationId);
  }

  redeliver(operation) {
    return this.sent.get(operation);
  }
}

export const internal = { LeaseAuthority, LeaseClient, Gateway };
export { authorizeRedemption, createResourceBinding, validateResourceBindings };
