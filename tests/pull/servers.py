"""Real servers, each on a port and in a folder of its own. `make test` installs them."""

import contextlib
import grp
import http.server
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from base64 import b64encode
from pathlib import Path

import psycopg
import pymysql
from imapclient import IMAPClient

PASSWORD = "pé ss/w@rd#1"
TOKEN = "token-5be1c0a7"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Server(contextlib.ExitStack):
    """`tls` has tls.crt and tls.key. Root runs it as nobody, who cannot enter pytest's folders."""

    ending = signal.SIGTERM

    def __init__(self, tls, host="127.0.0.1"):
        super().__init__()
        self.host, self.port = host, free_port()
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="server-", dir="/tmp")))
        for name in ("tls.crt", "tls.key"):
            Path(shutil.copy(tls / name, self.folder)).chmod(0o600)
        for path in (self.folder, *self.folder.iterdir()):
            os.chown(path, self.account.pw_uid, self.account.pw_gid)
        self._log = self.enter_context((self.folder / "log").open("ab"))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def spawn(self, *command):
        ids = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.folder,
            env={"PATH": f"{os.defpath}:/usr/sbin", "HOME": str(self.folder)},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            **(ids if os.geteuid() == 0 else {}),
        )

    def prepare(self, *command):
        assert self.spawn(*command).wait() == 0, self.log

    def serve(self, *command):
        process = self.spawn(*command)
        self.callback(process.wait)
        self.callback(process.send_signal, self.ending)
        deadline = time.monotonic() + 120
        while True:
            with (
                contextlib.suppress(OSError, psycopg.OperationalError, pymysql.OperationalError),
                self.connect(),
            ):
                return
            assert process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.1)

    @property
    def log(self):
        return (self.folder / "log").read_text()


class Postgres(Server):
    ending = signal.SIGQUIT

    def start(self):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.prepare(
            programs / "initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "-U", "admin", "data"
        )
        (self.folder / "data/pg_hba.conf").write_text(
            "local all admin trust\nhost all all all scram-sha-256\n"
        )
        tls = [
            f"--ssl_{kind}_file={self.folder}/tls.{end}" for kind, end in (("cert", "crt"), ("key", "key"))
        ]
        places = ["-D", "data", "-h", self.host, "-p", self.port, "-k", self.folder]
        self.serve(programs / "postgres", *places, "--fsync=off", "--ssl=on", *tls)
        self.execute("postgres", f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")

    def connect(self, database="postgres"):
        return psycopg.connect(
            host=str(self.folder), port=self.port, user="admin", dbname=database, autocommit=True
        )

    def execute(self, database, script):
        with self.connect(database) as connection:
            connection.execute(script.encode())

    def database(self, name, script, user="reader"):
        """Gives its URL."""
        self.execute("postgres", f"CREATE DATABASE {name}")
        self.execute(name, script)
        return f"postgresql://{user}@{self.host}:{self.port}/{name}"


class Mariadb(Server):
    ending = signal.SIGKILL

    def start(self):
        small = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=8M"]
        self.prepare(
            "mariadb-install-db",
            *small,
            "--skip-test-db",
            "--skip-name-resolve",
            "--auth-root-authentication-method=normal",
        )
        places = [f"--bind-address={self.host}", f"--port={self.port}", f"--socket={self.folder}/socket"]
        tls = [f"--ssl-cert={self.folder}/tls.crt", f"--ssl-key={self.folder}/tls.key"]
        self.serve("/usr/sbin/mariadbd", *small, *places, *tls, "--skip-name-resolve")
        self.execute(f"CREATE USER reader IDENTIFIED BY '{PASSWORD}'")

    def connect(self):
        many = pymysql.constants.CLIENT.MULTI_STATEMENTS
        return pymysql.connect(
            unix_socket=f"{self.folder}/socket",
            user="root",
            autocommit=True,
            client_flag=many,
            ssl_disabled=True,
        )

    def execute(self, script):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(script)

    def database(self, name, script):
        """Gives its URL."""
        self.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4; GRANT SELECT ON {name}.* TO reader")
        self.execute(f"USE {name}; {script}")
        return f"mysql://reader@{self.host}:{self.port}/{name}"


class Dovecot(Server):
    """Any name has a mailbox. One that starts with `oauth` has TOKEN for its password."""

    def start(self):
        self.tls_port = free_port()
        name, group = self.account.pw_name, grp.getgrgid(self.account.pw_gid).gr_name
        (self.folder / "dovecot.conf").write_text(f"""
            base_dir = {self.folder}/run
            state_dir = {self.folder}/state
            log_path = {self.folder}/mail.log
            protocols = imap
            listen = {self.host}
            default_internal_user = {name}
            default_login_user = {name}
            default_internal_group = {group}
            first_valid_uid = 1
            ssl_cert = <{self.folder}/tls.crt
            ssl_key = <{self.folder}/tls.key
            auth_mechanisms = plain xoauth2
            auth_failure_delay = 0
            disable_plaintext_auth = no
            mail_location = maildir:{self.folder}/mail/%u
            mail_fsync = never
            # NO for a message that it cannot read, and BYE if that is asked for again.
            imap_fetch_failure = no-after
            passdb {{
              driver = static
              username_filter = oauth*
              args = password={TOKEN}
            }}
            passdb {{
              driver = passwd-file
              args = username_format=anyone {self.folder}/passwords
            }}
            userdb {{
              driver = static
              args = uid={name} gid={group} home={self.folder}/mail/%u
            }}
            service anvil {{
              chroot =
              unix_listener anvil-auth-penalty {{
                mode = 0
              }}
            }}
            service imap-login {{
              chroot =
              inet_listener imap {{
                port = {self.port}
              }}
              inet_listener imaps {{
                port = {self.tls_port}
              }}
            }}
        """)
        (self.folder / "passwords").write_text(f"anyone:{{PLAIN}}{PASSWORD}\n")
        self.serve("/usr/sbin/dovecot", "-F", "-c", "dovecot.conf")

    def connect(self, user="nobody"):
        client = IMAPClient(self.host, self.port, ssl=False, timeout=60)
        client.plain_login(user, TOKEN if user.startswith("oauth") else PASSWORD)
        return client


class Git(Server):
    """The repositories in `folder`, by git:// to anyone, and by https:// to whoever has TOKEN."""

    def start(self):
        (self.folder / ".gitconfig").write_text("[safe]\ndirectory = *\n")
        place = [f"--listen={self.host}", f"--port={self.port}", f"--base-path={self.folder}"]
        self.serve("git", "daemon", "--export-all", *place)
        web = http.server.ThreadingHTTPServer((self.host, 0), _GitOverHttp)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "tls.crt", self.folder / "tls.key")
        web.socket = context.wrap_socket(web.socket, server_side=True)
        web.folder, web.moved_to, self.web = self.folder, "", web
        threading.Thread(target=web.serve_forever, daemon=True).start()
        self.callback(web.server_close)
        self.callback(web.shutdown)

    def connect(self):
        return socket.create_connection((self.host, self.port))

    def git(self, repository, *arguments, author="Ilse Varnhagen <ilse.varnhagen@northfork.example>"):
        name, _, address = author.removesuffix(">").partition(" <")
        (self.folder / repository).mkdir(exist_ok=True)
        command = ["git", "-c", f"user.name={name}", "-c", f"user.email={address}", *arguments]
        environment = {"PATH": os.defpath, "HOME": str(self.folder)}
        return subprocess.check_output(command, cwd=self.folder / repository, env=environment, text=True)


class _GitOverHttp(http.server.BaseHTTPRequestHandler):
    """In front of git's own `http-backend`."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        if path.startswith("/moved"):
            return self._reply(301, [("Location", self.server.moved_to)])
        if self.headers["Authorization"] != f"Basic {b64encode(f'token:{TOKEN}'.encode()).decode()}":
            return self._reply(401, [("WWW-Authenticate", "Basic")])
        environment = {
            "PATH": os.defpath,
            "HOME": str(self.server.folder),
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        said = subprocess.run(
            ["git", "http-backend"], input=request, env=environment, capture_output=True
        ).stdout
        head, _, body = said.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._reply(int(headers.pop("Status", "200")[:3]), headers.items(), body)

    do_POST = do_GET

    def _reply(self, status, headers, body=b""):
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(body))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
