"""Run one function for a host: python3 -m topohost FILE:FUNCTION [SETTINGS]."""

import os
import sys

# A user's queue.py or json.py must not stand in for the library that the SDK needs.
if sys.path[0] == os.getcwd():
    del sys.path[0]

if sys.argv[1:2] in (["--debug"], ["--step"]):
    from topohost._debug import debug

    debug(sys.argv[2], from_start=sys.argv[1] == "--step")
else:
    from topohost._serve import serve

    serve(sys.argv[1:])
