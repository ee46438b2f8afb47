"""Files on their way in: `formats` reads them as tables, `rows` says what those mean, and
`pipeline` checks and stores them.
"""
