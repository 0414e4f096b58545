"""The books as summary journals, in one currency and under the merchant's own account codes."""
