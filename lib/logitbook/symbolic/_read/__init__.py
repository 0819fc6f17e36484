"""Typed text to the lines of a derivation. Nothing here proves anything, or evaluates text.

spellings, tokens, syntax     characters to a tree of brackets and scripts, by grammar.lark
script                        which lines are definitions, conditions and steps
letters, known, vocabulary    what each name is, and which names are functions
grouping, calls, operators    what belongs to what; here ambiguity is refused
shapes, inference             which letters are vectors and matrices, and of what size
symbols, building, partials   SymPy expressions, kept as they were typed
reading                       all of these in turn
verdicts                      the checker's answers, which ../_marking.py collects, on the page
"""
