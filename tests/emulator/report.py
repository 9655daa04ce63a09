# SPDX-License-Identifier: GPL-2.0-only
"""The board that a file of `bfpmu doctor --report` describes, by docs/reference/formats.md.

The file comes from a stranger, and its names reach ASL, modprobe and the console. So each value
is checked as it is taken, and a message quotes one only through ascii().
"""

import json
import os
import re
from collections import Counter
from dataclasses import fields, replace
from typing import Any, NamedTuple, NoReturn

from . import cache
from .abi import ABI
from .blob import RAM_START
from .boards import BOARDS, CRSPACE, FAMILIES, FIXED, Block, Board, Switches, Value
from .model import DENIED

FORMAT, VERSION = "bfpmu-report", 1
MAX_BYTES = 1 << 20
MAX_NAME = 32  # the driver shows no more of a name, and takes no block with a longer one
MAX_HZ = 10**10
PAGE = 0x1000

GENERATIONS = {"MLNXBFD0": 1, "MLNXBFD1": 2, "MLNXBFD2": 3}
TAKEN = ("unused", "open", "closed")
STATUSES = (*TAKEN, "fused-off", "excluded", "ignored", "skipped")
GATES = ("tile_num", "llt_enable", "mss_enable", "apt_enable")
PROPERTIES = ("version", "block_num", "sec_reg_block", *GATES)
PLAIN = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_NAME}}}")
PMU_TYPES = {family.replace("_", ""): family for family in FAMILIES}
ESCAPES = dict(zip("fnrtvae", "\f\n\r\t\v\a\x1b"))
# A card answers access_ns with a time for each block, which no one switch can match.
SWITCHES = {field.name: field.type for field in fields(Switches) if field.name != "access_ns"}


class Damaged(Exception):
    """What is wrong with a file, without its name."""


def _quote(value: object) -> str:
    text = ascii(value)
    return text if len(text) <= 80 else text[:77] + "..."


class Node(NamedTuple):
    """A JSON value, which is None if it is absent, and the way to it."""

    value: Any
    path: str = ""

    def refuse(self, expected: str) -> NoReturn:
        found = "is missing" if self.value is None else f"is {_quote(self.value)}"
        raise Damaged(f"{self.path} {found}, but must be {expected}")

    def members(self) -> dict[str, "Node"]:
        if not isinstance(self.value, dict):
            self.refuse("an object")
        return {key: self.get(key) for key in self.value}

    def get(self, key: str) -> "Node":
        if not isinstance(self.value, dict):
            self.refuse("an object")
        return Node(self.value.get(key), f"{self.path}.{_quote(key)[1:-1]}".lstrip("."))

    def items(self) -> list["Node"]:
        if not isinstance(self.value, list):
            self.refuse("a list")
        return [Node(item, f"{self.path}[{i}]") for i, item in enumerate(self.value)]

    def otherwise(self, default: object) -> "Node":
        return Node(default, self.path) if self.value is None else self

    def number(self, most: int = 2**64 - 1) -> int:
        # Some programs write 2000000000 back as 2e9, which is exact below 2^53.
        exact = type(self.value) is float and self.value.is_integer() and self.value < 2**53
        if not (exact or type(self.value) is int) or not 0 <= self.value <= most:
            self.refuse(f"a whole number from 0 to {most}")
        return int(self.value)

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.refuse("true or false")
        return self.value

    def text(self, pattern: str = "[ -~]*", expected: str = "printable ASCII text") -> str:
        if not isinstance(self.value, str) or not re.fullmatch(pattern, self.value):
            self.refuse(expected)
        return self.value

    def one_of(self, *words: str) -> str:
        return self.text("|".join(words), f"one of {', '.join(words)}")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise Damaged(f"the key {_quote(key)} is there twice")
    return dict(pairs)


def _parse(data: bytes) -> Node:
    if len(data) > MAX_BYTES:
        raise Damaged(f"it is larger than {MAX_BYTES >> 20} MiB, which no report is")
    if not data.strip():
        raise Damaged("it is empty")
    try:
        root = Node(json.loads(data, object_pairs_hook=_unique))
    except json.JSONDecodeError as error:
        if not error.doc.lstrip().startswith("{"):
            raise Damaged(f"it begins with {_quote(error.doc.lstrip()[:30])}, not with '{{'; give "
                          "just the file that 'bfpmu doctor --report FILE' wrote") from None
        cut = error.doc.count("{") > error.doc.count("}")
        advice = "it is cut short" if cut else "if it was pasted into a mail, have it attached"
        raise Damaged(f"bad JSON at line {error.lineno}, column {error.colno} ({error.msg}); "
                      f"{advice}") from None
    except UnicodeDecodeError as error:
        raise Damaged(f"byte {error.start} is not text; if it is packed, unpack it") from None
    except (RecursionError, ValueError):
        raise Damaged("it is nested too deep or has too long a number for a report") from None

    if not isinstance(root.value, dict) or root.value.get("format") != FORMAT:
        raise Damaged(f'it is JSON, but not a report: it lacks "format": "{FORMAT}"')
    version = root.get("version")
    if version.number() > VERSION:
        raise Damaged(f"it is a report of version {version.number()}, and this checkout reads "
                      f"up to {VERSION}; update it")
    if not version.number():
        version.refuse("at least 1")
    return root


def _name(entry: Node) -> str:
    """As the firmware had it. The driver escapes control characters, and cuts a long name short."""
    shown = entry.get("name").text(f"[ -~]{{0,{4 * MAX_NAME}}}",
                                   f"up to {4 * MAX_NAME} printable ASCII characters")
    name = re.sub(r"\\((?!000)0[0-3][0-7]|177|[fnrtvae])",
                  lambda found: ESCAPES.get(found[1]) or chr(int(found[1], 8)), shown)
    unknown = entry.get("pmu").value is None and entry.get("status").value == "skipped"
    return name + "~" if unknown and len(name) == MAX_NAME else name


def _alias(pmu: Node) -> str:
    """The driver makes sense of odd names, so take its word for which block one is."""
    if pmu.value is None:
        return ""
    text = pmu.text(rf"bf_pmc_({'|'.join(PMU_TYPES)})_[0-9]{{1,3}}",
                    "the PMU of a type of block that this checkout knows")
    kind, instance = text.split("_")[2:]
    return PMU_TYPES[kind] + instance


def _block(entry: Node) -> Block:
    """The hardware. The table may give it any size, so it gets a page."""
    status = entry.get("status").one_of(*STATUSES)
    block = Block(_name(entry), 0, PAGE, FIXED, alias=_alias(entry.get("pmu")), forbidden=True)
    if status not in TAKEN:
        return block
    entry.get("name").text(PLAIN.pattern, "a plain name, as the driver took the block")
    if not block.alias and block.family != "clock_measure":
        entry.get("pmu").refuse("there, as the driver took the block")
    kind, clock = entry.get("type").number(CRSPACE), entry.get("clock_hz")
    counters = entry.get("counters").number()
    if kind != FIXED and block.family != "l3cache" and (
            not 0 < counters <= ABI["MAX_COUNTERS"] or kind == CRSPACE and counters % 2):
        entry.get("counters").refuse("a number that the driver takes, as it took the block")
    # The driver can tell that a fixed block is closed only if the firmware refuses it.
    refused = status == "closed" and kind == FIXED
    return replace(block, forbidden=False, type=kind, counters=counters,
                   closed=status == "closed" and not refused, refused=DENIED * refused,
                   still=entry.get("still").otherwise(False).flag(),
                   clock_hz=None if clock.value is None else clock.number(MAX_HZ))


def _description(board: Board, block: Block, entry: Node) -> Value | None:
    """A report has no address. Where one got the block skipped, make one up that will again."""
    words = [entry.get(key) for key in ("size", "counters", "type")]
    if block.forbidden and all(word.value is None for word in words):
        return None
    size, counters, kind = (word.number() for word in words)
    first = next((other for other in board.blocks if not other.forbidden), block)
    base = {
        "impossible address": 0,
        "its region is RAM": RAM_START + (128 << 20),
        "its region overlaps another block's": board.base(first),
        "its region cannot be mapped": 2**60,
        "its region is too small": board.base(block) + (-size % PAGE & ~7),
    }.get(entry.get("reason").otherwise("").text(), board.base(block))
    return base, size, counters, kind


def _switches(root: Node, entries: list[Node], notes: list[str]) -> Switches:
    values: dict[str, Any] = {
        "strict": any(entry.get("refused").otherwise([]).items() for entry in entries)}
    for name, question in root.get("questions").members().items():
        if name not in SWITCHES:
            continue
        answers = [answer.number(1 if SWITCHES[name] is bool else 2**56 - 1)
                   for answer in question.get("answers").otherwise({}).members().values()]
        if answers:
            values[name] = Counter(answers).most_common()[0][0]
        if len(set(map(bool, answers))) > 1:
            notes.append(f"its blocks differ on {name}, and all get {values[name]} here")
    return Switches(**values)


def _monitors(root: Node, entries: list[Node]) -> dict[str, int]:
    """Without the hwmon files, a report has only the monitors that belong to blocks."""
    found = {}
    for entry in entries:
        if entry.get("monitor_hz").value is not None:
            name = "pll_n1" if _alias(entry.get("pmu")).startswith("mss") else "pll_t1"
            found[name] = entry.get("monitor_hz").number(MAX_HZ)
    for name, hz in root.get("clock_monitors").members().items():
        found[name] = hz.otherwise(0).number(MAX_HZ)
    return found


def _entries(root: Node) -> list[Node]:
    blocks = root.get("acpi").get("blocks")
    if blocks.value is None and (problems := root.get("problems").otherwise([]).items()):
        raise Damaged("it has no table of blocks, because the driver was not bound: "
                      + problems[0].get("cause").text()[:300])
    entries = blocks.items()
    if not 1 <= len(entries) <= ABI["MAX_BLOCKS"]:
        raise Damaged(f"it has {len(entries)} blocks, and the model holds 1 to {ABI['MAX_BLOCKS']}")
    return entries


def _board(name: str, root: Node, notes: list[str]) -> Board:
    entries, acpi = _entries(root), root.get("acpi")
    numbers = {key: node.number() for key, node in acpi.get("properties").members().items()
               if key in PROPERTIES}
    if acpi.get("properties").get("block_num").number() < len(entries):
        acpi.get("properties").get("block_num").refuse(f"at least {len(entries)}, as in blocks")
    # Two entries with one name share one property, so they are one block.
    blocks: dict[str, tuple[Block, Node]] = {}
    for entry in entries:
        block = _block(entry)
        blocks.setdefault(block.name, (block, entry))
    unit = root.get("dram_write_unit").otherwise(Board.write_unit)
    if unit.number() not in (32, 64):
        unit.refuse("32 or 64")
    if not root.get("complete").flag():
        notes.append("doctor did not finish it, so only the table is the card's")

    skip = root.get("driver").get("skip").otherwise("").text().split(",")
    table = numbers.get("sec_reg_block")
    controllers, populated = (acpi.get("properties").get(key).otherwise(0).number()
                              for key in ("controllers", "populated_controllers"))
    board = Board(name, GENERATIONS[acpi.get("hid").one_of(*GENERATIONS)],
                  tuple(block for block, _ in blocks.values()),
                  smc_table=None if table is None else table % 2**32,
                  tile_num=numbers.get("tile_num"), llt_enable=numbers.get("llt_enable"),
                  mss_enable=numbers.get("mss_enable"), apt_enable=numbers.get("apt_enable"),
                  switches=_switches(root, entries, notes), write_unit=unit.number(),
                  populated=tuple(int(n < populated)
                                  for n in range(min(controllers, ABI["MAX_BLOCKS"]))),
                  monitors=tuple(_monitors(root, entries).items()),
                  skip=tuple(filter(PLAIN.fullmatch, skip)))
    for block, entry in blocks.values():
        if not block.forbidden and not board.usable(block):
            entry.get("status").refuse("fused-off, going by acpi.properties")
    return replace(board, overrides=(
        *((key, _description(board, *pair)) for key, pair in blocks.items()),
        *((key, numbers.get(key)) for key in PROPERTIES),
        ("block_name", tuple(map(_name, entries)))))


def read(path: str) -> Board:
    shown, notes = ascii(path)[1:-1], list[str]()
    try:
        with open(os.path.expanduser(path), "rb") as file:
            board = _board(os.path.basename(shown), _parse(file.read(MAX_BYTES + 1)), notes)
    except FileNotFoundError:
        raise cache.Error(f"no board or file '{shown}': choose from {', '.join(BOARDS)}, or give "
                          "a file of 'bfpmu doctor --report'") from None
    except OSError as error:
        raise cache.Error(f"{shown}: {error.strerror}") from None
    except Damaged as error:
        raise cache.Error(f"{shown}: {error}") from None
    for note in notes:
        cache.progress(f"{shown}: {note}")
    return board


def argument(text: str) -> Board:
    """The board of --board: one of ours, or else a report's."""
    return BOARDS.get(text) or read(text)
