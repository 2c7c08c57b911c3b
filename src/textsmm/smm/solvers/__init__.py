"""The two ways to maximise the objective: `fast`, the default, and `newton`, the paper's."""
