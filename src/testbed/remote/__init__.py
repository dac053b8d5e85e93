"""Talking to a host through a plain shell, where no Ansible module is used."""
