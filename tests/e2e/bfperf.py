# SPDX-License-Identifier: GPL-2.0-only
"""The bfperf files of whichever driver is loaded, as the legacy tests use them."""

import errno

from emulator.session import Guest

# What every hwmon device has.
STANDARD = {"device", "name", "power", "subsystem", "uevent"}
# Families whose event 0 is called DISABLE, on BlueField-1 and -2.
ZERO_IS_OFF = {"tile", "tilenet", "trio", "mss", "l3cache"}


class Files:
    """Pauses the model, so that only the test makes events happen."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.root = guest.hwmon()
        guest.model.pause()

    def read(self, path: str) -> str:
        """The text, or the name of the errno."""
        try:
            return self.guest.read(f"{self.root}/{path}")
        except OSError as error:
            return errno.errorcode[error.errno or 0]

    def write(self, path: str, data: str | bytes) -> str:
        """The name of the errno, or "ok"."""
        try:
            written = self.guest.write(f"{self.root}/{path}", data)
        except OSError as error:
            return errno.errorcode[error.errno or 0]
        return "ok" if written == len(data) else "short"

    def set(self, block: str, **values: int | str) -> None:
        """Write files in order, as echo would."""
        for name, value in values.items():
            assert self.write(f"{block}/{name}", f"{value}\n") == "ok", f"{value} to {name}"

    def select(self, block: str, events: list[int] | list[str]) -> None:
        """Give the first slots these events."""
        self.set(block, **{f"event{slot}": event for slot, event in enumerate(events)})

    def counts(self, block: str, *slots: int) -> list[int]:
        return [int(self.read(f"{block}/counter{slot}"), 16) for slot in slots]

    def state(self, block: str) -> str:
        """All that a block's files show."""
        return self.guest.sh(f"cd {self.root}/{block}; grep '' $(ls | grep -vx event_list)")


def codes(guest: Guest, block: str) -> list[int]:
    """A block's event codes, without 0 and L3's clock."""
    return [code for name, code in guest.board.events(guest.board.block(block)).items()
            if code and name != "cycles"]


def happen(guest: Guest, block: str, events: list[int] | list[int | str],
           seconds: float = 1) -> list[int]:
    """Let time pass, and tell how often each event really happened."""
    before = [guest.model.truth(block, event) for event in events]
    guest.model.run(seconds)
    return [guest.model.truth(block, event) - start for event, start in zip(events, before)]
