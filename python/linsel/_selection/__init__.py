"""Tools that refit estimators: `select` and `stability`."""
