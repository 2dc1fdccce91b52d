"""The web servers and the daemon behind `samewise ui`."""
