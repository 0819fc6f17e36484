"""Typed text to the lines of a derivation. Nothing here proves anything, or evaluates text.

spellings, tokens, syntax   characters to a tree of brackets and scripts, by grammar.lark
script                      which lines are definitions, conditions and steps
letters, vocabulary         what each name is, and which names are functions
grouping                    how far each operator reaches; here ambiguity is refused
shapes, sizes               which letters are vectors and matrices, and how long
building, reading           SymPy expressions, kept as they were typed
"""
