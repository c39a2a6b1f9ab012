"""Reading and writing files.

The modules here serve every format: `streams` (files, pipes and commands), `text` (lines and JSON), `folders` (that
appear whole), `origin` (what an output was made with), `overwrite` (what it may replace) and `jobs` (a job's share).
The formats are in `kaldi` (matrices, tables and models), `audio` and `lists` (data directories, trials and scores).
"""
