"""Pulls and builds images, with skopeo and buildah. See docs/images.md."""
