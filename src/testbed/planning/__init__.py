"""From an inventory and a suite to each host's plan. Nothing here touches a host."""
