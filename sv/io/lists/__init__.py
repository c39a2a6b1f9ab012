"""Lists that people write.

Data directories: `datadir` and `segments`. Trials and scores: `trials` and `scores`, which read through `list_format`
and `columns`; `score_matrix` turns them into matrices, and `matrix_scores` is their binary form.
"""
