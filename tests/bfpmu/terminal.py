# SPDX-License-Identifier: GPL-2.0-only
"""A terminal on the board: tmux."""

from emulator.session import Guest

TMUX = "LC_ALL=C.UTF-8 tmux"


class Terminal:
    def __init__(self, guest: Guest, columns: int, lines: int) -> None:
        self.guest = guest
        guest.sh(f"{TMUX} new-session -d -x {columns} -y {lines} sh \\; set status off \\; "
                 f"resize-window -x {columns} -y {lines}")

    def do(self, script: str, seconds: float = 0.2, colours: bool = False) -> list[str]:
        """The screen, some time after a script in which `t` is tmux."""
        return self.guest.sh(f't() {{ {TMUX} "$@"; }}\n{script}\nsleep {seconds}\n'
                             f"t capture-pane -p{'eN' * colours}").splitlines()

    def type(self, command: str, seconds: float) -> list[str]:
        return self.do(f"t send-keys '{command}' Enter", seconds)

    def press(self, *keys: str) -> list[str]:
        return self.do(f"t send-keys {' '.join(keys)}")

    def resize(self, columns: int, lines: int) -> list[str]:
        return self.do(f"t resize-window -x {columns} -y {lines}", 0.6)
