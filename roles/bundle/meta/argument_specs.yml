---
argument_specs:
  main:
    short_description: Internal. Writes a bundle for hosts without a network
