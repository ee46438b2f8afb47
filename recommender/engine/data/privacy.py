"""The least number of people behind anything that a model says.

A statistic of one or two people gives their ratings away: the items that go with a book that one
person has read are that person's history. See docs/privacy.md.
"""

MIN_PEOPLE = 3  # who rated an item, or both items of a pair, before it counts
PEOPLE_PER_TASTE = 5  # with as many tastes as people, each taste would be one person's history
