"""Predicted ratings, from a Gaussian network with hidden parents.

    level = mean + (1, b_u, z_u) · (c_i, 1, w_i) + noise

for a person's bias b_u and taste z_u, and an item's bias c_i and loadings w_i. Unlike the
ranking networks, it is learned from observed ratings only. See docs/model.md.
"""
