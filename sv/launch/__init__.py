"""Job launchers with the calling convention of Kaldi's run.pl. Nothing here imports NumPy."""
