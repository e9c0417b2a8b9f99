"""From what front ends print to loops on memrefs, with upstream's passes."""
