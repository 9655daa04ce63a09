# SPDX-License-Identifier: GPL-2.0-only
# The guest's helper programs, one to a C file. Run from the top of a copy of the checkout.
FOLDERS := tests/emulator/guest tests/guest
PROGRAMS := $(basename $(wildcard $(FOLDERS:=/*.c)))

install: $(PROGRAMS)
	install $^ tests/emulator/guest/bfsim-recycle $(wildcard tests/guest/*.sh) $(DESTDIR)/usr/bin
	install tests/emulator/guest/init $(DESTDIR)

%: %.c $(wildcard $(FOLDERS:=/*.h))
	$(CC) -O2 -Wall -Wextra -Werror -static -pthread -Itests/emulator/guest -o $@ $< -lm
