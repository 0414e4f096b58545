"""Rows that a test needs as they are. Payments, operations and journals come from `shop`, through the real code."""

import factory
from django.utils import timezone
from factory.django import DjangoModelFactory, Password

from access.models import Merchant, Staff
from backoffice.login.models import Device
from core.secrets import Secret
from payments.models import Event, IdempotencyRecord
from reconciliation.models import Setup


class MerchantFactory(DjangoModelFactory):
    class Meta:
        model = Merchant

    name = factory.Sequence(lambda n: f"Merchant {n}")


class StaffFactory(DjangoModelFactory):
    """Has no role, and no usable password unless one is given."""

    class Meta:
        model = Staff

    username = factory.Sequence(lambda n: f"staff-{n}")
    password = Password(None)
    is_staff = True


class SuperuserFactory(StaffFactory):
    is_superuser = True


class DeviceFactory(DjangoModelFactory):
    class Meta:
        model = Device

    staff = factory.SubFactory(StaffFactory)
    key = Secret("seed")


class EventFactory(DjangoModelFactory):
    class Meta:
        model = Event

    merchant = factory.SubFactory(MerchantFactory)
    type = "payment.authorized"
    data = factory.LazyFunction(dict)
    created_at = factory.LazyFunction(timezone.now)


class IdempotencyRecordFactory(DjangoModelFactory):
    class Meta:
        model = IdempotencyRecord

    merchant = factory.SubFactory(MerchantFactory)
    key = factory.Sequence(lambda n: f"key-{n}")
    status = 201
    body = Secret("{}")


class SetupFactory(DjangoModelFactory):
    """Give it the `account` of a shop's provider."""

    class Meta:
        model = Setup
