"""SigLIP, which maps pictures and words into one space: fetch it, convert it once, and run it.

The runtime, the tokenizer and the hub's client are imported only by the work that needs them.
"""
