"""How a stream changes from one slide to the next."""
