"""From a model and a batch of histories to lists. `pipeline` calls the other modules in turn.

A new signal for ranking belongs in `features`, and a new way to leave items out in `filters`.
"""
