"""The numbers of the CRI's protobuf fields and enum values that the testbed uses.

Each class has the name of a message or an enum in k8s.io/cri-api's runtime/v1/api.proto. The
numbers are plain integers, since a sample's raw file records each request with `repr`.
"""

RUNTIME_SERVICE = "runtime.v1.RuntimeService"
IMAGE_SERVICE = "runtime.v1.ImageService"


class RunPodSandboxRequest:
    """Creates and starts a pod."""

    CONFIG = 1
    RUNTIME_HANDLER = 2


class RunPodSandboxResponse:
    """Names the new pod."""

    POD_SANDBOX_ID = 1


class StopPodSandboxRequest:
    """Stops a pod with its containers."""

    POD_SANDBOX_ID = 1


class RemovePodSandboxRequest:
    """Removes a pod with its containers."""

    POD_SANDBOX_ID = 1


class ListPodSandboxResponse:
    """Lists the pods."""

    ITEMS = 1


class PodSandbox:
    """One pod of a list."""

    ID = 1


class PodSandboxConfig:
    """Describes a pod."""

    METADATA = 1
    HOSTNAME = 2
    LOG_DIRECTORY = 3
    LINUX = 8


class PodSandboxMetadata:
    """Identifies a pod."""

    NAME = 1
    UID = 2
    NAMESPACE = 3


class LinuxPodSandboxConfig:
    """A pod's settings for Linux."""

    CGROUP_PARENT = 1
    SECURITY_CONTEXT = 2


class LinuxSandboxSecurityContext:
    """A pod's namespaces and confinement."""

    NAMESPACE_OPTIONS = 1
    SECCOMP = 9


class NamespaceOption:
    """A `NamespaceMode` for each kind of namespace."""

    NETWORK = 1
    PID = 2


class NamespaceMode:
    """An enum: what a namespace belongs to."""

    POD = 0
    CONTAINER = 1


class CreateContainerRequest:
    """Creates a container in a pod."""

    POD_SANDBOX_ID = 1
    CONFIG = 2
    SANDBOX_CONFIG = 3


class CreateContainerResponse:
    """Names the new container."""

    CONTAINER_ID = 1


class StartContainerRequest:
    """Starts a container."""

    CONTAINER_ID = 1


class StopContainerRequest:
    """Stops a container, and kills it after a timeout in seconds."""

    CONTAINER_ID = 1
    TIMEOUT = 2


class ContainerStatusRequest:
    """Asks for a container's status."""

    CONTAINER_ID = 1


class ContainerStatusResponse:
    """Holds a `ContainerStatus`."""

    STATUS = 1


class ContainerStatus:
    """A container's state."""

    STATE = 3
    EXIT_CODE = 7


class ContainerState:
    """An enum: the stages of a container's life."""

    CONTAINER_EXITED = 2


class ContainerConfig:
    """Describes a container."""

    METADATA = 1
    IMAGE = 2
    COMMAND = 3
    WORKING_DIR = 5
    ENVS = 6
    MOUNTS = 7
    LOG_PATH = 11
    LINUX = 15


class ContainerMetadata:
    """Identifies a container in its pod."""

    NAME = 1


class KeyValue:
    """An environment variable."""

    KEY = 1
    VALUE = 2


class Mount:
    """A bind mount."""

    CONTAINER_PATH = 1
    HOST_PATH = 2


class LinuxContainerConfig:
    """A container's settings for Linux."""

    RESOURCES = 1
    SECURITY_CONTEXT = 2


class LinuxContainerResources:
    """A container's cgroup limits."""

    CPU_PERIOD = 1
    CPU_QUOTA = 2
    MEMORY_LIMIT_IN_BYTES = 4
    CPUSET_CPUS = 6
    CPUSET_MEMS = 7
    MEMORY_SWAP_LIMIT_IN_BYTES = 10


class LinuxContainerSecurityContext:
    """A container's namespaces and confinement."""

    NAMESPACE_OPTIONS = 3
    RUN_AS_USER = 5
    SUPPLEMENTAL_GROUPS = 8
    RUN_AS_GROUP = 12
    SECCOMP = 15


class Int64Value:
    """A number that may be absent."""

    VALUE = 1


class ImageSpec:
    """Names an image."""

    IMAGE = 1
    USER_SPECIFIED_IMAGE = 18


class ImageStatusRequest:
    """Asks for the image that an `ImageSpec` names."""

    IMAGE = 1


class ImageStatusResponse:
    """Holds the `Image`, if the engine has it."""

    IMAGE = 1


class Image:
    """An image in the engine's store."""

    ID = 1
