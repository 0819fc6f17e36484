"""How the mode is found quickly and in any units. None of it changes the answer."""
