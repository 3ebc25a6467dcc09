"""Reads the ACP traffic in a log that some other program wrote.

No module here knows a tool's format, except for a few lines on Zed's export. These are the steps:

    scanning   finds the JSON objects in text of any layout
    records    finds the JSON-RPC message in each object, and keeps what was written around it
    layout     learns from the whole file which of those labels name a direction or a connection
    placing    gives each message its connection and its sender, by the protocol's own rules
    log_file   runs the steps, and says in words how the file was read
    judging    hands the messages to the judge, and tells it what the log cannot show
    export     writes them out as a trace
"""
