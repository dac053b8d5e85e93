---
requires_ansible: ">=2.19.0"
plugin_routing:
  modules:
    components:
      action_plugin: testbed.runtimes.patient
    image_build:
      action_plugin: testbed.runtimes.patient
    image_load:
      action_plugin: testbed.runtimes.patient
    machine:
      action_plugin: testbed.runtimes.patient
    packages_pack:
      action_plugin: testbed.runtimes.patient
    reset:
      action_plugin: testbed.runtimes.patient
    survey:
      action_plugin: testbed.runtimes.patient
    storage:
      action_plugin: testbed.runtimes.patient
