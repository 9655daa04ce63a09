/* SPDX-License-Identifier: GPL-2.0-only */
/* firmware_start and board, the address of the blob, come from the command line. */
ENTRY(start)
SECTIONS
{
	. = firmware_start;
	.text : { *(.text*) *(.rodata*) }
	/* QEMU is slow at stores to a page that holds code. */
	. = ALIGN(65536);
	.data : { *(.data*) *(.bss*) *(COMMON) }
	ASSERT(. <= board, "the firmware runs into the board description")
	/DISCARD/ : { *(.note*) *(.eh_frame*) *(.comment) }
}
