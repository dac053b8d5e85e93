---
argument_specs:
  main:
    short_description: Internal. Builds the workload images, and loads them into the engines
