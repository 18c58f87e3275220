"""Finds Chromium and keeps one page open in it, through Playwright."""

import os
import shutil
import sys
import threading
from concurrent.futures import Future
from tempfile import TemporaryDirectory

from phigate.model.errors import Unavailable

SETTING = "PHIGATE_CHROMIUM"
_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Playwright turns off background networking and updates. With these, what is left can reach only loopback.
_OFFLINE = ("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic")
_WEBGPU = ("--enable-gpu", "--enable-unsafe-webgpu")
_VULKAN = ("--enable-features=Vulkan", "--use-angle=vulkan", "--disable-vulkan-surface")


def find_chromium() -> str:
    if named := os.environ.get(SETTING):
        if found := shutil.which(named):
            return found
        raise Unavailable(f"{SETTING} does not name a program; set it to the path of Chromium or Chrome")
    for name in _NAMES:
        if found := shutil.which(name):
            return found
    raise Unavailable(f"Chromium is not on PATH; install it (apt install chromium) or set {SETTING} to its path")


class Chromium:
    """Playwright owns the event loop of the thread that starts it, so it gets a thread of its own."""

    def __init__(self, program: str, url: str, *, webgpu: bool) -> None:
        self._closing = threading.Event()
        started: Future[str] = Future()
        self._thread = threading.Thread(target=self._run, args=(program, url, webgpu, started), daemon=True)
        self._thread.start()
        self.version = started.result()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self, program: str, url: str, webgpu: bool, started: Future[str]) -> None:
        from playwright.sync_api import Error, sync_playwright

        try:
            with TemporaryDirectory(ignore_cleanup_errors=True) as dumps, sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=program,
                    args=[*_OFFLINE, *_gpu_flags(webgpu)],
                    # A crash dump may hold pixels, so it must not join those of the user's own browser.
                    env={**os.environ, "BREAKPAD_DUMP_LOCATION": dumps},
                )
                # A page from `new_page` is inspected: DevTools would copy every tensor to Playwright as base64.
                browser.new_browser_cdp_session().send("Target.createTarget", {"url": url})
                started.set_result(browser.version)
                self._closing.wait()
                browser.close()
        except (Error, OSError):
            pass  # its text may quote the environment
        finally:
            if not started.done():
                remedy = f"check that it runs with --headless, or set {SETTING} to another"
                started.set_exception(Unavailable(f"Chromium did not start; {remedy}"))


def _gpu_flags(webgpu: bool) -> tuple[str, ...]:
    if not webgpu:
        return ("--disable-gpu",)
    return _WEBGPU + _VULKAN if sys.platform == "linux" else _WEBGPU
