"""Study files, and the demo that is one."""
