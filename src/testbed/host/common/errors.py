"""The testbed's exceptions."""


class Refusal(Exception):
    """An error for the operator. Its message names the cause and the remedy."""


class SampleFailed(Exception):
    """A sandbox or its tool did not finish its work."""


class InvalidResult(Exception):
    """There is output, but it is not a valid measurement of what was asked."""


class Unavailable(Refusal):
    """This host cannot provide something, so the stacks that need it are skipped.

    Raised by a proof, it means a limit of the host. Raised by provisioning, it marks those stacks
    as broken.
    """
