"""The code that runs on the hosts under test.

It needs only the standard library of Python 3.8, and imports nothing from outside this package.
Imports are relative, because it is shipped two ways: as the runner, and inside Ansible modules.
"""
