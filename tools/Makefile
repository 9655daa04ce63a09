# SPDX-License-Identifier: GPL-2.0-only
# Builds bfpmu, in O if that is given. Needs the headers of json-c, ncurses and zlib.

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
LDLIBS ?= -ljson-c -lz -lncursesw -ltinfo -lm

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
INCLUDEDIR ?= $(PREFIX)/include
# Python's own directories depend on its version and the distribution, so a package chooses one.
PYTHONDIR ?= $(DATADIR)/bfpmu
UNITDIR ?= $(PREFIX)/lib/systemd/system

# Includes name their directory, as in "util/util.h", hence -I.
OWN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Wall -Wextra -Wshadow -Wmissing-prototypes \
	      -Wno-unused-parameter -Wno-missing-field-initializers
OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out examples/%,$(sort $(wildcard */*.c report/*/*.c))))

PROGRAM := $(DESTDIR)$(BINDIR)/bfpmu
MANUAL := $(DESTDIR)$(DATADIR)/man/man1/bfpmu.1
COMPLETION := $(DESTDIR)$(DATADIR)/bash-completion/completions/bfpmu
SHARED := $(DESTDIR)$(DATADIR)/bfpmu
DASHBOARD := $(SHARED)/grafana-dashboard.json
ALERTS := $(SHARED)/bfpmu-alerts.yml
HEADER := $(DESTDIR)$(INCLUDEDIR)/bfpmu.h
MODULE := $(DESTDIR)$(PYTHONDIR)/bfpmu.py
EXPORTER := $(DESTDIR)$(UNITDIR)/bfpmu-prometheus.service
FLIGHT := $(DESTDIR)$(UNITDIR)/bfpmu-flight.service

.PHONY: all install uninstall clean

all: $(O)/bfpmu

$(O)/bfpmu: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)

# The assembler reads the data files, which link-time optimisation would put off until too late.
$(O)/metric/builtin.o: $(wildcard data/*.json)
$(O)/report/format/html.o: $(wildcard report/page/*)
$(O)/metric/builtin.o $(O)/report/format/html.o: override CFLAGS += -fno-lto

install: all
	install -D -m 755 $(O)/bfpmu "$(PROGRAM)"
	install -D -m 644 bfpmu.1 "$(MANUAL)"
	install -D -m 644 completion.bash "$(COMPLETION)"
	install -D -m 644 include/bfpmu.h "$(HEADER)"
	install -D -m 644 python/bfpmu.py "$(MODULE)"
	install -D -m 644 monitoring/grafana-dashboard.json "$(DASHBOARD)"
	install -D -m 644 monitoring/bfpmu-alerts.yml "$(ALERTS)"
	install -D -m 644 monitoring/bfpmu-prometheus.service "$(EXPORTER)"
	install -D -m 644 monitoring/bfpmu-flight.service "$(FLIGHT)"
	sed -i 's|=/usr/bin/bfpmu |=$(BINDIR)/bfpmu |' "$(EXPORTER)" "$(FLIGHT)"

uninstall:
	rm -f "$(PROGRAM)" "$(MANUAL)" "$(COMPLETION)" "$(DASHBOARD)" "$(ALERTS)"
	rm -f "$(HEADER)" "$(MODULE)" "$(EXPORTER)" "$(FLIGHT)"
	! test -d "$(SHARED)" || rmdir --ignore-fail-on-non-empty "$(SHARED)"

clean:
	rm -f $(O)/bfpmu $(OBJECTS) $(OBJECTS:.o=.d)
