"""Code that runs inside the target's own processes. It imports nothing of Wireproof."""
