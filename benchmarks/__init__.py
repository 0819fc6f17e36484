"""Our fits timed beside other libraries'. Run ``python -m benchmarks --help``."""
