"""Speaker verification with anchor models and KL-SVM-NAP."""

__version__ = "0.5.0"
