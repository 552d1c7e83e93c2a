"""Every guess: from a request with parts left open to a resolved problem."""
