"""Kaldi tables and specifiers, audio, data directories, trials and model files."""
