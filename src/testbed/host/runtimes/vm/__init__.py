"""What the stacks that start a virtual machine are made of."""
