// Turns a JavaScript module's exports into the ops of the `beeos-runtime` suite.
//
// An export is looked for on the module, then on its `internal` namespace. The scripts only carry
// values from one of the module's answers to its next call; they decide nothing.

const plain = (exports, name) => exports.function(name, `internal.${name}`);

const method = (exports, owner, name, ...args) => exports.call(exports.member(owner, name), ...args);

function maker(exports, name) {
  const Class = exports.value(name, `internal.${name}`);
  return (...args) => exports.call(() => new Class(...args));
}

function accepted(exports, answer) {
  if (answer === false) throw new exports.Refused("returned false");
  return true;
}

function constant(exports, name) {
  const value = exports.value(name);
  return () => value;
}

function verdict(exports, name) {
  const check = plain(exports, name);
  return async (...args) => accepted(exports, await check(...args));
}

function ofJsonText(exports, name) {
  const compute = exports.function(name, ...(name === "domainHash" ? ["runtimeDomainHash"] : []));
  return (...args) => compute(...args.slice(0, -1), JSON.parse(args.at(-1)));
}

// The module spells each described resource itself, so no member name of ours is forced.
function ofDispatch(exports, name) {
  const check = verdict(exports, name);
  const spell = plain(exports, "createResourceBinding");
  const binding = async ({ smuggle, ...resource }) => ({
    ...exports.snapshot(await spell(resource)),
    ...smuggle,
  });
  return async ({ resources, ...dispatch }, ...rest) => {
    if (resources) dispatch.resourceBindings = await Promise.all(resources.map(binding));
    return check(dispatch, ...rest);
  };
}

async function attempt(exports, action) {
  try {
    return { result: exports.snapshot(await action()) };
  } catch (error) {
    if (!(error instanceof exports.Refused)) throw error;
    return { refused: error.message, code: error.code ?? null };
  }
}

function leaseAuthority(exports) {
  const create = maker(exports, "LeaseAuthority");
  return async (setup, steps) => {
    const authority = await create(setup.options);
    const leases = new Map();
    let now = setup.startMs;
    let expiry = now;
    const call = (name, ...args) => method(exports, authority, name, ...args, now);
    const noted = (name, sent, result) => {
      if (["active", "renewed"].includes(result?.status)) {
        leases.set(name, { ...leases.get(name), ...sent, ...exports.snapshot(result) });
        // An expiry that cannot be read is for the suite to report.
        expiry = Date.parse(leases.get(name).leaseExpiresAt) || expiry;
      }
      return result;
    };
    const moves = {
      async register(step) {
        const request = { ...setup.request, ...step.with };
        delete request[step.without];
        return noted(request.registrationId, request, await call("register", { ...request }));
      },
      async heartbeat(step) {
        const { leaseId, handlerIdentity, runtimeEpoch } = leases.get(step.of) ?? {};
        const body = { leaseId, handlerIdentity, runtimeEpoch, ...step.with };
        return noted(step.of, {}, await call("heartbeat", step.as ?? step.of, body));
      },
      async authenticate(step) {
        const credential = leases.get(step.of)?.runtimeLeaseCredential ?? "unissued";
        return accepted(exports, await call("authenticate", credential));
      },
      wait(step) {
        now = Math.max(now, expiry + step.pastExpiryMs);
      },
    };
    const outcomes = [];
    for (const step of steps) {
      outcomes.push({ ...(await attempt(exports, () => moves[step.do](step))), atMs: now });
    }
    return outcomes;
  };
}

function leaseClient(exports) {
  const create = maker(exports, "LeaseClient");
  return async (request, answers, now) => {
    const client = await create(request);
    const seen = async () =>
      exports.snapshot({
        credential: (await method(exports, client, "credential", now)) ?? null,
        next: (await method(exports, client, "nextCall")) ?? null,
      });
    const states = [await seen()];
    for (const { thenWaitMs = 0, ...answer } of answers) {
      if (states.at(-1).next === null) break;
      await method(exports, client, "receive", answer, now);
      now += thenWaitMs;
      states.push(await seen());
    }
    return states;
  };
}

function gateway(exports) {
  const create = maker(exports, "Gateway");
  return async (steps) => {
    const subject = await create();
    const take = async (name, ...args) => {
      const answer = await method(exports, subject, name, ...args);
      // What `advertise` returns is free. It may be the gateway itself, which JSON cannot hold.
      return name === "advertise" ? null : answer;
    };
    const outcomes = [];
    for (const step of steps) {
      outcomes.push(await attempt(exports, () => take(...step)));
    }
    return outcomes;
  };
}

const BUILDERS = [
  [ofJsonText, ["manifestDigest", "domainHash", "runtimeHashPreimage"]],
  [constant, ["RUNTIME_METHODS", "RUNTIME_HASH_DOMAINS", "CAPABILITY_OF", "BUSINESS_ERRORS"]],
  [plain, ["identityPreimage", "signRegistration", "signHeartbeat"]],
  [plain, ["httpPreimage", "signHttpRequest", "createResourceBinding", "requestHashes"]],
  [verdict, ["admitRegistration", "verifyProof", "verifyHttpRequest", "acceptRegistrationResult"]],
  [verdict, ["checkDispatchFence", "validateDeliveries"]],
  [verdict, ["validateServiceRequest", "validateBusinessError", "validateOperationTarget"]],
  [verdict, ["validateOperationSnapshot", "validateOperationEvent"]],
  [ofDispatch, ["validateResourceBindings", "authorizeRedemption"]],
  [leaseAuthority, ["runLeaseAuthority"]],
  [leaseClient, ["runLeaseClient"]],
  [gateway, ["runGateway"]],
];

export const OPS = Object.fromEntries(
  BUILDERS.flatMap(([build, names]) =>
    names.map((name) => [`beeos-runtime.${name}`, (exports) => build(exports, name)]),
  ),
);
