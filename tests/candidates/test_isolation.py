"""Every connection here is to a listener on loopback that the test itself opened."""

import json
import os
import socket
import subprocess
import sys

import pytest
from support import candidates_on_trial as trial
from support.tools import request_of, run_command, script

from phigate.candidates import isolation
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker

pytestmark = pytest.mark.skipif(isolation.isolation_obstacle() is not None, reason="no network namespaces here")
NOBODY = 65534


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.getsockname()[1]
        assert trial.reaches(number)
        yield number


def test_a_worker_reaches_only_its_own_loopback(port):
    with Worker(CandidateSpec(name=f"{trial.__name__}:Obedient")) as worker:
        assert worker.network == "enforced"
        assert not worker.call(trial.reaches, port)
        assert worker.call(trial.reaches_own_listener)
        assert [name for _, name in worker.call(socket.if_nameindex) if not name.endswith("0")] == ["lo"]
        assert worker.call(os.getuid) == os.getuid()


def test_a_command_is_cut_off_too(tmp_path, port):
    body = f"import socket; args[1].write_text(str(socket.socket().connect_ex(('127.0.0.1', {port})) == 0))"
    assert run_command(script(tmp_path, body), request_of({"a": b"1"})).pages == (b"False",)


def leave_network_after(preparation, port, then="None"):
    program = f"""
import ctypes, json, os, socket
from phigate.candidates import isolation
{preparation}
network = isolation.leave_network()
reached = socket.socket().connect_ex(("127.0.0.1", {port})) == 0
print(json.dumps([network, reached, os.getuid(), {then}]))
"""
    return json.loads(subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, check=True).stdout)


@pytest.fixture
def root_with_user_namespaces():
    probe = ["setpriv", f"--reuid={NOBODY}", "unshare", "--user", "--net", "--map-root-user", "true"]
    if os.getuid() != 0 or subprocess.run(["env", *probe], check=False, capture_output=True).returncode:
        pytest.skip("needs root, and user namespaces for others")


@pytest.mark.usefixtures("root_with_user_namespaces")
def test_an_unprivileged_user_is_cut_off_and_stays_that_user(port):
    # Changing user clears the "dumpable" flag, which a process that the user started would have.
    become = f"import fcntl; os.setgid({NOBODY}); os.setuid({NOBODY}); ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)"
    powers = "int(open('/proc/self/status').read().split('CapEff:')[1].split()[0], 16)"
    assert leave_network_after(become, port, powers) == ["enforced", False, NOBODY, 0]


@pytest.mark.usefixtures("root_with_user_namespaces")
def test_root_in_a_container_can_still_read_other_users_files(tmp_path, port):
    (private := tmp_path / "private").write_text("read")
    private.chmod(0o600)
    os.chown(private, NOBODY, NOBODY)
    forbid_direct = "isolation._enter_directly = lambda: 1 / 0"
    assert leave_network_after(forbid_direct, port, f"open({str(private)!r}).read()") == ["enforced", False, 0, "read"]


@pytest.mark.parametrize("step", ["_unshare", "_raise_loopback"])
def test_where_it_is_forbidden_nothing_changes_and_nothing_is_claimed(port, step):
    forbid = f"isolation.{step} = lambda *_: 1 / 0"
    assert leave_network_after(forbid, port) == ["declared", True, os.getuid(), None]
