"""The recommender's mathematics: arrays in, arrays out, with no Django and no database.

Each layer imports only from those below it:

    selection                   validation splits, metrics, tuning, and fitting the blend
    fitting, ranking            events → Model; Model and histories → lists
    trends                      what is liked now
    model, grouping
    gaussian, discrete, stars   the two kinds of ranking network, and predicted ratings
    content                     which items are alike, from their titles, creators and so on
    data                        histories, the event log and its matrix, the catalogue
    clustering, softmax, sparse
    arrays, kernels, settings, blend

Modules that learn load numba and SciPy. Those that a web process needs load only NumPy.
"""
