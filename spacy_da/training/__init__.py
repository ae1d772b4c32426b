"""From a user's arguments to a saved pipeline: request, inputs, prepare, solve, export, train."""
