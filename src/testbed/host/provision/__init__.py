"""What the provisioning modules do. Each step can say what it would change without changing it."""
