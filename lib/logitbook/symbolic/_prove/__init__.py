"""The rules that earn a tick. docs/derivations.md names each, with its conditions."""
