import re
from base64 import b32decode
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.db import connection
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from django_otp.oath import hotp

from access.models import AuditEntry
from backoffice.login.addresses import client_address
from backoffice.login.models import Throttle
from tests.support.factories import StaffFactory
from tests.support.races import at_once

PASSWORD = "a long enough phrase"
LOGIN, CODE, INSIDE, RENEW = "/admin/login/", "/admin/login/code/", "/admin/access/staff/", "/admin/recovery-codes/"


@pytest.fixture(autouse=True)
def ada(db, settings, clock):
    settings.REQUIRE_TOTP = True
    staff = StaffFactory(username="ada", password=PASSWORD)
    staff.groups.add(Group.objects.get(name="administrator"))
    return staff


def try_password(password, username="ada", address="192.0.2.1"):
    return Client(REMOTE_ADDR=address).post(LOGIN, {"username": username, "password": password})


def after_password():
    return try_password(PASSWORD).client


def shown_key(browser):
    return re.search(r'id="key">([^<]+)', browser.get(CODE).text)[1].replace(" ", "")


def code_for(key, steps=0):
    return f"{hotp(b32decode(key), int(timezone.now().timestamp()) // 30 + steps):06}"


def recovery_codes(response):
    return re.findall(r"\b[A-Z2-7]{4}(?:-[A-Z2-7]{4}){3}\b", response.text)


def enrol():
    browser = after_password()
    key = shown_key(browser)
    return browser, key, recovery_codes(browser.post(CODE, {"code": code_for(key)}))


def is_in(browser):
    return browser.get(INSIDE).status_code == 200


def gets_in_with(code):
    browser = after_password()
    browser.post(CODE, {"code": code})
    return is_in(browser)


def actions():
    return list(AuditEntry.objects.order_by("pk").values_list("action", flat=True))


def routes(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + re.sub(r"\(\?P<.*?\)|<.*?>", "1", str(entry.pattern)).strip("^$")
        yield from routes(entry.url_patterns, route) if isinstance(entry, URLResolver) else [route]


def test_first_login_enrols_and_shows_recovery_codes_once():
    browser = after_password()
    page, key, session = browser.get(CODE), shown_key(browser), browser.session.session_key
    assert "<svg" in page.text
    assert "no-store" in page["Cache-Control"]
    assert "That code is wrong" in browser.post(CODE, {"code": "é"}).text
    assert not is_in(browser)

    codes = recovery_codes(browser.post(CODE, {"code": code_for(key)}))

    assert len(set(codes)) == 10
    assert is_in(browser)
    assert browser.session.session_key != session
    assert recovery_codes(browser.get(CODE, follow=True)) == recovery_codes(browser.get(RENEW)) == []
    assert actions() == ["login.password_accepted", "login.enrolled", "login.succeeded"]


@pytest.mark.parametrize("enrolled", [False, True])
def test_a_password_alone_opens_no_admin_url(enrolled):
    if enrolled:
        enrol()
    browser = after_password()
    urls = {url for url in routes(get_resolver().url_patterns) if url.startswith("/admin/")} - {CODE, "/admin/logout/"}
    assert {INSIDE, RENEW} < urls

    for url in urls:
        for response in (browser.get(url), browser.post(url)):
            assert response.get("Location", "").startswith(f"{CODE}?"), url
    assert ('id="key"' in browser.get(CODE).text) is not enrolled
    browser.post("/admin/logout/")
    assert browser.get(CODE)["Location"].startswith(f"{LOGIN}?")


def test_a_password_alone_lapses_and_a_full_login_lasts(clock):
    inside, halfway = enrol()[0], after_password()
    clock.advance(minutes=16)
    assert halfway.get(CODE)["Location"].startswith(f"{LOGIN}?")
    assert is_in(inside)


def test_a_key_seen_in_another_browser_is_never_the_real_one(clock):
    other = after_password()
    seen = shown_key(other)
    key = enrol()[1]
    clock.advance(minutes=1)
    other.post(CODE, {"code": code_for(seen)})
    assert seen != key
    assert not is_in(other)


def test_a_code_works_once_and_only_near_its_time(clock):
    key = enrol()[1]
    clock.advance(minutes=5)
    code = code_for(key)
    tries = [code_for(key, -3), code_for(key, 3), f"{code[:3]} {code[3:]}", code, code_for(key, -1)]
    assert [gets_in_with(code) for code in tries] == [False, False, True, False, False]


def test_a_recovery_code_works_once_and_new_ones_cancel_the_old():
    browser, _, old = enrol()
    assert [gets_in_with(old[0].lower()), gets_in_with(old[0])] == [True, False]
    assert recovery_codes(browser.post(RENEW, {"code": "wrong"})) == []

    new = recovery_codes(browser.post(RENEW, {"code": old[1]}))

    assert [gets_in_with(old[2]), gets_in_with(new[0])] == [False, True]
    assert {"login.recovery_code_used", "login.recovery_codes_renewed"} <= set(actions())


def test_neither_key_nor_recovery_codes_are_stored_in_clear():
    browser, key, codes = enrol()
    with connection.cursor() as cursor:
        cursor.execute("SELECT d::text, r::text FROM login_device d, login_recoverycode r")
        stored = f"{cursor.fetchall()} {dict(browser.session)}".replace("-", "")
    assert [secret for secret in [key, *codes] if secret.replace("-", "") in stored] == []


def test_wrong_codes_lock_for_longer_each_time_despite_new_logins(clock):
    key = enrol()[1]
    for minutes in (15, 30):
        answers = [after_password().post(CODE, {"code": "wrong"}).text for _ in range(5)]
        assert f"Try again in {minutes} minutes" in answers[-1]
        clock.advance(minutes=minutes - 1)
        assert not gets_in_with(code_for(key))
        clock.advance(minutes=2)
    assert gets_in_with(code_for(key))
    assert actions().count("login.locked") == 2


@pytest.mark.parametrize(("wanted", "reached"), [(INSIDE, INSIDE), ("//shop.example/", "/admin/"), ("/\n", "/admin/")])
def test_login_continues_only_to_our_own_pages(wanted, reached):
    code = enrol()[2][0]
    assert after_password().post(CODE, {"code": code}, query_params={"next": wanted})["Location"] == reached


def test_reset_ends_sessions_and_asks_for_enrolment_again():
    browser, key, _ = enrol()
    call_command("reset_login", "ada")
    assert browser.get(CODE)["Location"] == LOGIN
    assert not is_in(browser)
    assert shown_key(after_password()) != key
    assert "login.reset" in actions()


def test_wrong_passwords_lock_one_name_at_one_address_for_a_while(clock):
    StaffFactory(username="bob", password=PASSWORD)
    answers = [try_password("wrong").text for _ in range(5)]

    assert "The username or the password is wrong." in answers[3]
    assert "Try again in 15 minutes" in try_password(PASSWORD).text
    assert actions() == ["login.locked"]
    assert try_password(PASSWORD, username="bob").status_code == 302
    assert try_password(PASSWORD, address="192.0.2.2").status_code == 302
    clock.advance(minutes=16)
    assert try_password(PASSWORD).status_code == 302


def test_unknown_names_are_answered_alike_and_forgotten(clock):
    answers = [try_password("wrong", username="nobody").text for _ in range(5)]
    assert "Try again in 15 minutes" in answers[-1]
    assert actions() == []
    clock.advance(days=2)
    try_password(PASSWORD)
    assert list(Throttle.objects.values_list("failures", flat=True)) == [0]


def test_guesses_side_by_side_are_all_counted():
    def guess(_):
        try:
            return "password is wrong" in try_password("wrong").text
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(guess, range(8))) == 4
    assert Throttle.objects.get().failures == 5


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.9", "127.0.0.1"),
        (1, "192.0.2.8, 192.0.2.9", "192.0.2.9"),
        (2, "192.0.2.9", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "2001:db8::7", "2001:db8::/64"),
        (1, "::ffff:192.0.2.9", "192.0.2.9"),
    ],
)
def test_only_our_own_proxies_are_believed(settings, proxies, forwarded, address):
    settings.TRUSTED_PROXIES = proxies
    assert client_address(RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})) == address


def test_without_totp_a_password_is_enough_and_changing_it_is_audited(settings):
    settings.REQUIRE_TOTP = False
    browser, new = after_password(), "another long phrase"
    browser.post("/admin/password_change/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert is_in(browser)
    assert actions() == ["login.succeeded", "login.password_changed"]


def test_api_routes_load_no_session():
    browser = after_password()
    with CaptureQueriesContext(connection) as queries:
        response = browser.get("/api/v1/payments")
    assert (response.status_code, len(queries), hasattr(response.wsgi_request, "session")) == (401, 0, False)


def test_every_admin_page_is_our_own():
    assert {type(screen).__module__.split(".")[0] for screen in admin.site._registry.values()} == {"backoffice"}


@pytest.mark.parametrize("gets_the_new_cookie", [False, True])
def test_a_double_click_at_enrolment_shows_the_recovery_codes(gets_the_new_cookie, clock):
    browser = after_password()
    code, cookies = code_for(shown_key(browser)), deepcopy(browser.cookies)
    unseen = recovery_codes(browser.post(CODE, {"code": code}))
    if not gets_the_new_cookie:
        browser.cookies = deepcopy(cookies)
        assert not is_in(browser)
        assert recovery_codes(browser.post(CODE, {"code": "000000"})) == []

    assert recovery_codes(browser.post(CODE, {"code": code})) == unseen
    assert (is_in(browser), actions().count("login.enrolled")) == (True, 1)

    clock.advance(seconds=31)
    assert recovery_codes(browser.post(CODE, {"code": code}, follow=True)) == []
    assert gets_in_with(unseen[0])


def test_two_clicks_side_by_side_show_the_same_codes_at_enrolment_and_at_renewal():
    def click_twice(browser, path, code):
        twin = Client()
        twin.cookies = deepcopy(browser.cookies)
        pages = at_once(*(partial(one.post, path, {"code": code}) for one in (browser, twin)))
        first, second = map(recovery_codes, pages)
        assert (len(first), first) == (10, second)
        return first

    browser = after_password()
    old = click_twice(browser, CODE, code_for(shown_key(browser)))
    new = click_twice(browser, RENEW, old[0])

    assert [gets_in_with(old[1]), gets_in_with(new[0])] == [False, True]
