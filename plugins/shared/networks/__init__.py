"""What the neural methods share.

`method`, `encoder` and `meta` import without PyTorch. The other modules need it, so import them inside functions.
"""
