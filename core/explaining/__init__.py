"""Which features a fitted method relies on."""
