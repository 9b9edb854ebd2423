"""Takes the secrets out of a site before it is published."""
