"""Linear-Gaussian networks in which "not rated" is an observed value. See docs/model.md."""
