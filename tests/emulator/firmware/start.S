/* SPDX-License-Identifier: GPL-2.0-only */
/* Entry to EL2: at power-on, at CPU_ON and on a trap. */
#define MAX_CPUS	16
#define STACK_SHIFT	13

	.macro	set_stack
	mrs	x2, mpidr_el1
	and	x2, x2, #MAX_CPUS - 1
	add	x2, x2, #1
	ldr	x3, =stacks
	add	x3, x3, x2, lsl #STACK_SHIFT
	mov	sp, x3
	.endm

	.macro	each_pair, op
	\op	x0, x1, [sp]
	\op	x2, x3, [sp, #16]
	\op	x4, x5, [sp, #32]
	\op	x6, x7, [sp, #48]
	\op	x8, x9, [sp, #64]
	\op	x10, x11, [sp, #80]
	\op	x12, x13, [sp, #96]
	\op	x14, x15, [sp, #112]
	\op	x16, x17, [sp, #128]
	\op	x18, x19, [sp, #144]
	\op	x20, x21, [sp, #160]
	\op	x22, x23, [sp, #176]
	\op	x24, x25, [sp, #192]
	\op	x26, x27, [sp, #208]
	\op	x28, x29, [sp, #224]
	.endm

	.text
	.global	start, start_secondary, vectors
start:
	set_stack
	bl	boot
	eret

start_secondary:
	set_stack
	bl	boot_secondary
	eret

	.balign	2048
vectors:
	.rept	8
	b	crash
	.balign	128
	.endr

	/* Synchronous, from the guest. Slot 31 stands for the zero register. */
	sub	sp, sp, #256
	each_pair stp
	stp	x30, xzr, [sp, #240]
	mov	x0, sp
	bl	trap
	b	1f
	.balign	128
	.rept	7
	b	crash
	.balign	128
	.endr

1:	each_pair ldp
	ldr	x30, [sp, #240]
	add	sp, sp, #256
	eret

	.bss
	.balign	16
stacks:
	.space	MAX_CPUS << STACK_SHIFT
