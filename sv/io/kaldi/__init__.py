"""Kaldi's binary and text formats, from the bottom up.

One matrix or vector: `objects` and `text_objects`. Tables of them: `specifiers`, `entries`, `locations`, then `tables`,
which is what most code calls, `features` and `packed`. Models: `model_reader`, then a `*_file` for each of Kaldi's
kinds, and `models`.
"""
