---
requires_ansible: ">=2.19.0"
plugin_routing:
  # The former names of renamed actions keep working.
  action:
    agree_input:
      redirect: testbed.runtimes.validate_inputs
    interpreter:
      redirect: testbed.runtimes.check_system
    patient:
      redirect: testbed.runtimes.with_progress
    supply:
      redirect: testbed.runtimes.fetch_downloads
    supply_advice:
      redirect: testbed.runtimes.report_failed_downloads
  # These modules may take minutes, so they run through an action that prints the elapsed time.
  modules:
    components:
      action_plugin: testbed.runtimes.with_progress
    image_build:
      action_plugin: testbed.runtimes.with_progress
    image_load:
      action_plugin: testbed.runtimes.with_progress
    kvm_check:
      action_plugin: testbed.runtimes.with_progress
    machine:
      action_plugin: testbed.runtimes.with_progress
    packages_pack:
      action_plugin: testbed.runtimes.with_progress
    reset:
      action_plugin: testbed.runtimes.with_progress
    survey:
      action_plugin: testbed.runtimes.with_progress
    storage:
      action_plugin: testbed.runtimes.with_progress
