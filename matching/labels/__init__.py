"""What is known about which records match, and how that knowledge is divided for honest testing."""
