"""Read and check one host's variables and suite.

An error is returned instead of raised, so that `validate_inputs` prints it once for all hosts.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import cast

from ansible import context
from ansible.errors import AnsibleError

from testbed import project
from testbed.config.image_references import NotPulled
from testbed.config.origins import Origins
from testbed.config.variants import nodes as device_files
from testbed.host.common.errors import Refusal
from testbed.host.model import Catalogue, CheckedInput, InputProblem, PinSet, Purpose, Variant
from testbed.planning import continuation, locking, pulls, purposes, settings, storage

from ..plugin_utils.adapter import Adapter, plain


class ActionModule(Adapter):
    def act(
        self,
        variants: dict[str, Variant] | None,
        pin_sets: dict[str, PinSet] | None,
        bundling: bool,
        purpose: Purpose,
    ) -> CheckedInput | InputProblem:
        catalogue: Catalogue = {
            "variants": variants or project.constant("variants.yml", "variants"),
            "pin_sets": pin_sets or project.constant("pins.yml", "pin_sets"),
        }
        inventories = plain(self.variables["ansible_inventory_sources"])
        origins = Origins(self.host, inventories, context.CLIARGS.get("extra_vars") or ())
        names = [name for name in self.variables if name.startswith("testbed_")]
        try:
            variables = {name: self._value(name, origins) for name in names}
            address = str(self._value("ansible_host", origins))
            hosts = plain(self.variables["ansible_play_hosts_all"])
            checked = settings.check(
                variables,
                address,
                origins,
                catalogue,
                project.SUITES,
                hosts,
                bundling,
                purpose,
                self._storage_names,
            )
        except NotPulled as missing:
            return {"problem": str(missing), "pull": pulls.request(variables, origins, purpose)}
        except Refusal as problem:
            return {"problem": str(problem)}
        stacks = [*checked["suite"]["stacks"], *checked["stacks"], *locking.stacks_of(checked)]
        nodes = device_files(stacks, checked["variants"])
        if checked["kvm"] and not purposes.has_suite(checked):
            nodes = sorted({*nodes, "/dev/kvm"})
        inputs = continuation.inputs(checked)
        wanted = storage.to_survey(checked)
        found: CheckedInput = {
            "settings": checked,
            "inputs": inputs,
            "nodes": nodes,
            "paths": wanted["paths"],
            "devices": wanted["devices"],
        }
        if any("reference" in image for image in checked["images"].values()):
            found["pull"] = pulls.request(variables, origins, purpose)
        return found

    def _storage_names(self) -> set[str]:
        """The keys of `testbed_storage` on all hosts of the inventory."""
        names: set[str] = set()
        hostvars = cast(Mapping[str, Mapping[str, object]], self.variables["hostvars"])
        for host in hostvars:
            # A host in the play reports its own errors, and the others are not validated.
            with contextlib.suppress(AnsibleError):
                declared = hostvars[host].get("testbed_storage")
                if isinstance(declared, Mapping):
                    names.update(map(str, declared))
        return names

    def _value(self, name: str, origins: Origins) -> object:
        """A variable's value, with its templates expanded."""
        try:
            return self.variable(name)
        except AnsibleError as error:
            raise origins.variable(name, None).error(str(error)) from error
