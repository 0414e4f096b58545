import pytest
import stripe

from tests.sandbox.clients import API_KEY, SHOP, http, sdk_for


@pytest.mark.parametrize(
    ("params", "param", "code"),
    [
        ({"colour": "red"}, "colour", "parameter_unknown"),
        ({"payment_method_types": ["card"]}, "payment_method_types", "payment_method_types_no_longer_supported"),
        ({"currency": None}, "currency", "parameter_missing"),
        ({"currency": "xxx"}, "currency", None),
        ({"amount": "10.00"}, "amount", "parameter_invalid_integer"),
        ({"amount": -1}, "amount", "parameter_invalid_integer"),
        ({"amount": 49}, "amount", "amount_too_small"),
        ({"amount": 10**12}, "amount", "amount_too_large"),
        ({"amount": 1050, "currency": "isk"}, "amount", None),
        ({"amount": 1005, "currency": "kwd"}, "amount", None),
        ({"description": ""}, "description", "parameter_invalid_empty"),
        ({"receipt_email": "nobody"}, "receipt_email", "email_invalid"),
        ({"return_url": SHOP}, "return_url", None),
        ({"return_url": "/back", "confirm": True}, "return_url", "url_invalid"),
        ({"payment_method": "pm_card_unknown"}, "payment_method", "resource_missing"),
        ({"customer": "42"}, "customer", "resource_missing"),
        ({"metadata": {"k" * 41: "v"}}, "metadata", None),
        ({"metadata": {"k": "v" * 501}}, "metadata", None),
        ({"metadata": {str(number): "v" for number in range(51)}}, "metadata", None),
        ({"expand": ["amount"]}, "expand", None),
        (
            {"allowed_payment_method_types": ["card"], "automatic_payment_methods": {"enabled": True}},
            "automatic_payment_methods",
            None,
        ),
        (
            {"allowed_payment_method_types": ["ideal"], "payment_method": "pm_card_visa", "confirm": True},
            "payment_method",
            None,
        ),
    ],
)
def test_bad_parameter_is_named_and_leaves_nothing_behind(sdk, merchant, params, param, code):
    with pytest.raises(stripe.InvalidRequestError) as refused:
        merchant.created(**params)

    assert (refused.value.http_status, refused.value.param, refused.value.code) == (400, param, code)
    assert sdk.payment_intents.list().data == merchant.event_types() == []


@pytest.mark.parametrize(
    ("stage", "call"),
    [
        ("created", "confirm"),
        ("created", "capture"),
        ("confirmed", "confirm"),
        ("captured", "confirm"),
        ("captured", "capture"),
        ("captured", "cancel"),
    ],
)
def test_call_in_the_wrong_state_is_refused_with_the_intent(sdk, merchant, control, stage, call):
    intent = getattr(merchant, stage)()
    before = control.movements()

    with pytest.raises(stripe.InvalidRequestError) as refused:
        getattr(sdk.payment_intents, call)(intent.id)

    assert refused.value.code == "payment_intent_unexpected_state"
    assert (refused.value.error.payment_intent.status, control.movements()) == (intent.status, before)


@pytest.mark.parametrize("call", ["confirm", "capture", "cancel"])
def test_canceled_intent_takes_no_further_call(sdk, merchant, call):
    intent = sdk.payment_intents.cancel(merchant.confirmed().id)

    with pytest.raises(stripe.InvalidRequestError, match="has a status of canceled"):
        getattr(sdk.payment_intents, call)(intent.id)


@pytest.mark.parametrize("params", [{"amount_to_capture": 1001}, {"amount_to_capture": 0}, {"final_capture": False}])
def test_refused_capture_keeps_the_hold(sdk, merchant, params):
    intent = merchant.confirmed()

    with pytest.raises(stripe.InvalidRequestError) as refused:
        sdk.payment_intents.capture(intent.id, params)

    assert ([refused.value.param], merchant.status(intent)) == (list(params), "requires_capture")


@pytest.mark.parametrize("api_key", ["sk_live_first", "pk_test_first", "sk_test_revoked"])
def test_only_secret_test_keys_are_accepted(sandbox_server, api_key):
    with pytest.raises(stripe.AuthenticationError) as refused:
        sdk_for(sandbox_server.url, api_key).balance.retrieve()

    assert api_key not in refused.value.http_body


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/v1/customers", b"", 404),
        ("DELETE", "/v1/payment_intents", b"", 404),
        ("GET", "/v1/payment_intents?limit=101", b"", 400),
        ("GET", "/v1/payment_intents/search?query=amount>1", b"", 400),
        ("POST", "/v1/refunds", b"amount=100", 400),
        ("POST", "/v1/refunds", b"payment_intent=pi_none", 400),
        ("POST", "/v1/payment_intents", b'{"amount": 1000, "currency": "usd"}', 400),
        ("POST", "/v1/payment_intents", b"amount=1000&currency=usd&description=%ff", 400),
        ("POST", "/v1/payment_intents", b"amount=1000&currency=usd&amount[a]=1", 400),
        ("POST", "/v1/payment_intents", b"amount=1000&currency=usd&metadata[a=1", 400),
    ],
)
def test_malformed_request_gets_an_error_in_stripes_shape(sandbox_server, method, path, body, status):
    response = http(method, sandbox_server.url + path, data=body, auth=(API_KEY, ""))

    assert (response.status_code, response.json()["error"]["type"]) == (status, "invalid_request_error")
