"""Compiled inner loops. A thread writes only its own rows, so results do not depend on the thread count."""
