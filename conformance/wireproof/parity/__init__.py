"""The parity manifest: a method is a gap until three proofs pass on one commit.

A script is a list of calls. It is run twice on fresh state: once wholly over ACP, and once with
the method under test sent to the Service. Each run gives a recording, and the proofs compare them.

    data/       what a team writes (manifest, scenarios, fixtures), and what a recording holds
    bindings/   how one call travels: JSON-RPC, the BeeOS Service API, or REST
    proofs/     pure functions from recordings to results, and from results to a status
    run/        starts and resets the system, runs scripts, and gathers the recordings
    search/     generates further scripts from the written ones, and shrinks those that differ
    authoring/  `parity init` and `parity record`

`job.py` puts these together for `wireproof parity` and the gate.
"""
