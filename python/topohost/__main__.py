"""Run one function for a host: python3 -m topohost FILE:FUNCTION [SETTINGS].

Other arguments go to the topohost command, which pip may have put in a folder that is not on PATH.
"""

import os
import sys

# A user's queue.py or json.py must not stand in for the library that the SDK needs.
if sys.path[0] == os.getcwd():
    del sys.path[0]

if sys.argv[1:2] in (["--debug"], ["--step"]):
    from topohost._debug import debug

    debug(sys.argv[2], from_start=sys.argv[1] == "--step")
elif not {":", "."} & set("".join(sys.argv[1:2])):
    from topohost._command import hand_over

    hand_over(sys.argv[1:])
else:
    from topohost._serve import serve

    serve(sys.argv[1:])
