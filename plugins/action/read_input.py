"""Check one host's variables and suite. A problem is returned, for agree_input to tell once."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError

from testbed.host.errors import Refusal
from testbed.planning import settings, storage, variants
from testbed.planning.origins import Origins

from ..plugin_utils.adapter import Adapter, Values, plain

_SUITES = Path(__file__).resolve().parents[2] / "suites"


class ActionModule(Adapter):
    def act(self, bundling: bool, **catalogue: Values) -> Values:
        inventories = plain(self.variables["ansible_inventory_sources"])
        origins = Origins(self.host, inventories, context.CLIARGS.get("extra_vars") or ())
        names = [name for name in self.variables if name.startswith("testbed_")]
        try:
            variables = {name: self._value(name, origins) for name in names}
            address = self._value("ansible_host", origins)
            hosts = plain(self.variables["ansible_play_hosts_all"])
            checked = settings.check(
                variables, address, origins, catalogue, _SUITES, hosts, bundling
            )
        except Refusal as problem:
            return {"problem": str(problem)}
        nodes = variants.nodes(checked["suite"]["stacks"], checked["variants"])
        return {"settings": checked, "nodes": nodes, **storage.to_survey(checked)}

    def _value(self, name: str, origins: Origins) -> Any:
        try:
            return plain(self._templar.template(self.variables.get(name)))
        except AnsibleError as error:
            raise origins.variable(name, None).error(str(error)) from error
