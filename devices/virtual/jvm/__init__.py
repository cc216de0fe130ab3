"""Real JVMs behind the phone's app processes, so that a debugger has something to attach to."""

from .host import Jvms
from .runtime import Jvm, Program

__all__ = ["Jvm", "Jvms", "Program"]
