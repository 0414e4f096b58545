import json

from core.card_data import REFUSAL
from tests.api.answers import ORDER, everything_stored, refusal

CARD = "4242424242424242"
SENTENCE = "Paid with 4242 4242 4242 4242, 12/29"
IN_METADATA = [{"note": SENTENCE}, {CARD: 1}, {"n": int(CARD)}, {"n": float(CARD)}, {"a": [{"b": [CARD]}]}]
IN_METADATA += [{"cvc": "123"}, {"a": [{"Card-Number": ""}]}, {"order_id": {"cvv": 1}}, {"order_id": [CARD]}]


def test_card_data_is_refused_and_neither_echoed_nor_kept(shop, log_lines):
    held, paid = shop.authorized_payment(), shop.captured_payment()
    fields = [("payment_method", CARD), ("payment_method", "4242_4242_4242_4242"), ("description", SENTENCE)]
    fields += [("cvc", "123"), ("card_number", CARD), ("card", {"details": [{"cvc": "123"}]})]
    fields += [("metadata", metadata) for metadata in IN_METADATA]
    cases = [(field, "/payments", ORDER | {field: value}) for field, value in fields]
    cases += [("(hidden)", "/payments", ORDER | {SENTENCE: 1})]
    cases += [("reason", f"/payments/{held['id']}/cancel", {"reason": SENTENCE})]
    cases += [("reason", f"/payments/{paid['id']}/refunds", {"reason": SENTENCE})]
    before = everything_stored()

    for field, path, body in cases:
        response = shop.post(path, body)
        assert refusal(response) == (400, "invalid_request", field), body
        assert response.json()["fields"] == {field: [REFUSAL]}
        assert CARD not in response.text.replace(" ", "")
    assert everything_stored() == before
    assert len(log_lines()) >= len(cases)
    assert CARD not in str(log_lines()).replace(" ", "")


def test_no_other_error_quotes_a_name_that_may_be_a_card(shop):
    answers = [
        shop.post("/payments", f'{{"metadata": {{"{CARD}": 1, "{CARD}": 2}}}}'.encode()),
        shop.post("/payments", ORDER | {f"card{CARD}": 1}),
        shop.get(f"/payments?{CARD}=1"),
    ]

    assert [refusal(answer) for answer in answers] == [(400, "invalid_request", "(hidden)")] * 3
    assert not any(CARD in answer.text for answer in answers)


def test_deeply_nested_unknown_field_is_refused(shop):
    body = json.dumps(ORDER)[:-1] + ', "a": ' + "[" * 800 + "]" * 800 + "}"

    assert refusal(shop.post("/payments", body.encode())) == (400, "invalid_request", "a")


def test_ids_may_look_like_a_card(shop):
    metadata = {"order_id": CARD, "cart": {"order_id": int(CARD)}, "ratio": 0.4242424242424242, "last4": "4242"}
    fields = {"order_id": CARD, "customer_id": CARD, "metadata": metadata}

    payment = shop.post("/payments", ORDER | fields, key=CARD).json()

    assert {name: payment[name] for name in fields} == fields
    assert shop.get("/payments", order_id=CARD, customer_id=CARD).json()["results"] == [payment]
    assert shop.post("/customer_tokens", {"customer_id": CARD}).status_code == 201
