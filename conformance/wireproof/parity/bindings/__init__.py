"""How one call travels to the system under test, for each kind of endpoint."""
