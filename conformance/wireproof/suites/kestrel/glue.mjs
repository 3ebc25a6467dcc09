// Turns a JavaScript module's constants and event consumer into ops of the `kestrel` suite.

const CONSTANTS = [
  "RUNNER_HEALTH_VERSION",
  "RUNNER_COMMAND_CONTRACT_VERSION",
  "RUNNER_EVENT_CONTRACT_VERSION",
  "RUNNER_RUN_STREAM_EVENT_TYPES",
  "RUNNER_CAPABILITIES",
  "EXECUTION_PROTOCOL_VERSION",
  "RUNNER_SERVICE_NAME",
];

const constant = (name) => (exports) => {
  const value = exports.value(name);
  return () => value;
};

async function drain(events) {
  const passedOn = [];
  for await (const event of events) passedOn.push(event);
  return passedOn;
}

export const OPS = {
  ...Object.fromEntries(CONSTANTS.map((name) => [`kestrel.${name}`, constant(name)])),

  "kestrel.consumeRunnerEvents"(exports) {
    const consume = exports.function("consumeRunnerEvents");
    // A generator refuses only while it is drained, so that too is the module's own code.
    return async (events) => exports.call(drain, await consume(events));
  },
};
