"""Run one function for a host: python3 -m topohost FILE:FUNCTION [SETTINGS]."""

import os
import sys

# A user's queue.py or json.py must not stand in for the library that the SDK needs.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from topohost._serve import serve

serve(sys.argv[1:])
