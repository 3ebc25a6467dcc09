"""A scripted language model on loopback, so that an agent can be judged with no key and no luck.

The caller starts a `server.ScriptedModel`, and launches the agent in `surroundings` that point at
it. For each turn it adds a script, a list of the steps in `script`, and gets a marker to put in its
prompt. When a request arrives, the file in `apis` for that provider reads it into the neutral form
of `request`. `playbook` finds the marker and chooses the part of the script that is due, `tools`
turns its tool steps into calls of the agent's own tools, and `delivery` sends it in the provider's
format. All that the model was sent and all that it said comes out as `events`.

Nothing here knows the protocol that the agent speaks to its client.
"""
