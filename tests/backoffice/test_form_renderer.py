import pytest
from django.forms import CheckboxInput
from django.forms.renderers import DjangoTemplates
from django.test.html import parse_html


@pytest.mark.parametrize("value", [True, False, None, '"><b>'])
def test_a_checkbox_is_as_django_draws_it(value):
    box = CheckboxInput({"aria-label": "<Select>", "required": True, "disabled": False})

    assert parse_html(box.render("chosen", value)) == parse_html(
        box.render("chosen", value, renderer=DjangoTemplates())
    )
