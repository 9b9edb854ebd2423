"""Container images, unpacked and kept by their content. See docs/images.md."""
