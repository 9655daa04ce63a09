# SPDX-License-Identifier: GPL-2.0-only
"""Opens a report in Chromium. As a program, it takes the picture of one."""

import argparse
import io
import json
import os
import shutil
from pathlib import Path

from PIL import Image  # type: ignore
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from emulator import cache

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars"]


def program(name):
    path = shutil.which(name)
    if not path:
        raise cache.Error(f"{name} is missing: 'make test-deps' installs it")
    return path


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        # Chromium refuses to start as root with its sandbox.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(service=Service(program("chromedriver")), options=options)

    def open(self, path, width=1280, height=900, scheme="light"):
        self.get("about:blank")
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.prefer(scheme)
        self.requests(), self.errors()
        self.get(Path(path).resolve().as_uri())
        self.settle()

    def prefer(self, scheme):
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def settle(self):
        """The page learns in one frame which charts are on the screen, and draws them after it."""
        self.execute_async_script("""const after = n => n ?
            requestAnimationFrame(() => after(n - 1)) : arguments[0](); after(4)""")

    def requests(self):
        """The addresses that were asked for since the last call, even if that was refused."""
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def errors(self):
        return [entry["message"] for entry in self.get_log("browser")]

    def picture(self):
        self.settle()
        return Image.open(io.BytesIO(self.get_screenshot_as_png())).convert("RGB")


def main():
    parser = argparse.ArgumentParser(description="Take a picture of the top of an HTML report.")
    parser.add_argument("report")
    parser.add_argument("picture")
    parser.add_argument("--width", type=int, default=1280)
    parser.add_argument("--height", type=int, default=900)
    parser.add_argument("--scheme", choices=("light", "dark"), default="light")
    args = parser.parse_args()
    with Browser() as browser:
        browser.open(args.report, args.width, args.height, args.scheme)
        if errors := browser.errors():
            raise cache.Error("\n".join(errors))
        browser.picture().save(args.picture, optimize=True)


if __name__ == "__main__":
    main()
