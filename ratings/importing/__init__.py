"""Files on their way in.

`formats` reads a file as rows of text, `planning` decides what each column means, `rows` turns the
rows into items, ratings and events, and `pipeline` stores those.
"""
