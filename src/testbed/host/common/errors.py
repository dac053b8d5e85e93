"""The ways in which work ends without a result."""


class Refusal(Exception):
    """Something cannot be done. The message names the cause and the remedy."""


class SampleFailed(Exception):
    """A sandbox or its tool did not finish its work."""


class InvalidResult(Exception):
    """There is output, but it is not a valid measurement of what was asked."""


class Unavailable(Refusal):
    """This host cannot have something, and the stacks that need it are skipped.

    From a proof it is a limit of the host. From provisioning it makes those stacks broken.
    """
