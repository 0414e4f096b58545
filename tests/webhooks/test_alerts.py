import json

import pytest
from django.core import mail
from django.db import transaction

from core import alerts
from core.models import Alert, Job


@pytest.fixture
def chat(settings, listen):
    listener = listen()
    settings.ALERT_EMAILS, settings.ALERT_CHAT_URL = ["finance@shop.test"], listener.url
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    mail.outbox = []
    return listener


def raise_one():
    alerts.raise_alert("trouble", "A1", title="Order <!channel>\nis odd", advice="Look at it.")


def test_alert_is_sent_once_by_email_and_to_chat_however_often_it_is_raised(workers, chat):
    for _ in range(3):
        raise_one()
        workers.drain()

    alert, [email], [(_, body)] = Alert.objects.get(), mail.outbox, chat.received
    assert alert.count == 3
    assert (email.to, email.subject) == (["finance@shop.test"], "[Tillbook warning] Order <!channel> is odd")
    assert alert.pk in email.body
    assert "&lt;!channel&gt;" in json.loads(body)["text"]


def test_cause_that_returns_is_a_new_alert(workers, chat):
    raise_one()
    alerts.resolve("trouble", "A1")
    raise_one()
    workers.drain()

    assert (Alert.objects.count(), Alert.objects.filter(resolved_at=None).count(), len(mail.outbox)) == (2, 1, 2)


def test_alert_of_a_transaction_that_rolls_back_is_not_sent(workers, chat):
    with transaction.atomic():
        raise_one()
        transaction.set_rollback(True)
    workers.drain()

    assert (mail.outbox, chat.received) == ([], [])


def test_chat_that_is_down_for_an_hour_still_gets_the_alert_and_repeats_no_email(workers, chat):
    chat.answer = 503
    workers.expect_failures = True
    raise_one()

    workers.wait(minutes=6, steps=10)
    chat.answer = 200
    workers.wait(minutes=10)

    assert (len(mail.outbox), Job.objects.count(), Alert.objects.count()) == (1, 0, 1)


def test_notice_that_never_gets_through_is_parked_and_breeds_no_other(workers, chat):
    chat.answer = 503
    workers.expect_failures = True
    raise_one()

    workers.wait(hours=25, steps=9)

    assert sorted(Alert.objects.values_list("kind", flat=True)) == ["job_parked", "trouble"]
    assert (len(mail.outbox), Job.objects.get().last_error) == (1, "ConnectionError: The chat webhook answered 503.")


def test_control_characters_reach_neither_email_nor_chat(workers, chat):
    alerts.raise_alert("trouble", "A1", title="Order \x1b[2J\u202e1", advice="See \u202e1.")
    workers.drain()

    [email], [(_, body)] = mail.outbox, chat.received
    assert email.subject == "[Tillbook warning] Order [U+001B][2J[U+202E]1"
    assert set(email.body + json.loads(body)["text"]) & {"\x1b", "\u202e"} == set()
