"""The tour that tests a client: all that a legal agent may do, and a few questions to a person.

The tour lies between a reference agent and its client, and needs nothing of the agent but a script.
One step of that script is a request that never reaches the client: the tour takes it as its cue,
talks to the client by itself, and answers when it is done. So it works with an agent of any
version, over any `Link`. It only makes situations arise. The rules in rules/client_tour.py, and
those that it names, judge them from the trace.

    link          the way to the client, and stdio as one such way
    channel       sends requests and waits for their replies, and records both sides
    host          passes the agent's traffic on, and starts the tour at its cue
    scripts       puts the cue into the agent's script, for each version
    stdio_server  serves the agent and its tour on this process's own streams
    remote_server the same, on HTTP and on a WebSocket
    session       the session in which the steps take place
    wire          ids, cuts and long lines
    files         fs/read_text_file and fs/write_text_file
    terminals     terminal/*
    process       whether stderr is read, and whether the agent is left running
    guide         what only a person can see
"""
