# SPDX-License-Identifier: GPL-2.0-only
# The modules are built for one kernel, as DKMS is not part of RHEL. Choose it with
# --define 'kver RELEASE'. SIGN_KEY and SIGN_CERT in the environment sign them.

%{!?kver: %global kver %(uname -r)}
%{!?kdir: %global kdir /lib/modules/%{kver}/build}

# Stripping a module would take its signature off.
%global debug_package %{nil}
%global __strip /bin/true

Name:           bluefield-pmu
Version:        2.0.0
Release:        1%{?dist}
Summary:        NVIDIA BlueField SoC performance counters for Linux perf
License:        GPL-2.0-only
Source0:        bluefield-pmu-%{version}.tar.gz
ExclusiveArch:  aarch64
BuildRequires:  gcc make json-c-devel ncurses-devel zlib-devel

%description
A Linux perf driver for the counters of NVIDIA BlueField DPUs, and its tool.

%package -n kmod-bluefield-pmu-%{kver}
Summary:        BlueField performance counter driver for Linux %{kver}
Requires(post): kmod
Requires(postun): kmod

%description -n kmod-bluefield-pmu-%{kver}
Makes each cache, memory and PCIe counter block of a BlueField DPU a perf PMU.
From the next boot on, it drives the device in place of mlxbf-pmc.

%package tools
License:        GPL-2.0-only AND (GPL-2.0-only OR MIT)
Summary:        Bandwidths and hit rates from BlueField performance counters

%description tools
bfpmu shows the memory, cache and I/O traffic of a BlueField DPU, live or as
CSV, JSON and Prometheus text. It also records that, and reports on recordings.

%prep
%setup -q

%build
%make_build KDIR=%{kdir} modules tools

%install
make install KDIR=%{kdir} DESTDIR=%{buildroot} PREFIX=%{_prefix}

%post -n kmod-bluefield-pmu-%{kver} -f packaging/how-to-switch
/sbin/depmod %{kver}
[ "$(uname -r)" = %{kver} ] || exit 0
set -- bluefield_pmu

%postun -n kmod-bluefield-pmu-%{kver} -f packaging/how-to-switch
[ ! -f /lib/modules/%{kver}/modules.dep ] || /sbin/depmod %{kver}
[ "$1" = 0 ] && [ "$(uname -r)" = %{kver} ] || exit 0
set -- mlxbf_pmc

# A service runs only once the operator enables it. An upgrade restarts it.
%preun tools
[ "$1" != 0 ] || systemctl disable --now bfpmu-prometheus bfpmu-flight >/dev/null 2>&1 || :

%posttrans tools
[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload && systemctl try-restart bfpmu-prometheus bfpmu-flight || :

%files -n kmod-bluefield-pmu-%{kver}
%license LICENSE
/lib/modules/%{kver}/extra/bluefield-pmu
/usr/lib/modprobe.d/bluefield-pmu-first.conf

%files tools
%license LICENSE tools/LICENSE.MIT
%doc CHANGELOG.md docs/*
%{_bindir}/bfpmu
%{_datadir}/bash-completion/completions/bfpmu
%{_datadir}/bfpmu
%{_includedir}/bfpmu.h
%{_mandir}/man1/bfpmu.1*
%{_prefix}/lib/systemd/system/bfpmu-flight.service
%{_prefix}/lib/systemd/system/bfpmu-prometheus.service
