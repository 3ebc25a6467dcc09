"""The reference's gateway and clients against each other, in any order of events."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from wireproof.suites.beeos_runtime.scripts import INSTANCE, START_MS, registration
from wireproof_reference.beeos_runtime.internal import (
    CURRENT_MANIFEST_DIGEST,
    LeaseAuthority,
    LeaseClient,
    RegistrationConflict,
)

RIVAL = st.sampled_from([0, 1])


class Rivals(RuleBasedStateMachine):
    """Two runtimes share one journal, and any answer may be lost on its way back."""

    def __init__(self):
        super().__init__()
        self.now, self.authority = START_MS, LeaseAuthority({"instanceId": INSTANCE})
        request = registration(CURRENT_MANIFEST_DIGEST) | {"targetInstanceId": INSTANCE}
        self.clients = [
            LeaseClient(request | {"registrationId": name, "handlerIdentity": name})
            for name in "ab"
        ]

    def answer(self, call):
        try:
            if call["call"] == "register":
                return {"result": self.authority.register(call["body"], self.now)}
            name = call["registrationId"]
            return {"result": self.authority.heartbeat(name, call["body"], self.now)}
        except RegistrationConflict as conflict:
            return {"httpStatus": 409, "message": str(conflict)}

    @rule(rival=RIVAL, lost=st.booleans())
    def call(self, rival, lost):
        answer = self.answer(self.clients[rival].next_call())
        self.clients[rival].receive({"unreachable": True} if lost else answer, self.now)

    @rule(milliseconds=st.sampled_from([1, 15_000, 59_999, 60_000]))
    def wait(self, milliseconds):
        self.now += milliseconds

    @invariant()
    def one_runtime_at_most_holds_a_credential_and_it_works(self):
        held = [token for client in self.clients if (token := client.credential(self.now))]
        assert len(held) <= 1
        for token in held:
            assert self.authority.authenticate(token, self.now).expires_ms > self.now

    def comes_to_hold(self, rival):
        client = self.clients[rival]
        for _ in range(8):
            self.now += client.next_call()["afterMs"]
            client.receive(self.answer(client.next_call()), self.now)
        return client.credential(self.now)

    def teardown(self):
        """One runtime may be fenced for good, but the instance is never left without any."""
        assert self.comes_to_hold(0) or self.comes_to_hold(1)


TestRivals = Rivals.TestCase
TestRivals.settings = settings(max_examples=40, stateful_step_count=25)
