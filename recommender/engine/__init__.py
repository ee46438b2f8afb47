"""The recommender's mathematics: arrays in, arrays out, with no Django and no database.

Each layer imports only from those below it:

    selection                   validation splits, metrics and tuning
    fitting, ranking            matrix → Model; Model and histories → lists
    model, grouping
    gaussian, discrete, stars   the two kinds of ranking network, and predicted ratings
    data                        histories, the rating matrix, the catalogue
    arrays, kernels, settings

Modules that learn load numba and SciPy. Those that a web process needs load only NumPy.
"""
