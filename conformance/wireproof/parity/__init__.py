"""The parity manifest: a method is a gap until three proofs pass on one commit.

    data (manifest, scenarios, fixtures) -> stage -> plays -> proofs -> evidence -> status

Only `target`, `acp_client` and `service_client` touch the network. The proofs read recorded plays,
and `evidence` alone decides a status.
"""
