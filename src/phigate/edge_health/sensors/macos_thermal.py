"""macOS's own thermal state: nominal, fair, serious or critical, which are levels 0 to 3."""

import ctypes
import sys
from collections.abc import Callable

from phigate.edge_health.sensors.interface import Heat
from phigate.model.errors import Unavailable

_FOUNDATION = "/System/Library/Frameworks/Foundation.framework/Foundation"


class MacThermometer:
    name = "macOS thermal state"
    _state: Callable[[], int]

    def __init__(self) -> None:
        if sys.platform != "darwin":
            raise Unavailable("it needs macOS")
        # Loading Foundation registers NSProcessInfo, and brings the Objective-C runtime with it.
        objc = ctypes.CDLL(_FOUNDATION)
        for lookup in (objc.objc_getClass, objc.sel_registerName):
            lookup.argtypes, lookup.restype = [ctypes.c_char_p], ctypes.c_void_p
        # An object and an NSInteger come back in the same register.
        objc.objc_msgSend.argtypes, objc.objc_msgSend.restype = [ctypes.c_void_p, ctypes.c_void_p], ctypes.c_ssize_t
        info = objc.objc_msgSend(objc.objc_getClass(b"NSProcessInfo"), objc.sel_registerName(b"processInfo"))
        if not info:
            raise Unavailable("Foundation has no NSProcessInfo")
        self._state = lambda: objc.objc_msgSend(info, objc.sel_registerName(b"thermalState"))

    def read(self) -> Heat:
        state = self._state()
        return Heat(state if state in range(4) else None, None)
