"""Training, calibration, export and evaluation of Grantpath models."""
