"""A file for each provider's API: how its requests are read, and how its replies are written."""
