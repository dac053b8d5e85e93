---
argument_specs:
  main:
    short_description: Internal. Fetches and verifies a plan's downloads, and copies them to the host
