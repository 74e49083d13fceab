"""Training, calibration, export and evaluation of Grantpath models."""

import os

# Read when torch loads. A thread that spins while it waits takes the core from the one that it waits
# for, as soon as anything else runs on the machine.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
