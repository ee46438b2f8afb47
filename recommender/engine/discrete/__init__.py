"""The method of Loc Nguyen, "A New Approach for Collaborative Filtering based on Bayesian Network
Inference", KDIR 2015. See docs/paper.md."""
