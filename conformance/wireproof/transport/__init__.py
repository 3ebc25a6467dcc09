"""Ways to carry messages to a live peer and back. None of them knows what a message means."""
