"""What a line is made of. The prover, the refuter and the printer share only this."""
