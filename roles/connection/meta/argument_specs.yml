---
argument_specs:
  main:
    short_description: Internal. Adds SSH keepalives
