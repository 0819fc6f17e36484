"""Check the equations and numbers in a chapter's text against what its cells define and compute."""
