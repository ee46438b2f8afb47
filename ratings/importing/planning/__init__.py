"""What each column of a file means. `plans.make_plan` is the way in."""
