"""PayPal, which is only followed. It uses nothing but what `docs/adding-a-provider.md` offers any plug-in."""
