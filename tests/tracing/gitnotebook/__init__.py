"""Start the recorder in a process that a test has started, and then give way to the real package.

This is found first through PYTHONPATH. Python runs no `.pth` file or `sitecustomize` under `-S`, which the hooks use.
"""

import os
import sys
from importlib import import_module

import arc_recorder

sys.path.remove(os.path.dirname(arc_recorder.__file__))
tracer = arc_recorder.load_tracer_alone(os.environ[arc_recorder.TRACER_VARIABLE])
arc_recorder.start(os.environ[arc_recorder.FOLDER_VARIABLE], tracer)
del sys.modules[__name__]
import_module(__name__)
