"""Read and check one host's variables and suite.

An error is returned instead of raised, so that `validate_inputs` prints it once for all hosts.
"""

from __future__ import annotations

from typing import Unpack

from ansible import context
from ansible.errors import AnsibleError

from testbed import project
from testbed.config import variants
from testbed.config.origins import Origins
from testbed.host.common.errors import Refusal
from testbed.host.model import Catalogue, CheckedInput, InputProblem
from testbed.planning import continuation, settings, storage

from ..plugin_utils.adapter import Adapter, plain


class ActionModule(Adapter):
    def act(self, bundling: bool, **catalogue: Unpack[Catalogue]) -> CheckedInput | InputProblem:
        inventories = plain(self.variables["ansible_inventory_sources"])
        origins = Origins(self.host, inventories, context.CLIARGS.get("extra_vars") or ())
        names = [name for name in self.variables if name.startswith("testbed_")]
        try:
            variables = {name: self._value(name, origins) for name in names}
            address = str(self._value("ansible_host", origins))
            hosts = plain(self.variables["ansible_play_hosts_all"])
            checked = settings.check(
                variables, address, origins, catalogue, project.SUITES, hosts, bundling
            )
        except Refusal as problem:
            return {"problem": str(problem)}
        nodes = variants.nodes(checked["suite"]["stacks"], checked["variants"])
        inputs = continuation.inputs(checked)
        return {"settings": checked, "inputs": inputs, "nodes": nodes, **storage.to_survey(checked)}

    def _value(self, name: str, origins: Origins) -> object:
        """A variable's value, with its templates expanded."""
        try:
            return plain(self._templar.template(self.variables.get(name)))
        except AnsibleError as error:
            raise origins.variable(name, None).error(str(error)) from error
