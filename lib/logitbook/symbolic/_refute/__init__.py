"""Numbers, which can refute a step and never prove it. Nothing here uses the prover."""
