# SPDX-License-Identifier: GPL-2.0-only
"""Signed modules under lockdown. The key that the kernel was built with plays an enrolled one."""

import pytest

import checkout
from checkout import make, modinfo, new_key
from emulator import kernels

pytestmark = pytest.mark.slow
KERNEL = "6.12-rt"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return checkout.copy(tmp_path_factory.mktemp("source"))


def install(source, root, *arguments, **options):
    """make's output, and the installed modules' contents by name."""
    output = make(source, "install-modules", f"DESTDIR={root}", *arguments,
                  kernel=kernels.get(KERNEL), **options)
    return output, {path.stem: path.read_bytes() for path in root.rglob("*.ko")}


def test_lockdown_admits_only_the_trusted_key(source, tmp_path, boot):
    certs = kernels.get(KERNEL).kdir / "certs"
    trusted = [f"SIGN_KEY={certs}/signing_key.pem", f"SIGN_CERT={certs}/signing_key.x509"]
    # Not from the command line: that would also refuse the board's ACPI table.
    guest = boot(kernel=KERNEL, load="ib_core", fresh=True)
    guest.write("/sys/kernel/security/lockdown", "integrity")

    def load_all(key):
        _, modules = install(source, tmp_path / "root", *key)
        assert len(modules) == 4
        for name, data in modules.items():
            guest.write(f"/tmp/{name}.ko", data)
        return [guest.run(f"insmod /tmp/{name}.ko").status == 0 for name in sorted(modules)]

    assert not any(load_all([]))
    assert not any(load_all(new_key(tmp_path, "stranger")))
    assert "unsigned module loading is restricted" in guest.dmesg()
    assert not guest.pmus()
    assert all(load_all(trusted))

    guest.model.pause()
    event = guest.perf.open("bf_pmc_mss_0/skylib_ddn_tx_flits/")
    before = guest.model.truth("mss0", "skylib_ddn_tx_flits")
    guest.model.run(2)
    assert event.count() == guest.model.truth("mss0", "skylib_ddn_tx_flits") - before > 0


def test_a_bad_key_leaves_the_installed_modules(source, tmp_path):
    key, certificate = new_key(tmp_path, "mine")
    _, signed = install(source, tmp_path / "root", key, certificate)
    assert {modinfo(path, "signer") for path in tmp_path.rglob("*.ko")} == {"mine"}

    for bad in ("SIGN_KEY=absent", new_key(tmp_path, "other")[0]):
        output, modules = install(source, tmp_path / "root", bad, certificate, fails=True)
        assert "Cannot sign with the key" in output
        assert modules == signed
