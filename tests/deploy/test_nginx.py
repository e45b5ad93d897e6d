"""deploy/nginx.conf in a real nginx, in front of the three services."""

import os
import subprocess
import unittest
from http.client import HTTPConnection

from servers import REPOSITORY, Servers, free_port

PICAS = os.environ.get("PICAS_BIN", REPOSITORY / "target/debug/picas")
NGINX = "127.0.0.1"
TLS_PROXY = "127.0.0.2"
DIRECT_CLIENT = "127.0.0.3"
# More than the limits' refill can admit in the time that they take, and fewer than their bursts.
TRIES = 300
UPGRADE = {"Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA=="}


class Nginx(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.servers = servers = cls.enterClassContext(Servers(PICAS))
        servers.start_picas(PICAS_TRUSTED_PROXIES=f"{NGINX},{TLS_PROXY}")
        cls.port = free_port()
        text = (REPOSITORY / "deploy/nginx.conf").read_text()
        # Only addresses and paths change. Without its Docker names, nginx asks no DNS server.
        for old, new in {
            "lobby:8080": f"127.0.0.1:{servers.ports['lobby']}",
            "presence:8080": f"127.0.0.1:{servers.ports['presence']}",
            "listen 8080": f"listen 127.0.0.1:{cls.port}",
            "/tmp/": f"{servers.folder}/",
        }.items():
            assert old in text, old
            text = text.replace(old, new)
        path = servers.folder / "nginx.conf"
        path.write_text(text)
        # As root, nginx looks up a group that not every system has, unless it is given a user.
        options = "daemon off; master_process off;" + (" user root;" if os.geteuid() == 0 else "")
        servers.start("nginx", ["nginx", "-e", "stderr", "-c", path, "-g", options])
        servers.wait_for("nginx", cls.port, "/")

    def is_limited(self, service, caller, forwarded_for):
        """Makes a guest or opens a socket. Picas limits both for each client address."""
        connection = HTTPConnection(NGINX, self.port, timeout=10, source_address=(caller, 0))
        headers = {"X-Forwarded-For": forwarded_for}
        if service == "lobby":
            connection.request("POST", "/api/v1/guests", "{}", headers | {"Content-Type": "application/json"})
        else:
            connection.request("GET", "/ws/v1", headers=headers | UPGRADE)
        status = connection.getresponse().status
        connection.close()
        self.assertIn(status, (201 if service == "lobby" else 101, 429))
        return status == 429

    def reaches_the_limit(self, service, caller, forwarded_for, tries=10_000):
        """Each `{}` in the header becomes a new address at every try."""
        addresses = (f"198.18.{number // 256}.{number % 256}" for number in range(tries))
        return any(self.is_limited(service, caller, forwarded_for.format(address)) for address in addresses)

    def test_players_behind_a_tls_proxy_have_their_own_addresses_and_cannot_forge_them(self):
        for service in ("lobby", "presence"):
            with self.subTest(service):
                self.assertTrue(self.reaches_the_limit(service, TLS_PROXY, "{}, 203.0.113.1"))
                self.assertFalse(self.reaches_the_limit(service, TLS_PROXY, "203.0.113.2", TRIES))

    def test_a_direct_client_cannot_forge_its_address(self):
        for service in ("lobby", "presence"):
            with self.subTest(service):
                self.assertTrue(self.reaches_the_limit(service, DIRECT_CLIENT, "{}"))
                self.assertTrue(self.reaches_the_limit(service, DIRECT_CLIENT, f"{{}}, {TLS_PROXY}", TRIES))

    def test_matches_are_played_through_it(self):
        flags = f"--url http://{NGINX}:{self.port} --matches 2 --think 100ms --duration 1s --max-lag 5s"
        result = subprocess.run([self.servers.picas, "load", *flags.split()], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
