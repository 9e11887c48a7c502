"""Foreground masks, by the DSPSS model: a low-rank background and tree-structured sparsity."""
