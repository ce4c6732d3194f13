"""The seven descriptors that MPEG-7 defines."""
