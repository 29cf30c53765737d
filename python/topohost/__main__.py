"""Run one function for the host: python3 -m topohost FILE:FUNCTION."""

import os
import sys

# A user's queue.py or json.py must not stand in for the library that the SDK needs.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from topohost._serve import serve

if len(sys.argv) != 2:
    sys.exit("usage: python3 -m topohost FILE:FUNCTION (the host runs this for you)")
serve(sys.argv[1])
