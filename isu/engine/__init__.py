"""Compiles rules to Python, runs turns and explains them."""
