---
argument_specs:
  start:
    short_description: Internal. Starts a run
  collect:
    short_description: Internal. Follows a run, and fetches its results
