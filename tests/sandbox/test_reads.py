import pytest
import stripe

from tests.sandbox.clients import DAY, HOUR, OTHER_API_KEY, sdk_for


def ids(objects):
    return [item.id for item in objects]


def test_list_pages_newest_first_in_both_directions(sdk, merchant):
    newest_first = [merchant.created().id for _ in range(5)][::-1]

    assert ids(sdk.payment_intents.list({"limit": 2}).auto_paging_iter()) == newest_first
    newer = sdk.payment_intents.list({"limit": 2, "ending_before": newest_first[3]})
    assert (ids(newer.data), newer.has_more) == (newest_first[1:3], True)


def test_list_filters_by_creation_time(sdk, merchant, control):
    old = merchant.created()
    control.tick(after=HOUR)
    new = merchant.created()

    assert ids(sdk.payment_intents.list({"created": {"gt": old.created}})) == [new.id]
    assert ids(sdk.payment_intents.list({"created": old.created})) == [old.id]


def test_search_finds_by_every_clause_and_pages(sdk, merchant):
    wanted = [merchant.created(metadata={"shop": "o'clock", "order": "7"}).id for _ in range(3)]
    merchant.created(metadata={"shop": "o'clock", "order": "8"})

    found = sdk.payment_intents.search({"query": r"metadata['shop']:'o\'clock' AND metadata['order']:'7'", "limit": 2})

    assert ids(found.auto_paging_iter()) == wanted[::-1]


def test_refunds_are_listed_by_intent_or_charge(sdk, merchant):
    intent = merchant.captured()
    refund = merchant.refund(intent)
    merchant.refund(merchant.captured())

    [listed] = sdk.refunds.list({"payment_intent": intent.id, "expand": ["data.payment_intent.latest_charge"]})
    assert (listed.id, listed.payment_intent.latest_charge.amount_refunded) == (refund.id, 1000)
    assert ids(sdk.refunds.list({"charge": intent.latest_charge})) == [refund.id]


def test_event_keeps_the_object_as_it_was_for_thirty_days(sdk, merchant, control):
    merchant.captured()
    [event] = sdk.events.list({"types": ["payment_intent.amount_capturable_updated", "refund.created"]})

    control.tick(after=30 * DAY)
    assert sdk.events.retrieve(event.id).data.object.status == "requires_capture"

    control.tick(after=1)
    assert merchant.event_types() == []
    with pytest.raises(stripe.InvalidRequestError, match="No such event"):
        sdk.events.retrieve(event.id)


def test_another_key_is_another_account(sandbox_server, merchant):
    intent = merchant.confirmed()
    stranger = sdk_for(sandbox_server.url, OTHER_API_KEY)

    with pytest.raises(stripe.InvalidRequestError) as refused:
        stranger.payment_intents.capture(intent.id)

    assert (refused.value.http_status, refused.value.code) == (404, "resource_missing")
    assert stranger.payment_intents.list().data == stranger.events.list().data == []
    assert stranger.payment_intents.search({"query": "metadata['tillbook_payment']:'pay_1'"}).data == []
