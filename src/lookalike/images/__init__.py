"""Find picture files, and turn each into upright 8-bit sRGB pixels."""
