"""Where pictures are kept: list, stat and open them. It knows nothing of pixels."""
