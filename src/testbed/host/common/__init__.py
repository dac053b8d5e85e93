"""What all other code uses: errors, paths, units, files and running programs."""
