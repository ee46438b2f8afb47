"""What items are: from their terms to links between items that are alike. See docs/model.md."""
