"""A BeeOS runtime that runs: ACP on a WebSocket and the Service API, over one core.

    acp.py ------+
                 +--> Command --> core.py --> handlers/ --> state.py
    service.py --+
    internal_routes.py: registration, heartbeat, claims and redemption, for a runtime of one's own

The method names and the shapes of operations are the owner's. Most params are not published, so
those here are assumed. `app.make_app` puts it on aiohttp, which nothing else needs to load.
"""

RUNTIME_NAME = "wireproof-reference-runtime"
INSTANCE_ID = "reference"

__all__ = ["INSTANCE_ID", "RUNTIME_NAME"]
