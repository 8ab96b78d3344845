"""The local cluster, with real Postgres processes."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import psycopg
import pytest

from rag_engine.errors import VouchError
from rag_engine.store import binaries, cluster, cluster_socket

PROJECT = Path(__file__).parents[3]
START = "import sys, pathlib; from rag_engine.store import cluster; print(cluster.start(pathlib.Path(sys.argv[1])))"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster") / ('Zoë\'s "très" long, $odd \\ home ' + "x" * 100)
    ask(cluster.start(home), "CREATE EXTENSION vector; CREATE TABLE notes AS SELECT 'kept' AS note")
    yield home
    cluster.stop(home)


@pytest.fixture
def home(shared_home):
    cluster.start(shared_home)
    return shared_home


@pytest.fixture
def new_home(tmp_path):
    yield tmp_path / "home"
    cluster.stop(tmp_path / "home")


def ask(conninfo, sql):
    with psycopg.connect(conninfo, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def command(code, *arguments, wrapper=(), **options):
    line = [*wrapper, sys.executable, "-c", code, *arguments]
    return subprocess.Popen(line, cwd=PROJECT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def postmaster(home):
    return psutil.Process(int((home / "postgres/data/postmaster.pid").read_bytes().split()[0]))


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def kill(*processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    until(lambda: all(map(has_ended, processes)))


def test_a_home_with_an_awkward_path_gets_a_private_unicode_database_with_vectors(home):
    conninfo = cluster.start(home)
    assert ask(conninfo, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert ask(conninfo, "SELECT current_database() || lower(' ÉTÉ')") == "vouch été"
    assert ask(conninfo, "SHOW listen_addresses") == ""
    assert (home / "postgres/data").stat().st_mode & 0o077 == 0


def test_a_later_command_finds_the_same_server_without_loading_the_installer(home, tmp_path):
    before = postmaster(home)
    later = command(START + "; print('rattler' in sys.modules)", home, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert later.communicate() == (f"{cluster.start(home)}\nFalse\n", "")
    assert postmaster(home) == before


def test_commands_that_start_at_once_share_one_server_that_outlives_them(new_home):
    # communicate() returns only if the server has let go of the pipes.
    racers = [command(START, new_home, umask=0o077) for _ in range(3)]
    assert {racer.communicate(timeout=60)[0] for racer in racers} == {cluster.start(new_home) + "\n"}
    assert (new_home / "postgres/server.log").read_text().count("starting PostgreSQL") == 1
    assert not (new_home / "postgres/server.log.old").exists()


def test_ctrl_c_in_the_command_that_started_the_server_leaves_it_running(home):
    cluster.stop(home)
    starter = command(START + "; sys.stdout.flush(); input()", home, stdin=subprocess.PIPE, start_new_session=True)
    conninfo = starter.stdout.readline().strip()
    os.killpg(starter.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in starter.communicate()[1]
    assert ask(conninfo, "SELECT note FROM notes") == "kept"


def test_variables_meant_for_another_postgres_are_ignored(new_home, monkeypatch):
    stray = (
        f"PGDATA={new_home}/other PGHOST={new_home} PGHOSTADDR=unusable PGPORT=1 PGUSER=sam PGDATABASE=other "
        "PGOPTIONS=--nonsense PGSSLMODE=verify-full PGSSLNEGOTIATION=direct PGGSSENCMODE=require PGREQUIREPEER=sam "
        "PGCHANNELBINDING=require PGREQUIREAUTH=md5 PGTARGETSESSIONATTRS=standby PGCLIENTENCODING=LATIN1 "
        "PGSSLCERTMODE=require LC_ALL=xx_XX.ISO-8859-1"
    )
    for pair in stray.split():
        monkeypatch.setenv(*pair.split("="))
    assert ask(cluster.start(new_home), "SELECT current_setting('server_encoding') || ' 休暇'") == "UTF8 休暇"


def test_a_killed_server_comes_back_even_if_its_pid_now_belongs_to_something_else(home):
    conninfo, server = cluster.start(home), postmaster(home)
    owner = {"user": server.uids().real} if os.geteuid() == 0 else {}
    kill(server, *server.children())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **owner) as bystander:
        for name in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            stale = home / "postgres/data" / name
            stale.write_bytes(stale.read_bytes().replace(b"%d" % server.pid, b"%d" % bystander.pid, 1))
        assert cluster.stop(home) is False
        assert cluster.start(home) == conninfo
        assert bystander.poll() is None
    assert ask(conninfo, "SELECT note FROM notes") == "kept"


def test_a_query_that_outlives_a_killed_postmaster_does_not_block_the_restart(home):
    conninfo = cluster.start(home)
    with contextlib.closing(psycopg.connect(conninfo)) as busy:
        orphan = psutil.Process(busy.info.backend_pid)
        busy.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")
        until(lambda: "DO" in " ".join(orphan.cmdline()))
        kill(postmaster(home))
        assert ask(cluster.start(home), "SELECT note FROM notes") == "kept"
    until(lambda: has_ended(orphan))


def test_a_wiped_link_or_socket_is_put_back(home):
    conninfo = cluster.start(home)
    Path(psycopg.conninfo.conninfo_to_dict(conninfo)["host"]).unlink()
    (home / "postgres/data/.s.PGSQL.5432").unlink()
    assert cluster.start(home) == conninfo
    assert ask(conninfo, "SELECT note FROM notes") == "kept"


@pytest.mark.parametrize("fault", ["open", "link", pytest.param("foreign", marks=as_root)])
def test_a_temp_folder_that_is_not_private_is_refused(home, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(cluster_socket, "_LINKS", tmp_path)
    links = tmp_path / f"vouch-{os.geteuid()}"
    if fault == "link":
        links.symlink_to(tmp_path)
    else:
        links.mkdir()
        links.chmod(0o777 if fault == "open" else 0o700)
    if fault == "foreign":
        os.chown(links, 54321, 54321)
    with pytest.raises(VouchError, match="not a private folder"):
        cluster.start(home)


def test_a_backup_of_a_running_home_is_a_separate_database(home, new_home):
    shutil.copytree(home, new_home, ignore=shutil.ignore_patterns(".s.PGSQL.5432"))
    original = postmaster(home)
    assert ask(cluster.start(new_home), "SELECT note FROM notes") == "kept"
    assert cluster.stop(new_home) is True
    assert not has_ended(original)


def test_a_first_run_killed_while_creating_the_database_is_redone(new_home):
    binaries.install()
    with command(START, new_home) as first:
        until(lambda: any(new_home.glob("postgres/*/PG_VERSION")))
        first.kill()
    assert not (new_home / "postgres/data").exists()
    assert ask(cluster.start(new_home), "SELECT current_database()") == "vouch"


def test_a_first_run_offline_says_so_and_a_later_one_repairs_the_install(new_home, tmp_path, monkeypatch, capfd):
    prefix = tmp_path / "programs" / "postgres"
    monkeypatch.setattr(binaries, "location", lambda: prefix)
    with socket.socket() as closed, monkeypatch.context() as offline:
        closed.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            offline.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            offline.delenv(name, raising=False)
        for name in ("XDG_CACHE_HOME", "HOME"):
            offline.setenv(name, str(tmp_path))
        with pytest.raises(VouchError, match=r"(?s)could not be installed.*needs the internet.*VOUCH_DATABASE_URL"):
            cluster.start(new_home)
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/postgres").write_text("half a download")
    assert "(PostgreSQL) 18" in subprocess.check_output([binaries.install() / "postgres", "--version"], text=True)
    printed = capfd.readouterr()
    assert printed.out == "" and "installing Postgres" in printed.err


def test_data_from_another_major_version_is_left_alone(new_home):
    data = new_home / "postgres/data"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("17\n")
    with pytest.raises(VouchError, match=r"made by Postgres 17.*pg_upgrade"):
        cluster.start(new_home)
    assert [path.name for path in data.iterdir()] == ["PG_VERSION"]


def test_a_server_that_cannot_start_says_why(new_home):
    (new_home / "postgres/data").mkdir(parents=True)
    (new_home / "postgres/data/PG_VERSION").write_text("18\n")
    with pytest.raises(VouchError, match=r"(?s)did not start.*postgresql\.conf"):
        cluster.start(new_home)


def test_the_log_holds_nothing_from_documents(home):
    with psycopg.connect(cluster.start(home), autocommit=True) as connection:
        for sql, values in [("SELECT 'salary'::int", None), ("SELECT %s::int", ["salary"]), ("salary", None)]:
            with pytest.raises(psycopg.Error, match="salary"):
                connection.execute(sql, values)
    assert cluster.stop(home) is True
    log = (home / "postgres/server.log").read_text()
    assert "shut down" in log and "salary" not in log


def test_stopping_ends_every_process_even_with_a_client_connected(home):
    with contextlib.closing(psycopg.connect(cluster.start(home))):
        processes = [postmaster(home), *postmaster(home).children()]
        assert cluster.stop(home) is True
    until(lambda: all(map(has_ended, processes)))
    assert cluster.stop(home) is False


def test_stopping_an_unused_home_creates_nothing(new_home):
    assert cluster.stop(new_home) is False
    assert not new_home.exists()


def test_windows_users_are_told_to_bring_their_own_postgres(new_home, monkeypatch):
    with monkeypatch.context() as windows, pytest.raises(VouchError, match="VOUCH_DATABASE_URL"):
        windows.setattr(sys, "platform", "win32")
        cluster.start(new_home)


@as_root
@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_root_needs_less_than_a_default_container_allows_and_opens_no_folder(new_home):
    new_home.mkdir(mode=0o700)
    container = ["setpriv", "--no-new-privs", "--bounding-set=-all,+chown,+dac_override,+fowner,+kill,+setuid,+setgid"]
    stop = "; print(cluster.stop(pathlib.Path(sys.argv[1])))"
    output, errors = command(START + stop, new_home, wrapper=container).communicate()
    assert output.endswith("\nTrue\n"), errors
    assert (new_home.stat().st_uid, new_home.stat().st_mode & 0o777) == (0, 0o700)


@as_root
def test_an_ordinary_user_gets_a_database_that_others_cannot_enter():
    # Imports come first because this Python may be installed where only root can read it.
    become = (
        "import os, sys, psycopg; from rag_engine.store import cluster_server; "
        "os.setgroups([]); os.setgid({0}); os.setuid({0}); "
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        home = Path(folder)
        home.chmod(0o755)
        (home / "vouch").mkdir()
        (home / "vouch" / binaries.location().name).symlink_to(binaries.install().parent)
        shutil.chown(home, "nobody")
        owner = home.stat().st_uid
        try:
            user = command(become.format(owner) + START, home, env={**os.environ, "XDG_CACHE_HOME": folder})
            conninfo, errors = user.communicate()
            assert conninfo, errors
            assert postmaster(home).uids().real == owner
            connect = "print(psycopg.connect(sys.argv[1]).info.dbname)"
            assert command(become.format(owner) + connect, conninfo).communicate()[0] == "vouch\n"
            assert "Permission denied" in command(become.format(54321) + connect, conninfo).communicate()[1]
        finally:
            cluster.stop(home)
