"""A pickle names the module of each class. These are the ones that version 0.1.0 used."""

import sys

from logitbook._support import basis, summaries
from logitbook.linear._solver import coordinates

sys.modules["logitbook.linear.basis"] = basis
sys.modules["logitbook.linear.solve"] = coordinates
sys.modules["logitbook.linear.summary"] = summaries
