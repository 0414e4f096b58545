import zlib

from cryptography.fernet import Fernet
from django.conf import settings
from django.template import Context, Engine

from core.secrets import COMPRESSED, USUAL_WORDS, Secret, SecretField, decrypt, encrypt


def test_secret_prints_masked():
    secret = Secret("clear")
    page = Engine().from_string("{{ s }} {{ s.reveal }}").render(Context({"s": secret}))

    assert "clear" not in f"{secret} {[secret]} {page}"


def test_stored_secret_is_encrypted_and_outlives_a_new_key(monkeypatch):
    stored = SecretField().get_prep_value(Secret("clear text"))

    monkeypatch.setattr(settings, "ENCRYPTION_KEYS", [Fernet.generate_key().decode(), *settings.ENCRYPTION_KEYS])

    assert "clear text" not in stored
    assert SecretField().from_db_value(stored) == Secret("clear text")


def test_a_long_secret_reads_back_with_the_dictionary_that_stored_values_name_or_with_none():
    long = Secret('{"order_id":"é"}' * 100)
    without = Fernet(settings.ENCRYPTION_KEYS[0]).encrypt(COMPRESSED + zlib.compress(long.reveal().encode()))

    assert decrypt(encrypt(long)) == decrypt(without.decode()) == long
    assert zlib.adler32(USUAL_WORDS) == 4027196102
