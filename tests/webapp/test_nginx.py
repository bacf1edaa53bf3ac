"""The manual's nginx recipe, run as it is written but for its ports and paths."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.webapp.servers import free_port

MANUAL = Path(__file__).parents[2] / "docs" / "deploying.md"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
SELF_SIGN = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
)

pytestmark = pytest.mark.skipif(
    not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed"
)


@pytest.fixture
def start_nginx(tmp_path, request):
    def start(port, upstream, path):
        subprocess.run(SELF_SIGN.split(), cwd=tmp_path, check=True)
        recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)[1]
        for written, here in {
            "listen 443": f"listen 127.0.0.1:{port}",
            "http://127.0.0.1:8000": upstream,
            "location /": f"location {path}/",
            "/etc/ssl/study": str(tmp_path),
            "/var/log/nginx": str(tmp_path),
        }.items():
            recipe = recipe.replace(written, here)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {recipe} }}"
        )
        nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"])
        request.addfinalizer(lambda: (nginx.terminate(), nginx.wait()))
        while nginx.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return nginx
            time.sleep(0.05)
        pytest.fail((tmp_path / "error.log").read_text())

    return start


@pytest.mark.parametrize("path", ["", "/taste"])
def test_the_recipe_serves_https_and_logs_no_id_token_or_address(
    start_nginx, serve, write_study, tmp_path, path
):
    port, token = free_port(), "t0ken" * 8
    public = f"https://127.0.0.1:{port}{path}"
    server = serve(write_study(recruiter={"id_parameter": "id"}), options=["--public-url", public])
    nginx = start_nginx(port, server.url, path)
    trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")

    def get(url, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        headers["Origin"] = f"https://127.0.0.1:{port}"
        with urlopen(Request(url, body and json.dumps(body).encode(), headers), context=trust) as r:
            return r.url, r.headers, r.read().decode()

    link, _, page = get(f"{public}/?id=worker77")
    assert link == f"{public}/s/fruit/?id=worker77"
    assert f"Participants: {public}/s/fruit/" in server.output
    assert get(f"https://127.0.0.1:{port}" + re.search(r'src="([^"]+\.js)"', page)[1])[2]
    assert '"plan"' in get(f"{public}/s/fruit/consent", {"entry": {"id": "worker77"}})[2]
    login, headers, _ = get(f"{public}/researcher/")
    assert login == f"{public}/researcher/login"
    assert "Secure" in headers["Set-Cookie"]
    server.stop()
    with pytest.raises(HTTPError, match="502"):
        get(link)

    nginx.terminate(), nginx.wait()
    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert f"POST {path}/s/fruit/consent 200" in logs
    assert [secret for secret in ("worker77", token, "127.0.0.1") if secret in logs] == []
