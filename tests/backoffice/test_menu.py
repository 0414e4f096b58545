import lxml.html


def test_the_menu_marks_where_one_is(shop, finance):
    pages = {
        "": ["/admin/"],
        f"payments/payment/{shop.create()['id']}/change/": ["/admin/payments/payment/"],
        "payments/paymentlink/": ["/admin/payments/paymentlink/"],
        "month/close/": ["/admin/month/"],
        "preferences/": [],
    }

    for path, marked in pages.items():
        menu = lxml.html.fromstring(finance.get(path).text).get_element_by_id("nav-sidebar-apps")
        assert [link.get("href") for link in menu.find_class("active")] == marked


def test_an_apps_index_lists_what_the_role_may_see(support):
    page = lxml.html.fromstring(support.get("webhooks/").text).get_element_by_id("content")

    assert set(page.xpath(".//tr//a/@href")) == {"/admin/webhooks/delivery/", "/admin/webhooks/receipt/"}
