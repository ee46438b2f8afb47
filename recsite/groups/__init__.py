"""Members who choose their next item together."""
