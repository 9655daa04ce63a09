# SPDX-License-Identifier: GPL-2.0-only
"""The stress run and the coverage report. docs/development/emulator.md describes both."""
