from backoffice.roles import ROLES
from ops.demo.fixtures import STAFF_ROLES


def test_demo_has_a_login_for_every_role():
    assert list(STAFF_ROLES) == list(ROLES)
