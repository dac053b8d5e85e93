"""Writes small image archives, in the two formats that engines save."""

import gzip
import hashlib
import io
import json
import tarfile


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def tar(members):
    """Each member is a file's bytes, None for a folder, or a dict of `TarInfo` attributes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, given in members.items():
            member, content = tarfile.TarInfo(name), b""
            member.mode = 0o755
            if given is None:
                member.type = tarfile.DIRTYPE
            elif isinstance(given, dict):
                for key, value in given.items():
                    setattr(member, key, value)
            else:
                member.size, content = len(given), given
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def symlink(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


def hard_link(target):
    return {"type": tarfile.LNKTYPE, "linkname": target}


def configuration(layers, arch="amd64", system="linux", **settings):
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    document = {"architecture": arch, "os": system, "config": settings, "rootfs": rootfs}
    return json.dumps(document).encode()


def docker_members(layers, **settings):
    """The files of an archive from `docker save`."""
    names = {f"{number}/layer.tar": layer for number, layer in enumerate(layers)}
    manifest = [{"Config": "config.json", "RepoTags": None, "Layers": list(names)}]
    config = configuration(layers, **settings)
    return {**names, "config.json": config, "manifest.json": json.dumps(manifest).encode()}


def docker_archive(path, layers, **settings):
    path.write_bytes(tar(docker_members(layers, **settings)))
    return path


def oci_archive(path, layers, platforms=(("linux", "amd64"),), compress=gzip.compress, **settings):
    """An OCI layout whose index names another index, which has an image for each platform."""
    blobs = {}

    def blob(content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        blobs[f"blobs/{digest(data).replace(':', '/')}"] = data
        return {"digest": digest(data), "size": len(data)}

    packed = [blob(compress(layer)) for layer in layers]
    manifests = [
        blob({"config": blob(configuration(layers, arch, system, **settings)), "layers": packed})
        for system, arch in platforms
    ]
    index = json.dumps({"manifests": [blob({"manifests": manifests})]}).encode()
    layout = b'{"imageLayoutVersion": "1.0.0"}'
    path.write_bytes(tar({"oci-layout": layout, "index.json": index, **blobs}))
    return path
