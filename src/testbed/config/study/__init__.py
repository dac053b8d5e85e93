"""Reading a suite's `study`: a published setup, figures and claims. See docs/studies.md."""
