"""Named lists that staff define, what came of showing them, and experiments on them."""
