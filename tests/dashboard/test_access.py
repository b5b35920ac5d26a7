"""Who sees what."""

import socket
from urllib.parse import quote, urlsplit

import psutil
import pytest

from tests.support.dashboard import Visitor, credentials, running_dashboard


def every_page(night):
    of_runs = [
        f"/executions/{id}{tab}" for id in (night.failed, night.markup) for tab in ("", "/messages", "/performance")
    ]
    return ["/", "/executions", "/projects", f"/projects/{night.project.id}", "/environments", "/jobs", *of_runs]


def test_nothing_is_shown_before_signing_in(night):
    for path in every_page(night):
        page = Visitor(night.url).get(path)
        assert urlsplit(page.url).path == "/sign-in" and night.catalog.database not in page.source


@pytest.mark.parametrize("form", [{"login": "sa", "password": "wrong"}, {"login": "", "password": ""}, {"ticket": "x"}])
def test_the_dashboards_own_login_is_lent_to_nobody(night, form):
    visitor = Visitor(night.url)

    assert visitor.get("/sign-in", form).status == 403
    assert "/sign-in" in visitor.get("/").url


def test_signing_in_returns_to_the_page_but_never_to_another_site(night):
    def lands_on(target):
        return Visitor(night.url).get(f"/sign-in?next={quote(target)}", credentials(night.catalog)).url

    assert lands_on("/executions?status=4") == f"{night.url}executions?status=4"
    for elsewhere in ("//localhost/", "/\\localhost/", "/\t/localhost/", "http://localhost/"):
        assert lands_on(elsewhere).startswith(night.url)


def test_signing_out_ends_the_session_even_for_a_copy_of_its_cookie(night, admin):
    [cookie] = admin.cookies.cookiejar
    copy = {"Cookie": f"{cookie.name}={cookie.value}"}
    assert cookie.has_nonstandard_attr("HttpOnly") and "/sign-in" not in Visitor(night.url).get("/", **copy).url

    admin.get("/sign-out", {})
    assert "/sign-in" in Visitor(night.url).get("/", **copy).url


def test_catalog_permissions_decide_what_a_login_sees(night):
    user = night.catalog.user()
    visitor = Visitor(night.url).signed_in(user)
    for path in every_page(night):
        page = visitor.get(path)
        assert page.status == (404 if path.count("/") > 1 else 200)
        assert not any(word in page.source for word in ("Sales", "Production", "Agents"))

    night.catalog.grant(user.principal_id, 4, night.failed, 1)
    assert visitor.get("/executions").texts("//tr/td[1]") == [str(night.failed)]
    assert "pk_Published" in visitor.get(f"/executions/{night.failed}").text


def test_a_changed_password_ends_the_session_at_its_next_login(night):
    user = night.catalog.user()
    visitor = Visitor(night.url).signed_in(user)
    night.catalog.host.master.execute(f"ALTER LOGIN {user.name} WITH PASSWORD = 'Another-Passw0rd'")

    assert "/sign-in" in visitor.get("/jobs").url and "/sign-in" in visitor.get("/").url


def test_behind_a_tls_proxy_the_cookie_is_for_https_alone(night):
    visitor = Visitor(night.url)
    visitor.get("/sign-in", credentials(night.catalog), Origin=visitor.url.replace("http:", "https:"))

    assert [cookie.secure for cookie in visitor.cookies.cookiejar] == [True]


def test_no_page_holds_a_secret_or_a_packages_markup(night, admin):
    pages = [admin.get(path) for path in every_page(night)]

    assert {page.status for page in pages} == {200}
    assert not any(night.secret in page.source or "<img src" in page.source.partition("<main")[2] for page in pages)
    assert sum(night.text in page.text for page in pages) >= 4


def test_a_form_from_another_site_and_a_foreign_host_name_are_refused(night):
    visitor = Visitor(night.url)

    assert visitor.get("/sign-in", credentials(night.catalog), Origin="http://elsewhere.example").status == 403
    assert visitor.get("/sign-in", Host="elsewhere.example").status == 400


def test_it_changes_nothing_and_listens_on_loopback(night, admin):
    assert {admin.get(path, {}).status for path in every_page(night)} == {405}
    port = urlsplit(night.url).port
    listening = [each for each in psutil.net_connections("tcp") if each.status == "LISTEN" and each.laddr.port == port]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_a_link_signs_in_once(night, tmp_path):
    with running_dashboard(night.catalog.connection_string, tmp_path, "--link", "--allow-host", "reports") as link:
        url, _, ticket = link.partition("sign-in#")
        assert [Visitor(url).get("/sign-in", {"ticket": ticket}).status for _ in range(2)] == [200, 403]
        assert Visitor(url).get("/sign-in", Host="reports").status == 200


def test_a_catalog_that_is_down_is_named(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with running_dashboard(f"Server=127.0.0.1,{closed.getsockname()[1]}", tmp_path) as url:
            assert "Cannot connect to 127.0.0.1" in Visitor(url).get("/sign-in", {"login": "a", "password": "b"}).text
