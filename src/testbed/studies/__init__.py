"""A study is a suite with a published setup, figures and claims. docs/studies.md has the form."""
