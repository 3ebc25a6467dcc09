from wireproof.suites.acp.version_run import PLANS


def only(*scenarios):
    """The options that skip every other scenario, of either version."""
    known = {name for plan in PLANS.values() for name in plan.scenarios}
    assert set(scenarios) <= known
    return [f"--skip={name}" for name in sorted(known - set(scenarios))]
