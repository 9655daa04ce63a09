# SPDX-License-Identifier: GPL-2.0-only
"""Booted guests, kept stopped between tests because a boot costs more than most tests."""

from dataclasses import replace

from . import cache
from .machine import Setup
from .session import Guest

KEPT = 6  # each holds some 500 MB


class Pool:
    def __init__(self) -> None:
        self._idle: list[Guest] = []

    def take(self, setup: Setup, fresh: bool = False) -> Guest:
        fitting = [guest for guest in self._idle if guest.board.asl == setup.board.asl
                   and replace(guest.setup, board=setup.board) == setup]
        if fresh or not fitting:
            return Guest(setup)
        guest = fitting[-1]
        guest.machine.ask("cont")
        self._idle.remove(guest)
        if guest.board != setup.board:
            guest.become(setup.board)
            guest.forget()
        return guest

    def give_back(self, guest: Guest, discard: bool = False) -> list[str]:
        """Return the guest's problems, those of unloading included. If any, it is not taken."""
        try:
            if not discard:
                guest.recycle()
        except cache.Error as error:
            return [f"cleaning up after the test: {error}", guest.last_words()]
        if problems := guest.problems():
            return problems
        if discard:
            guest.close()
            return []
        guest.forget()
        guest.machine.ask("stop")
        self._idle.append(guest)
        if len(self._idle) > KEPT:
            self._idle.pop(0).close()
        return []

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
