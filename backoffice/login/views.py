from contextlib import suppress
from textwrap import wrap

import segno
from django.conf import settings
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.debug import sensitive_post_parameters

from access.audit import Actor
from backoffice.login import devices, gate, trail
from backoffice.login.addresses import client_address
from backoffice.login.forms import CodeForm
from backoffice.login.models import Device
from backoffice.ui.fields import apply_theme
from backoffice.ui.ownership import staff_of
from backoffice.ui.rendering import render_page
from core.errors import Refusal
from core.secrets import Secret

# The session's note of the unconfirmed device whose key it was shown.
ENROLLING = "login_enrolling"
FEW_RECOVERY_CODES = 3


@sensitive_post_parameters()
def second_step(request: HttpRequest) -> HttpResponse:
    staff = staff_of(request)
    device = devices.confirmed_device(staff)
    enrolling = Device.objects.filter(pk=request.session.get(ENROLLING, 0), staff=staff).first()
    if device and enrolling and request.method == "POST" and devices.has_just_got_codes(enrolling):
        with suppress(Refusal):  # Anything but a second click is an ordinary login.
            return _finish_enrolment(request, enrolling, request.POST.get("code", ""))
    if not settings.REQUIRE_TOTP or gate.has_passed(request):
        return HttpResponseRedirect(_destination(request))
    if device:
        return _ask_for_code(request, device)
    try:
        device = enrolling or devices.begin_enrolment(staff)
    except Refusal:
        return HttpResponseRedirect(request.get_full_path())
    request.session[ENROLLING] = device.pk
    return _enrol(request, device)


@sensitive_post_parameters()
def recovery_codes(request: HttpRequest) -> HttpResponse:
    device = devices.confirmed_device(staff_of(request))
    if device is None:
        raise Http404
    form = _code_form(request)
    form.fields["code"].help_text = "From your authenticator app, or a recovery code."
    if form.is_valid():
        try:
            return _show_codes(request, devices.renew_recovery_codes(device, form.cleaned_data["code"]))
        except Refusal as refusal:
            form.add_error("code", str(refusal))
    left = device.recovery_codes.count()
    return render_page(request, "login/renew_recovery_codes.html", "Recovery codes", form=form, left=left)


def change_password(request: HttpRequest) -> HttpResponse:
    """The admin's own page, with an entry in the audit trail."""
    response: HttpResponse = admin.site.password_change(request)
    if isinstance(response, HttpResponseRedirect):
        staff = staff_of(request)
        trail.record(Actor.of_staff(staff), "login.password_changed", staff, "Changed their own password")
    return response


def account_links(request: HttpRequest) -> list[dict[str, str]]:
    links = [
        {"title": "Preferences", "link": "/admin/preferences/"},
        {"title": "Change password", "link": reverse("admin:password_change")},
    ]
    if settings.REQUIRE_TOTP:
        links.append({"title": "Recovery codes", "link": reverse("login:recovery_codes")})
    return links


def _ask_for_code(request: HttpRequest, device: Device) -> HttpResponse:
    form = _code_form(request)
    if form.is_valid():
        try:
            devices.check_code(device, form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", str(refusal))
        else:
            _finish_login(request, device)
            if (left := device.recovery_codes.count()) <= FEW_RECOVERY_CODES:
                messages.warning(request, f"Recovery codes left: {left}. Make new ones from the menu under your name.")
            return HttpResponseRedirect(_destination(request))
    return _render(request, "login/code.html", title="Two-factor login", form=form)


def _enrol(request: HttpRequest, device: Device) -> HttpResponse:
    form = _code_form(request)
    if form.is_valid():
        try:
            return _finish_enrolment(request, device, form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error("code", str(refusal))
    picture = segno.make(devices.setup_uri(device)).svg_inline(scale=4, light="#fff", title="QR code of the key")
    key = " ".join(wrap(devices.key_of(device), 4))
    return _render(request, "login/enrol.html", title="Set up two-factor login", form=form, picture=picture, key=key)


def _finish_enrolment(request: HttpRequest, device: Device, code: str) -> HttpResponse:
    codes = devices.confirm_enrolment(device, code)
    if not gate.has_passed(request):
        _finish_login(request, device, may_be_repeated=True)
    return _show_codes(request, codes)


def _finish_login(request: HttpRequest, device: Device, *, may_be_repeated: bool = False) -> None:
    summary = f"Logged in from {client_address(request)}, with a second factor"
    trail.record(Actor.of_staff(device.staff), "login.succeeded", device.staff, summary)
    gate.let_through(request, device, may_be_repeated=may_be_repeated)


def _show_codes(request: HttpRequest, codes: list[Secret]) -> HttpResponse:
    shown = "\n".join(code.reveal() for code in codes)
    return render_page(request, "login/recovery_codes.html", "Recovery codes", codes=shown, next=_destination(request))


def _code_form(request: HttpRequest) -> CodeForm:
    form = CodeForm(request.POST if request.method == "POST" else None)
    apply_theme(form)
    return form


def _destination(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_local = wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_local else reverse("admin:index")


def _render(request: HttpRequest, template: str, **context: object) -> HttpResponse:
    return TemplateResponse(request, template, admin.site.each_context(request) | context)
