"""The PyTorch network. Only training imports it.

Shapes: B proposals, T tokens, F fields, H the width, and S slots (the nodes, then their stop labels).
"""
