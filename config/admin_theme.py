UNFOLD = {
    "SITE_TITLE": "Tillbook",
    "SITE_HEADER": "Tillbook",
    "SITE_SYMBOL": "account_balance",
    "SITE_URL": None,
    "SHOW_HISTORY": False,
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": [lambda request: "/static/backoffice/pages.css"],  # Unfold would try to import a text, on each page.
    "LOGIN": {"form": "backoffice.login.forms.PasswordForm"},
    "ACCOUNT": {"navigation": "backoffice.login.views.account_links"},
    "SIDEBAR": {"navigation": "backoffice.menu.navigation"},
    "COLORS": {
        "primary": {
            str(shade): f"oklch({lightness}% {chroma} 186)"
            for shade, lightness, chroma in [
                (50, 98, 0.014),
                (100, 95, 0.05),
                (200, 91, 0.09),
                (300, 85, 0.13),
                (400, 78, 0.14),
                (500, 70, 0.13),
                (600, 53, 0.1),
                (700, 47, 0.09),
                (800, 41, 0.075),
                (900, 36, 0.06),
                (950, 27, 0.045),
            ]
        }
    },
}
