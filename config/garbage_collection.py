"""Keep Python's cycle collector off the objects that a process makes once, at its start."""

import atexit
import gc

# A request makes a few thousand objects and frees nearly all of them, so the default of 700 collects in vain.
COLLECT_AFTER_OBJECTS = 20_000


def collect_seldom() -> None:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    atexit.register(gc.freeze)  # The collections at exit would take a third of a short command's time.


def freeze_existing_objects() -> None:
    gc.collect()
    gc.freeze()
