# SPDX-License-Identifier: GPL-2.0-only
"""An emulated BlueField on stock QEMU, with kernels and perf from Debian."""
