"""Tensor algebra, robust PCA, trees and order statistics: the typed fronts of the core."""
