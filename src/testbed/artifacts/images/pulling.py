"""Gets an image from the control node's engine, which pulls it if need be, into the cache.

The modules of containers.podman and community.docker drive the engine.
"""

from __future__ import annotations

import base64
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypedDict

from testbed.artifacts import downloads
from testbed.config import image_references
from testbed.config.secret_values import Registry
from testbed.host.common import files, secrets
from testbed.host.common.errors import Refusal
from testbed.host.model.images import ImageReference

ENGINES = ("podman", "docker")
_ANONYMOUS: Registry = {"username": None, "password": None, "validate_certs": True}


class _Inspection(TypedDict):
    """The keys that the testbed reads in an engine's description of an image."""

    Id: str
    Architecture: str
    RepoDigests: list[str] | None


class ModuleResult(TypedDict, total=False):
    """The keys that the testbed reads in the results of the engines' modules."""

    failed: bool
    msg: str
    stderr: str
    images: list[_Inspection]


# Runs a module on the control node, given its name, arguments and environment variables.
RunModule = Callable[[str, Mapping[str, object], Mapping[str, str]], ModuleResult]


def _installed_engine(name: str) -> str:
    for engine in ENGINES:
        if shutil.which(engine):
            return engine
    raise Refusal(
        f"{name} is no file, and the control node has neither Podman nor Docker to pull it; "
        "install one, or give an archive from `docker save`"
    )


class Pull:
    """Getting one image. `engine` is one of `ENGINES`, or `auto` for the first installed one."""

    def __init__(
        self,
        reference: ImageReference,
        engine: str,
        registries: Mapping[str, Registry],
        run_module: RunModule,
    ) -> None:
        self._reference, self._name = reference, reference["name"]
        self._engine = _installed_engine(self._name) if engine == "auto" else engine
        self._host = image_references.registry_of(self._name)
        self._registry = registries.get(self._host, _ANONYMOUS)
        self._run_module = run_module

    def into(self, cache_dir: str) -> bool:
        """Bring the cache up to date with the engine's image, and return whether it changed."""
        folder = image_references.folder(cache_dir)
        with downloads.exclusively(folder) as scratch:
            image = self._inspect()
            if not image:
                self._pull(scratch)
                image = self._inspect()
            if not image:
                arch = self._reference["arch"] or "Linux"
                raise Refusal(f"{self._host} has no {self._name} for {arch}; give another image")
            archive = folder / f"{image['Id'].removeprefix('sha256:')}-{image['Architecture']}.tar"
            before = image_references.recorded(cache_dir, self._reference)
            if before and before["file"] == str(archive):
                return False
            if not archive.exists():
                self._save(image["Id"], scratch / "image.tar")
                (scratch / "image.tar").rename(archive)
            record: image_references.PullRecord = {
                "file": str(archive),
                "registry_digests": sorted(image["RepoDigests"] or []),
            }
            files.write_json(image_references.record_file(cache_dir, self._reference), record)
        return True

    def _run(
        self, module: str, arguments: Mapping[str, object], env: Mapping[str, str] | None = None
    ) -> ModuleResult:
        collection = "containers.podman" if self._engine == "podman" else "community.docker"
        result = self._run_module(f"{collection}.{module}", arguments, env or {})
        if result.get("failed"):
            cause = str(result.get("stderr") or result.get("msg")).strip().splitlines()[-1]
            for spelling in secrets.spellings(self._registry["password"] or "") - {""}:
                cause = cause.replace(spelling, secrets.PLACEHOLDER)
            check = "testbed_image_engine"
            if module in ("podman_image", "docker_image_pull"):
                check = f"the name, and the entry for {self._host} in testbed_registries"
            raise Refusal(
                f"{self._engine} on the control node could not get {self._name} ({cause}); "
                f"check {check}"
            )
        return result

    def _inspect(self) -> _Inspection | None:
        """The engine's image, or None if it has none of the wanted architecture."""
        result = self._run(f"{self._engine}_image_info", {"name": [self._name]})
        found = result["images"]
        wanted = self._reference["arch"]
        return next((each for each in found if wanted in (None, each["Architecture"])), None)

    def _pull(self, scratch: Path) -> None:
        # Podman gives this prefix to the images that it builds.
        if self._host == "localhost":
            raise Refusal(
                f"{self._engine} on the control node has no {self._name} for "
                f"{self._reference['arch'] or 'Linux'}; build it, or set testbed_image_engine"
            )
        arch, login = self._reference["arch"], self._write_login(scratch)
        if self._engine == "podman":
            options = {
                "name": self._name,
                "arch": arch,
                "auth_file": str(login) if login else None,
                # None leaves it to the operator's registries.conf.
                "validate_certs": None if self._registry["validate_certs"] else False,
            }
            self._run("podman_image", {k: v for k, v in options.items() if v is not None})
        else:
            platform = {"platform": f"linux/{arch}"} if arch else {}
            env = {"DOCKER_CONFIG": str(login.parent)} if login else {}
            self._run("docker_image_pull", {"name": self._name, **platform}, env)

    def _write_login(self, scratch: Path) -> Path | None:
        """Write any password to a private file, so that it is on no command line."""
        if not self._registry["password"]:
            return None
        pair = f"{self._registry['username']}:{self._registry['password']}"
        auths = {self._host: {"auth": base64.b64encode(pair.encode()).decode()}}
        path = scratch / "config.json"
        path.touch(mode=0o600)
        path.write_text(json.dumps({"auths": auths}))
        return path

    def _save(self, image_id: str, path: Path) -> None:
        if self._engine == "podman":
            self._run("podman_save", {"image": [image_id], "dest": str(path)})
        else:
            self._run("docker_image_export", {"names": [image_id], "path": str(path)})
