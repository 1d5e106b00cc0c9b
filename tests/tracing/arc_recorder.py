"""Record which line follows which in one process, with coverage's C tracer and nothing else of that library.

To import coverage, start it and save its database takes more than twice as long as a hook, and the tests start
thousands of hooks and forks. So each process only dumps what the tracer saw, and `measuring.py` does the rest.
"""

import atexit
import marshal
import os
import sys
import threading
from importlib.machinery import ExtensionFileLoader, ModuleSpec

FOLDER_VARIABLE = "ARC_RECORDER_FOLDER"
TRACER_VARIABLE = "ARC_RECORDER_TRACER"
PRODUCT = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "gitnotebook", "")

# This maps each file's path to its arcs, which the tracer packs into integers.
arcs = {}


def load_tracer_alone(path):
    """Load the extension module `coverage.tracer` without the package around it."""
    loader = ExtensionFileLoader("coverage.tracer", path)
    library = loader.create_module(ModuleSpec(loader.name, loader, origin=path))
    loader.exec_module(library)
    return library


def start(folder, library):
    """Trace this process, its threads and its forks. Each process leaves a dump in the folder when it ends."""
    _trace_this_thread(library)
    threading.settrace(lambda *_: _trace_this_thread(library))
    os.register_at_fork(after_in_child=_forget_the_parents_arcs)
    atexit.register(_dump, folder)
    exit_at_once = os._exit

    def dump_and_exit(status):
        try:
            _dump(folder)
        finally:
            exit_at_once(status)

    os._exit = dump_and_exit


def _trace_this_thread(library):
    def disposition_of(path, _frame):
        disposition = library.CFileDisposition()
        disposition.trace = path.startswith(PRODUCT)
        disposition.source_filename = path
        disposition.file_tracer = None
        disposition.has_dynamic_filename = False
        return disposition

    tracer = library.CTracer()
    tracer.data = arcs
    tracer.trace_arcs = True
    tracer.should_trace = disposition_of
    tracer.should_trace_cache = {}
    tracer.file_tracers = {}
    tracer.should_start_context = tracer.switch_context = tracer.concur_id_func = None
    tracer.lock_data = tracer.unlock_data = lambda: None
    tracer.start()


def _forget_the_parents_arcs():
    for seen in arcs.values():
        seen.clear()


def _dump(folder):
    sys.settrace(None)
    # The fault tests count the product's writes by their paths, and pass over a path that is given as bytes.
    path = os.fsencode(os.path.join(folder, os.urandom(8).hex()))
    try:
        with open(path, "wb") as file:
            file.write(marshal.dumps(arcs))
    except OSError:
        return  # A test has limited the size of files, so this process goes unmeasured.
