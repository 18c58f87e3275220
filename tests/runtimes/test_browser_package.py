"""Installing the npm package, with a script standing in for npm."""

import base64
import hashlib
import io
import shlex
import tarfile

import pytest
from support.tiers import need_modules

from phigate.model.errors import Unavailable


@pytest.fixture
def package(tmp_path, monkeypatch):
    need_modules("platformdirs")
    from phigate.runtimes.browser import package

    monkeypatch.setattr(package, "package_folder", lambda: tmp_path / "cache é" / "package")
    monkeypatch.setenv("PATH", str(tmp_path))
    return package


def fake_npm(folder, script):
    (folder / "npm").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "npm").chmod(0o755)


@pytest.fixture
def archive(package, tmp_path):
    path = tmp_path / f"{package.NAME}-{package.VERSION}.tgz"
    with tarfile.open(path, "w:gz") as packed:
        for name in (*package.FILES, "unused.js"):
            member = tarfile.TarInfo(f"package/dist/{name}")
            member.size = len(name)
            packed.addfile(member, io.BytesIO(name.encode()))
    fake_npm(tmp_path, f"/bin/cp {shlex.quote(str(path))} .")
    return path


def test_the_pinned_archive_is_unpacked_once(package, archive, monkeypatch):
    monkeypatch.setattr(package, "_SHA512_BASE64", base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()))
    folder = package.install_package()
    assert {file.name: file.read_text() for file in folder.iterdir()} == {name: name for name in package.FILES}
    archive.unlink()
    assert package.install_package() == package.find_package() == folder


def test_another_archive_is_refused(package, archive):
    with pytest.raises(Unavailable, match="not the pinned one"):
        package.install_package()
    with pytest.raises(Unavailable, match="phigate doctor --install browser"):
        package.find_package()


def test_a_missing_or_failing_npm_is_named(package, tmp_path):
    with pytest.raises(Unavailable, match="npm is not on PATH"):
        package.install_package()
    fake_npm(tmp_path, "exit 1")
    with pytest.raises(Unavailable, match="to see why, run: npm pack"):
        package.install_package()
